import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./places.mjs";
import { runOrThrow } from "./processes.mjs";

// Under `npm run` this is npm's own script, which also starts on Windows without a shell.
const script = process.env.npm_execpath;
export const npm = script?.endsWith("npm-cli.js") ? [process.execPath, script] : ["npm"];

/** Runs `npm ci` unless node_modules already holds what the lockfile names. */
export async function ensureDependencies() {
  if (Number.parseInt(process.versions.node) < 20) {
    throw new Error(`Node.js 20 or later is needed, and this is ${process.version}. Install a newer one.`);
  }
  if (matchesLockfile(root)) return;
  // npm would empty the folder that the link points to.
  if (lstatSync(join(root, "node_modules"), { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new Error(
      "node_modules is a link, and does not match the lockfile. Remove the link and run this again.",
    );
  }
  console.log("Installing dependencies with npm ci");
  await runOrThrow("npm ci", [...npm, "ci", "--include=dev", "--no-audit", "--no-fund"], { echo: true });
}

export function matchesLockfile(project) {
  // npm writes this record last, so an interrupted install has none.
  const record = join(project, "node_modules/.package-lock.json");
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(join(project, "package-lock.json"))).every(([path, wanted]) => {
    if (path === "" || (wanted.optional && !installed[path])) return true;
    return installed[path]?.version === wanted.version && existsSync(join(project, path));
  });
}

function packagesIn(lockfile) {
  return JSON.parse(readFileSync(lockfile, "utf8")).packages;
}
