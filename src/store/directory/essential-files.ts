// The parts of a store that nothing works without, and how a repair makes them again.
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { withFile, type FileSystem } from "../../model/file-system";
import { advise } from "../../model/remedy";
import { JOURNAL_START } from "../journal/records";
import { Lock } from "../disk/lock";
import type { Journal } from "../journal/journal";
import { FIRST_FORMAT, readManifest, writeManifest, type STORE_FILES } from "./store-directory";
import { makeDirectories } from "../disk/whole-files";

export interface StoreOnDisk {
  fs: FileSystem;
  path: string;
  exists: boolean;
  journal: Pick<Journal, "path" | "after">;
  pathOf(file: keyof typeof STORE_FILES): string;
}

export function missingManifest(store: StoreOnDisk): CheckpointError {
  if (hasHistory(store)) {
    return new CheckpointError(
      "STORE_DAMAGED",
      `The store is damaged: ${store.pathOf("manifest")} is missing, though the history is still there.`,
      advise`Run ${{ kind: "repair" }} to write it again.`,
    );
  }
  return new CheckpointError(
    "STORE_MISSING",
    `This folder's history was at ${store.path}, and is no longer there.`,
    advise`Put it back if it was moved or is on another disk. To start an empty history instead, run ${{ kind: "newHistory" }}.`,
  );
}

/** Gives a sentence for each thing that it made. A store that has vanished stays so. */
export async function remakeEssentialFiles(
  store: StoreOnDisk,
  folder: string,
  activity: Activity,
): Promise<string[]> {
  const { fs, path } = store;
  const isStore = (): boolean => readManifest(fs, path) !== undefined || hasHistory(store);
  const makers = {
    manifest: () => writeManifest(fs, path, { format: FIRST_FORMAT, folder }),
    journal: () => withFile(fs, store.pathOf("journal"), "create", (descriptor) => fs.sync(descriptor)),
    packs: () => makeDirectories(fs, store.pathOf("packs")),
  } satisfies Record<string, () => void>;
  const missing = (): (keyof typeof makers)[] =>
    isStore()
      ? (["manifest", "journal", "packs"] as const).filter((file) => !fs.lstat(store.pathOf(file)))
      : [];
  if (!store.exists || missing().length === 0) return [];

  const lock = await Lock.acquire(fs, store.pathOf("locks"), activity);
  try {
    // Asked again, since the last holder of the lock may have been removing the store.
    const files = missing();
    for (const file of files) makers[file]();
    fs.syncDirectory(path);
    return files.map((file) => `Made ${store.pathOf(file)} again, which was missing.`);
  } finally {
    lock.release();
  }
}

/** A store that is half made has no record yet, and one that is half removed has none left. */
function hasHistory({ fs, journal }: StoreOnDisk): boolean {
  return fs.lstat(journal.path) !== undefined && !journal.after(JOURNAL_START).next().done;
}
