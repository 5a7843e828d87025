import { join } from "node:path";
import type { Activity } from "../../model/activity";
import { readAt, unlinkIfPresent, writeAt, type FileSystem } from "../../model/file-system";
import { listOrphanedCatalogs } from "../catalog/orphaned";
import { STORE_FILES } from "./store-directory";
import { makeDirectories, renamePatiently } from "../disk/whole-files";

const COPY_BYTES = 4 * 1024 * 1024;

/** Copies all but caches and work in progress. The manifest goes last, so half a copy is not a store. */
export async function copyStore(fs: FileSystem, from: string, to: string, activity: Activity): Promise<void> {
  const { packs, locks, manifest, ledger, statCache, touched, scrub, incoming } = STORE_FILES;
  const apart: string[] = [packs, locks, manifest, ledger, statCache, touched, scrub, incoming];
  const others = Object.values(STORE_FILES).filter((file) => !apart.includes(file));
  for (const directory of [packs, locks]) makeDirectories(fs, join(to, directory));
  const packFiles = (fs.stat(join(from, packs)) ? fs.readdir(join(from, packs)) : []).map((name) =>
    join(packs, name),
  );
  const files = [...packFiles, ...others, ...listOrphanedCatalogs(fs, from)].filter((file) =>
    fs.lstat(join(from, file)),
  );
  for (const [done, file] of files.entries()) {
    await copyFile(fs, join(from, file), join(to, file), () =>
      activity.pause({ stage: "writing", done, total: files.length }),
    );
  }
  fs.syncDirectory(join(to, packs));
  await copyFile(fs, join(from, manifest), join(to, `${manifest}.tmp`), () => activity.pause());
  renamePatiently(fs, join(to, `${manifest}.tmp`), join(to, manifest));
  fs.syncDirectory(to);
}

/**
 * The manifest goes first, so that a process waiting for the lock finds no store to write to, and then the journal,
 * so that it finds none to repair.
 */
export function removeStore(fs: FileSystem, path: string): void {
  unlinkIfPresent(fs, join(path, STORE_FILES.manifest));
  unlinkIfPresent(fs, join(path, STORE_FILES.journal));
  removeTree(fs, path);
}

function removeTree(fs: FileSystem, path: string): void {
  if (!fs.lstat(path)?.isDirectory()) return unlinkIfPresent(fs, path);
  for (const name of fs.readdir(path)) removeTree(fs, join(path, name));
  fs.rmdir(path);
}

async function copyFile(fs: FileSystem, from: string, to: string, pause: () => Promise<void>): Promise<void> {
  unlinkIfPresent(fs, to);
  const source = fs.open(from, "read");
  try {
    const copy = fs.open(to, "create", 0o600);
    try {
      for (
        let offset = 0, bytes;
        (bytes = readAt(fs, source, offset, COPY_BYTES)).length > 0;
        offset += bytes.length
      ) {
        writeAt(fs, copy, offset, bytes);
        await pause();
      }
      fs.sync(copy);
    } finally {
      fs.close(copy);
    }
  } finally {
    fs.close(source);
  }
}
