// The only code that changes the user's files. Each step checks what is there just before it acts.
import { basename, dirname, join } from "node:path";
import type { Activity } from "../../model/activity";
import { ifSupported, unlinkIfPresent, waitsUntilAllowed, type FileSystem } from "../../model/file-system";
import type { ContentEntry, Hash, PathState } from "../../model/tree";
import { isDatabase, isDatabaseHeader } from "../database/header";
import { logsAddTo, movesAside, whyLogsStay } from "../database/left-logs";
import { whyInUse, type Lookout } from "../database/open-by";
import { databaseOf, isSideFile, sideFilesAt } from "../database/side-files";
import { temporaryName } from "../temporary-names";
import { hasStamp, matchOnDisk, permissionsOf, Refusal } from "./on-disk";
import { keepOwner, writeTemporary } from "./temporary-files";

export interface PathWriterOptions extends Lookout {
  /** Names this write's temporary files. */
  token: string;
  content: (hash: Hash) => Iterable<Buffer>;
  /** Throws when this process may no longer write. */
  assertAllowed: () => void;
  activity: Activity;
}

/** What is at a path that has a database, or is about to get one. */
interface Database {
  sideFiles: string[];
  /** The file alone is not the committed database. */
  hasOverlay: boolean;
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
    if (expected.kind !== "directory") return this.removeContent(absolute, expected);
    if (!stats.isDirectory()) throw new Refusal("changed");
    const left = this.fs.readdir(absolute).map((name) => join(absolute, name));
    if (!left.every((path) => isSideFile(this.fs, path))) throw new Refusal("blocked", "it is not empty");
    // Their databases have gone, or those would be in the list too.
    for (const database of new Set(left.flatMap((path) => databaseOf(path) ?? []))) {
      const why = whyInUse(this.options, database);
      if (why) throw new Refusal("blocked", `it has what is left of ${basename(database)}, and ${why}`);
      const detail = whyLogsStay(this.fs, database);
      if (detail) throw new Refusal("blocked", detail);
    }
    for (const path of left) unlinkIfPresent(this.fs, path);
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
  write(absolute: string, expected: ContentEntry | null, entry: ContentEntry): Promise<ContentEntry> {
    const owner = entry.kind === "file" ? databaseOf(absolute) : undefined;
    if (owner !== undefined && isDatabase(this.fs, owner))
      throw new Refusal("blocked", `SQLite would take it for a part of ${basename(owner)}`);
    return this.withTemporary(absolute, entry, async (rename, bringsDatabase) => {
      const inTheWay = await this.ifAsExpected(absolute, expected, bringsDatabase, (database) =>
        database?.sideFiles.length ? database : void rename(),
      );
      if (!inTheWay) return;
      await this.removeSideFiles(absolute, expected, entry, inTheWay);
      await this.ifAsExpected(absolute, expected, true, (database) => {
        if (database?.sideFiles.length) throw new Refusal("changed");
        rename();
      });
    });
  }

  /**
   * The old logs must never meet the new database, and the old database must never be without their rows. So the old
   * one is first replaced by its own image, to which the logs add nothing. Wherever this is cut short, the path reads as
   * it did before. Logs that have lost their database are in no checkpoint, so they are moved aside if they matter.
   */
  private async removeSideFiles(
    absolute: string,
    expected: ContentEntry | null,
    entry: ContentEntry,
    { hasOverlay }: Database,
  ): Promise<void> {
    const { fs } = this;
    if (expected && hasOverlay) {
      await this.withTemporary(absolute, expected, (rename) =>
        this.ifAsExpected(absolute, expected, true, rename),
      );
      fs.syncDirectory(dirname(absolute));
    }
    await this.ifAsExpected(absolute, expected, true, (database) => {
      const areOnlyCopy =
        !isDatabase(fs, absolute) && logsAddTo(fs, absolute, this.options.content(entry.hash));
      if (areOnlyCopy) for (const { from, to } of movesAside(fs, absolute)) fs.rename(from, to);
      for (const path of database?.sideFiles ?? []) unlinkIfPresent(fs, path);
    });
    fs.syncDirectory(dirname(absolute));
  }

