// Finds stored contents among the folder's private files, which no checkpoint may hold.
import { join } from "node:path";
import { toCheckpointError } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { baseName, joinPath, parentPath } from "../../model/paths";
import type { Hash } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";
import { openLiveFile, statInFolder } from "../../workspace/live-file";

interface Privacy {
  isPrivate(file: string): boolean;
  /** Files and directories that are known to have been ignored. */
  ignored(): Iterable<string>;
}

export class LiveCopies {
  private readonly bySize = new Map<number, Set<string>>();
  private readonly directories = new Set<string>();
  private readonly listed = new Set<string>();
  private readonly hashes = new Map<string, Hash | undefined>();

  constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
    private readonly privacy: Privacy,
  ) {}

  sizeOf(path: string): number | undefined {
    return this.stat(path)?.size;
  }

  /** The file's bytes, if they are these. */
  bytesOf(path: string, hash: Hash): Buffer | undefined {
    const bytes = this.read(path);
    return bytes && hashOf(bytes) === hash ? bytes : undefined;
  }

  /** Looks beside the path, at the known ignored files, and under its name in the ignored directories. */
  hasPrivateCopy(path: string, hash: Hash, size: number): boolean {
    if (this.listed.size === 0) for (const each of this.privacy.ignored()) this.note(each);
    this.list(parentPath(path));
    const inside = [...this.directories].map((each) => joinPath(each, baseName(path)));
    const candidates = [
      ...(this.bySize.get(size) ?? []),
      ...inside.filter((each) => this.sizeOf(each) === size),
    ];
    return candidates.some((each) => this.hashAt(each) === hash);
  }

  private list(directory: string): void {
    if (this.listed.has(directory)) return;
    this.listed.add(directory);
    if (directory !== "" && !this.stat(directory)?.isDirectory()) return;
    for (const name of unlessUnreadable(() => this.fs.readdir(join(this.folder, directory))) ?? [])
      if (name !== ".git") this.note(joinPath(directory, name));
  }

  private note(path: string): void {
    const stats = this.stat(path);
    if (stats?.isDirectory() && this.privacy.isPrivate(joinPath(path, "file"))) this.directories.add(path);
    if (stats?.isFile() && this.privacy.isPrivate(path))
      this.bySize.set(stats.size, (this.bySize.get(stats.size) ?? new Set<string>()).add(path));
  }

  private hashAt(path: string): Hash | undefined {
    if (!this.hashes.has(path)) {
      const bytes = this.read(path);
      this.hashes.set(path, bytes && hashOf(bytes));
    }
    return this.hashes.get(path);
  }

  private stat(path: string): ReturnType<typeof statInFolder> {
    return unlessUnreadable(() => statInFolder(this.fs, this.folder, path));
  }

  private read(path: string): Buffer | undefined {
    return unlessUnreadable(() => openLiveFile(this.fs, this.folder, path)?.read());
  }
}

/** An ignored file may well be another user's. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (toCheckpointError(error).code === "IO_ERROR") return undefined;
    throw error;
  }
}
