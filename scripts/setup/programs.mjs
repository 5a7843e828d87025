// Finds the system programs that the tests drive, and installs them where apt-get may.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { runOrThrow } from "./processes.mjs";

export class MissingProgram extends Error {}

/** The first of `names` that is on PATH, or is the absolute path of a program. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const suffixes = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  return names
    .flatMap((name) =>
      isAbsolute(name) ? name : folders.flatMap((folder) => suffixes.map((end) => join(folder, name + end))),
    )
    .find(isProgram);
}

/** The program that an environment variable names, if it is set. */
export function programFromSetting(variable) {
  const value = process.env[variable];
  if (!value) return undefined;
  const program = findProgram(value, resolve(value));
  if (!program) throw new Error(`${variable} is "${value}", which is not a program. Correct it or unset it.`);
  return program;
}

export async function ensureChromium() {
  const names = [
    // The same engine without the browser around it, which costs seconds to start.
    "chromium-headless-shell",
    ...["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"],
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  ];
  const advice =
    "Install Chromium or Chrome (Debian: sudo apt-get install chromium), or set CHECKPOINT_CHROMIUM to its path.";
  return (
    programFromSetting("CHECKPOINT_CHROMIUM") ??
    ensureProgram(names, advice, ["fonts-dejavu-core", "fonts-liberation"])
  );
}

export function ensureGit() {
  return ensureProgram(["git"], "Install it (Debian: sudo apt-get install git).");
}

/** For the tests of databases: a real writer, and the program that finds it on macOS. */
export async function ensureDatabaseTools() {
  for (const name of ["sqlite3", "lsof"])
    await ensureProgram([name], `Install it (Debian: sudo apt-get install ${name}).`);
}

/** For the agents' terminal interfaces. */
export function ensureTmux() {
  return ensureProgram(["tmux"], "Install it (Debian: sudo apt-get install tmux).");
}

/** For the live suite. `ip` brings loopback up, and an ordinary user's PATH may lack its directory. */
export async function ensureNamespaceTools() {
  const advice = (name) => `Install it (Debian: sudo apt-get install ${name}).`;
  return {
    unshare: await ensureProgram(["util-linux", "unshare"], advice("util-linux")),
    ip: await ensureProgram(["iproute2", "ip", "/usr/sbin/ip"], advice("iproute2")),
  };
}

/** The first name is also the Debian package's. */
async function ensureProgram(names, advice, morePackages) {
  if (!findProgram(...names) && mayUseApt()) await aptInstall(names[0], morePackages);
  const program = findProgram(...names);
  if (!program) throw new MissingProgram(`${names[0]} is not on PATH. ${advice}`);
  return program;
}

export function mayUseApt() {
  return process.getuid?.() === 0 && findProgram("apt-get") !== undefined;
}

export async function aptInstall(name, morePackages = []) {
  console.log(`Installing ${name} with apt-get`);
  const apt = ["apt-get", "-q", "-o", "DPkg::Lock::Timeout=300"];
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  await runOrThrow(`${name} is missing, and apt-get update`, [...apt, "update"], { env });
  const install = [...apt, "install", "-y", "--no-install-recommends", name, ...morePackages];
  await runOrThrow(`${name} is missing, and apt-get install`, install, { env });
}

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