  /** A database goes before its logs, so that it is never there without their rows. */
  private async removeContent(absolute: string, expected: ContentEntry): Promise<void> {
    const sideFiles = await this.ifAsExpected(absolute, expected, false, (database) => {
      this.fs.unlink(absolute);
      return database?.sideFiles;
    });
    if (!sideFiles?.length) return;
    this.fs.syncDirectory(dirname(absolute));
    for (const path of sideFiles) unlinkIfPresent(this.fs, path);
  }

  /** Gives the entry with the mode that the disk gave it. */
  private async withTemporary(
    absolute: string,
    entry: ContentEntry,
    place: (rename: () => void, isDatabase: boolean) => Promise<unknown>,
  ): Promise<ContentEntry> {
    const { fs } = this;
    const { token, content } = this.options;
    const temporary = join(dirname(absolute), temporaryName(token, this.temporaryCount++));
    let hasHeader: boolean | undefined;
    function* pieces(): Generator<Buffer> {
      for (const piece of content(entry.hash)) {
        hasHeader ??= entry.kind === "file" && isDatabaseHeader(piece);
        yield piece;
      }
    }
    try {
      const owner = fs.lstat(absolute) ?? fs.lstat(dirname(absolute));
      const sync = (descriptor: number): Promise<void> | void => (this.overlapping ?? fs).sync(descriptor);
      const mode = await writeTemporary(fs, temporary, entry, pieces(), owner, sync);
      // Waiting for the disk may have taken long.
      this.options.assertAllowed();
      await place(() => fs.rename(temporary, absolute), hasHeader === true);
      return { ...entry, mode };
    } catch (error) {
      unlinkIfPresent(fs, temporary);
      throw error;
    }
  }

  /** No file system can compare and replace in one step, so a write in the instant between them is not seen. */
  private async ifAsExpected<T>(
    absolute: string,
    expected: ContentEntry | null,
    bringsDatabase: boolean,
    act: (database: Database | undefined) => T | undefined,
  ): Promise<T | undefined> {
    const { fs } = this;
    const lockedMode =
      fs.platform === "win32" && expected && (expected.mode & 0o200) === 0 ? expected.mode : undefined;
    let result: T | undefined;
    await this.patiently(() => {
      const database = this.requireExpected(absolute, expected, bringsDatabase);
      if (lockedMode === undefined) return void (result = act(database));
      const { ino } = fs.lstat(absolute) ?? {};
      fs.chmod(absolute, lockedMode | 0o200);
      try {
        result = act(database);
      } finally {
        if (fs.lstat(absolute)?.ino === ino) fs.chmod(absolute, lockedMode);
      }
    });
    return result;
  }

  private requireExpected(
    absolute: string,
    expected: ContentEntry | null,
    bringsDatabase: boolean,
  ): Database | undefined {
    const { fs } = this;
    const match = expected ? matchOnDisk(fs, absolute, expected) : {};
    if (!match) {
      // The program that has changed it is the more useful thing to tell.
      if (bringsDatabase) this.requireClosed(absolute);
      throw new Refusal("changed");
    }
    const present = match.database;
    if (present || bringsDatabase) this.requireClosed(absolute);
    if (!expected) this.requireFree(absolute);
    if (!present && !bringsDatabase) return undefined;
    const sideFiles = sideFilesAt(fs, absolute);
    const foreign = sideFiles.find((path) => !isSideFile(fs, path, present !== undefined));
    if (foreign)
      throw new Refusal(
        "blocked",
        `${basename(foreign)} would corrupt it, and may have rows of what is there now`,
      );
    // Looking for programs takes a while.
    if (present && !hasStamp(fs, absolute, present.stamp)) throw new Refusal("changed");
    return { sideFiles, hasOverlay: present?.hasOverlay === true };
  }

  private requireClosed(database: string): void {
    const why = whyInUse(this.options, database);
    if (why) throw new Refusal("blocked", why);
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
