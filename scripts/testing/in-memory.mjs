// Scratch folders in memory, for the tests that would only wait for a disk.
import { accessSync, chmodSync, constants, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../setup/processes.mjs";

const MEMORY = "/dev/shm";
const NEEDED_BYTES = 2 * 2 ** 30;

/** Any other test stays on a disk: it may depend on syncs, on inode numbers that are reused, or on real mounts. */
const NEEDS_NO_DISK = [
  /^test\/(agents|cli|databases|editor|engine|fuzz|git|history|langgraph|library|package|processes|travel|turns|webview|workflow)\//,
  /^test\/service\/(automation|large-folder|registry|warm-engine)\./,
  /^test\/workspace\/(capture-rules|git-agreement|git-swap|position|repositories|scan-failures)\./,
];

export function needsNoDisk(file) {
  return NEEDS_NO_DISK.some((pattern) => pattern.test(file));
}

/** A new folder in memory, or `undefined` where there is too little, or programs may not run from it. */
export function folderInMemory() {
  try {
    const { bavail, bsize } = statfsSync(MEMORY);
    if (bavail * bsize < NEEDED_BYTES) return undefined;
    const folder = temporaryFolder("chk-", MEMORY);
    // Some tests run as another user.
    chmodSync(folder, 0o711);
    writeFileSync(join(folder, "program"), "", { mode: 0o700 });
    accessSync(join(folder, "program"), constants.X_OK);
    return folder;
  } catch (error) {
    if (["ENOENT", "EACCES", "EROFS"].includes(error.code)) return undefined;
    throw error;
  }
}
