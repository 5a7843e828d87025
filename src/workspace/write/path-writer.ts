// The only code that changes the user's files. Each step checks what is there just before it acts.
import { basename, dirname, join } from "node:path";
import type { Activity } from "../../model/activity";
import { ifSupported, unlinkIfPresent, waitsUntilAllowed, type FileSystem } from "../../model/file-system";
import type { ContentEntry, Hash, PathState } from "../../model/tree";
import { temporaryName } from "../temporary-names";
import { holdsExactly, permissionsOf, Refusal } from "./on-disk";
import { keepOwner, writeTemporary } from "./temporary-files";

export interface PathWriterOptions {
  fs: FileSystem;
  /** Names this write's temporary files. */
  token: string;
  content: (hash: Hash) => Iterable<Buffer>;
  /** Throws when this process may no longer write. */
  assertAllowed: () => void;
  activity: Activity;
}

export class PathWriter {
  private readonly fs: FileSystem;
  private temporaryCount = 0;

  constructor(
    private readonly options: PathWriterOptions,
    private readonly overlapping?: FileSystem["overlapping"],
  ) {
    this.fs = options.fs;
  }

  async remove(absolute: string, expected: PathState): Promise<void> {
    const stats = this.fs.lstat(absolute);
    if (!stats) return;
    if (expected.kind !== "directory")
      return this.destroy(absolute, expected, () => this.fs.unlink(absolute));
    if (!stats.isDirectory()) throw new Refusal("changed");
    if (this.fs.readdir(absolute).length > 0) throw new Refusal("blocked", "it is not empty");
    await this.patiently(() => this.fs.rmdir(absolute));
  }

  /** It is left open to its owner, so that it can be filled. `setDirectoryMode` finishes it. */
  makeDirectory(absolute: string): void {
    const stats = this.fs.lstat(absolute);
    if (stats?.isDirectory() && this.isListed(absolute)) return;
    this.requireFree(absolute);
    this.fs.mkdir(absolute, 0o700);
    keepOwner(this.fs, absolute, this.fs.lstat(dirname(absolute)));
  }

  /** Gives the mode that it then has, since not every disk keeps every bit. */
  setDirectoryMode(absolute: string, mode: number, { isNew = false } = {}): number {
    const stats = this.fs.lstat(absolute);
    if (!stats?.isDirectory()) throw new Refusal("changed");
    if (permissionsOf(stats) === mode) return mode;
    if (!ifSupported(() => this.fs.chmod(absolute, mode)) && !isNew)
      throw new Refusal("blocked", "its permissions cannot be changed");
    return permissionsOf(this.fs.lstat(absolute) ?? stats);
  }

  /** A rename puts it in place, so the path always holds all of the old bytes or all of the new. */
  async write(absolute: string, expected: ContentEntry | null, entry: ContentEntry): Promise<ContentEntry> {
    const { fs } = this;
    const temporary = join(dirname(absolute), temporaryName(this.options.token, this.temporaryCount++));
    try {
      const owner = fs.lstat(absolute) ?? fs.lstat(dirname(absolute));
      const sync = (descriptor: number): Promise<void> | void => (this.overlapping ?? fs).sync(descriptor);
      const mode = await writeTemporary(fs, temporary, entry, this.options.content(entry.hash), owner, sync);
      // Waiting for the disk may have taken long.
      this.options.assertAllowed();
      if (expected) await this.destroy(absolute, expected, () => fs.rename(temporary, absolute));
      else {
        await this.patiently(() => {
          this.requireFree(absolute);
          fs.rename(temporary, absolute);
        });
      }
      return { ...entry, mode };
    } catch (error) {
      unlinkIfPresent(fs, temporary);
      throw error;
    }
  }

  /** No file system can compare and replace in one step, so a write in the instant between them is not seen. */
  private destroy(absolute: string, expected: ContentEntry, act: () => void): Promise<void> {
    const isLockedByMode = this.fs.platform === "win32" && (expected.mode & 0o200) === 0;
    return this.patiently(() => {
      if (!holdsExactly(this.fs, absolute, expected)) throw new Refusal("changed");
      if (isLockedByMode) this.fs.chmod(absolute, expected.mode | 0o200);
      try {
        act();
      } catch (error) {
        if (isLockedByMode) this.fs.chmod(absolute, expected.mode);
        throw error;
      }
    });
  }

  private requireFree(absolute: string): void {
    if (!this.fs.lstat(absolute)) return;
    if (this.isListed(absolute)) throw new Refusal("changed");
    throw new Refusal("blocked", "this disk takes its name and another one to be the same");
  }

  /** False when the disk answers to this name with a file that is spelled another way. */
  private isListed(absolute: string): boolean {
    return this.fs.readdir(dirname(absolute)).includes(basename(absolute));
  }

  private async patiently(attempt: () => void): Promise<void> {
    for (const waitMs of waitsUntilAllowed(this.fs.platform, attempt))
      await this.options.activity.pause(undefined, waitMs);
  }
}
