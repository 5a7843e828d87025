import { basename, join, relative } from "node:path";
import type { Activity } from "../../model/activity";
import { CheckpointError, hasCode, messageOf } from "../../model/errors";
import { readFileIfPresent, unlinkIfPresent, type FileSystem } from "../../model/file-system";
import { readManifest } from "../../store/directory/store-directory";
import { Lock } from "../../store/disk/lock";
import { makeDirectories, replaceJsonFile } from "../../store/disk/whole-files";
import { identityOf, isCertain } from "../../workspace/folder-identity";
import { findRepository } from "../../workspace/git/repository";
import { folderKey, realPathOf } from "./places";

export interface Registration {
  folder: string;
  store: string;
  /** Recognises the folder after it has been moved. */
  folderId: string | null;
  /** The directories that were at this path before, which may only have been moved aside. */
  earlierIds: string[];
  /** Set for a linked worktree, and kept when that is removed. `workTree` is its top, relative to the folder. */
  link?: { commonDirectory: string; workTree: string };
}

/** Maps each folder's real path to its store, for every front end. One small file per folder. */
export class Registry {
  private readonly directory: string;

  constructor(
    private readonly fs: FileSystem,
    readonly home: string,
  ) {
    this.directory = join(home, "registry");
  }

  get defaultStoreParent(): string {
    return join(this.home, "stores");
  }

  find(folder: string): Registration | undefined {
    return this.read(this.pathOf(folder));
  }

  /** Changes when any entry does. */
  stamp(): string {
    const stats = this.fs.stat(this.directory);
    return stats ? [stats.mtimeMs, ...this.fs.readdir(this.directory)].join() : "";
  }

  /** Another folder's damaged entry is no reason to stop this one. */
  all(onNotice: (message: string) => void): Registration[] {
    const names = this.fs.stat(this.directory) ? this.fs.readdir(this.directory) : [];
    return names.flatMap((name) => {
      try {
        return (name.endsWith(".json") && this.read(join(this.directory, name))) || [];
      } catch (error) {
        if (!hasCode(error, "STORE_DAMAGED")) throw error;
        onNotice(error.message);
        return [];
      }
    });
  }

  /** Where an unregistered folder's store goes. One that was made for it and lost its registration is taken up again. */
  storeFor(folder: string, storeParent: string): string {
    return this.placeFor(folder, storeParent, (path) =>
      [folder, undefined].includes(readManifest(this.fs, path)?.folder),
    );
  }

  /** The first of the folder's possible store paths that suits. */
  placeFor(folder: string, storeParent: string, suits: (path: string) => boolean): string {
    const name = `${basename(folder)
      .replace(/[^\w-]+/g, "_")
      .slice(0, 40)}-${folderKey(folder).slice(0, 8)}`;
    for (let attempt = 1; ; attempt++) {
      const path = join(storeParent, attempt === 1 ? name : `${name}-${attempt}`);
      if (suits(path)) return path;
    }
  }

  async withLock<T>(activity: Activity, work: () => Promise<T> | T): Promise<T> {
    const locks = join(this.directory, "locks");
    makeDirectories(this.fs, locks);
    const lock = await Lock.acquire(this.fs, locks, activity);
    try {
      return await work();
    } finally {
      lock.release();
    }
  }

  /** The caller holds the lock. */
  set(folder: string, store: string, earlierIds: string[] = []): Registration {
    const link = this.linkOf(folder);
    return this.put({
      folder,
      store,
      folderId: identityOf(this.fs, folder),
      earlierIds,
      ...(link && { link }),
    });
  }

  /** The caller holds the lock. */
  put(registration: Registration): Registration {
    replaceJsonFile(this.fs, this.pathOf(registration.folder), registration);
    return registration;
  }

  /** The caller holds the lock. */
  remove(folder: string): void {
    unlinkIfPresent(this.fs, this.pathOf(folder));
    this.sync();
  }

  /** Call before relying on an entry: whoever wrote it may have died before syncing it. */
  sync(): void {
    this.fs.syncDirectory(this.directory);
  }

  private linkOf(folder: string): Registration["link"] {
    const repository = this.fs.stat(folder) && findRepository(this.fs, folder);
    if (!repository?.isLinkedWorktree) return undefined;
    return {
      commonDirectory: realPathOf(this.fs, repository.commonDirectory),
      workTree: relative(folder, repository.workTree),
    };
  }

  private pathOf(folder: string): string {
    return join(this.directory, `${folderKey(folder)}.json`);
  }

  private read(path: string): Registration | undefined {
    const bytes = readFileIfPresent(this.fs, path);
    if (!bytes) return undefined;
    try {
      const { folder, store, folderId, earlierIds, link } = JSON.parse(
        bytes.toString(),
      ) as Partial<Registration>;
      if (
        typeof folder !== "string" ||
        typeof store !== "string" ||
        folderId === undefined ||
        !Array.isArray(earlierIds)
      )
        throw new Error("a field is missing");
      return { folder, store, folderId, earlierIds, ...(link && { link }) };
    } catch (error) {
      throw new CheckpointError(
        "STORE_DAMAGED",
        `${path}, which says where a folder's history is, cannot be understood (${messageOf(error)}).`,
        "Delete that file. The command line or the editor, whichever made the store, then finds it again.",
      );
    }
  }
}

/** The registration of this very directory under a path that no longer exists. That needs no question. */
export function findRenamed(
  fs: FileSystem,
  registrations: readonly Registration[],
  folder: string,
): Registration | undefined {
  const identity = identityOf(fs, folder);
  if (!identity || !isCertain(identity)) return undefined;
  return registrations.find((each) => each.folderId === identity && !fs.lstat(each.folder));
}
