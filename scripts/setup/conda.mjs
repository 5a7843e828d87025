// Installs programs from conda-forge into a cache.
import { chmodSync, existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { keepFolder, runOrThrow, temporaryFolder } from "./processes.mjs";
import { findProgram } from "./programs.mjs";

export function findConda() {
  return findProgram("micromamba", "mamba", "conda");
}

// Each run installs into a folder of its own and publishes it with one symlink, so nobody sees
// half an install and racing runs need no lock.
export async function installFromConda(spec, link, program) {
  console.log(`Installing ${spec} from conda-forge into ${dirname(link)}`);
  mkdirSync(dirname(link), { recursive: true });
  const folder = temporaryFolder("install-", dirname(link));
  // A server may be run as another user.
  chmodSync(folder, 0o755);
  const prefix = join(folder, "prefix");
  const source = ["--override-channels", "-c", "conda-forge", spec];
  await runOrThrow(`Installing ${spec}`, [findConda(), "create", "-y", "-q", "-p", prefix, ...source]);
  if (lstatSync(link, { throwIfNoEntry: false }) && !existsSync(program)) rmSync(link, { force: true });
  try {
    symlinkSync(prefix, link);
    keepFolder(folder);
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
  }
}
