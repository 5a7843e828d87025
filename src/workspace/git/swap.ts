// Git keeps no record of which files it wrote, so this reasons from traces. The main one: git can only
// write content that it already had, while `git add` stores content after the file has it.
import { dirname, join, relative, sep } from "node:path";
import { type FileStats, type FileSystem, readFileIfPresent } from "../../model/file-system";
import { FileMemo } from "../rules/file-memo";
import type { EntryStats } from "./index-format";
import { readGitState } from "./position";
import { headChangesSince, reflogPath, stashLogPath } from "./reflog";
import { findRepository, type Repository } from "./repository";
import { readGitSettings } from "./settings";
import { blobIds, findObject, readEntries, type StoredObject } from "./swap-objects";

/** An older lock was left by a git that died, or by one that waits for a commit message. */
const STALE_LOCK_MS = 30_000;
/** How far apart two traces of one write can be. */
const MOMENT_MS = 100;
const MAX_HASHED_BYTES = 16 * 1024 * 1024;
/** Written after the files by a merge that does not move HEAD: one that stopped, a squash, a stash. */
const MERGE_TRACES = ["AUTO_MERGE", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG"];

/** A token for git as of now, which stays the same until HEAD or the stash changes. Null outside git. */
export function markGit(fs: FileSystem, folder: string): string | null {
  const repository = findRepository(fs, folder);
  if (!repository) return null;
  const sizes = [reflogPath(repository), stashLogPath(repository)].map((path) => fs.stat(path)?.size ?? 0);
  return [readGitState(fs, folder).head?.slice(0, 12) ?? "", ...sizes].join(":");
}

/**
 * Whether the last change to these files, which are relative to the folder, was git's. Name the files
 * that have gone as well as those that are there.
 */
export function gitActivitySince(
  fs: FileSystem,
  folder: string,
  mark: string | null,
  files: readonly string[],
): "none" | "working" | "swapped" {
  const repository = findRepository(fs, folder);
  if (!repository) return "none";
  const isWorking = (): boolean =>
    ["index.lock", "HEAD.lock"].some((name) => {
      const lock = fs.lstat(join(repository.gitDirectory, name));
      return lock && Math.abs(Date.now() - lock.mtimeMs) < STALE_LOCK_MS;
    });
  if (isWorking()) return "working";
  if (new Traces(fs, repository, folder, mark, files).showSwap()) return "swapped";
  return isWorking() ? "working" : "none";
}

/** Of some changed paths, those that a checkout, a pull or a rebase since the mark left as they are. */
export function pathsBroughtByGit(
  fs: FileSystem,
  folder: string,
  mark: string | null,
  files: readonly string[],
): { paths: Set<string>; isRebase: boolean } {
  const repository = findRepository(fs, folder);
  const busy = repository && readGitState(fs, folder).busy;
  const changes =
    repository && mark !== null ? headChangesSince(fs, repository, Number(mark.split(":")[1]) || 0) : [];
  const hasMoved = changes ? changes.some((change) => change !== "commit") : mark !== markGit(fs, folder);
  const paths =
    repository && files.length > 0 && (hasMoved || busy)
      ? new Traces(fs, repository, folder, mark, files).byGit()
      : [];
  return {
    paths: new Set(paths),
    isRebase: busy === "rebase" || (paths.length > 0 && changes?.includes("rebase") === true),
  };
}

interface WorkFile {
  name: string;
  path: string;
  stats: FileStats | undefined;
  entry: EntryStats | undefined;
}

type PresentFile = WorkFile & { stats: FileStats };

class Traces {
  private readonly files: WorkFile[];
  private readonly idBytes: number;
  private readonly hasMoved: boolean;
  private readonly hasLogGrown: boolean;
  private readonly hasStashChanged: boolean;
  /** Then content that git has just touched may be an edit that was committed. */
  private readonly committedBeforeMove: boolean;
  private readonly mayHaveMerged: boolean;
  /** When the last operation that can rewrite files ended. */
  private readonly operationMs: number;
  /** When git last ran: each lock that it takes changes its directory. */
  private readonly lastRunMs: number;

  constructor(
    private readonly fs: FileSystem,
    private readonly repository: Repository,
    folder: string,
    mark: string | null,
    files: readonly string[],
  ) {
    const { workTree, gitDirectory } = repository;
    const [headNow, logNow, stashNow] = markGit(fs, folder)?.split(":") ?? [];
    const [head = headNow, log = logNow, stash = stashNow] = mark?.split(":") ?? [];
    const changes = headChangesSince(fs, repository, Number(log) || 0) ?? (head === headNow ? [] : ["move"]);
    const lastMove = changes.findLastIndex((change) => change !== "commit");
    this.hasMoved = lastMove !== -1;
    this.hasLogGrown = log !== logNow;
    this.hasStashChanged = stash !== stashNow;
    this.committedBeforeMove = changes.slice(0, lastMove + 1).includes("commit");
    const mergeMs = Math.max(...MERGE_TRACES.map((name) => this.timeOf(join(gitDirectory, name))));
    this.mayHaveMerged =
      mergeMs > 0 ||
      this.hasStashChanged ||
      changes.some((change) => change === "move" || change === "rebase");
    this.lastRunMs = this.timeOf(gitDirectory);
    this.operationMs = Math.max(
      this.hasMoved ? this.timeOf(reflogPath(repository)) || this.lastRunMs : 0,
      mergeMs,
    );
    this.idBytes = readGitSettings(new FileMemo(fs), {}, workTree, repository).objectIdBytes;
    const nameOf = (file: string): string => relative(workTree, join(folder, file)).replaceAll(sep, "/");
    const entries = readEntries(fs, repository, files.map(nameOf), this.idBytes);
    this.files = files.map((file) => {
      const path = join(folder, file);
      return { name: file, path, stats: fs.stat(path), entry: entries.get(nameOf(file)) };
    });
  }

  showSwap(): boolean {
    const present = this.files.filter((file): file is PresentFile => file.stats !== undefined);
    const gone = this.files.filter(({ stats }) => !stats);
    const newestMs = Math.max(0, ...present.map(({ stats }) => stats.mtimeMs));
    const newest = present.filter(({ stats }) => stats.mtimeMs === newestMs);
    const wroteNewest = newest.length > 0 && newest.every((file) => this.wrote(file));
    if (gone.length === 0) return wroteNewest;
    const removals = gone.map((file) => this.removalByGitMs(file));
    if (removals.every(Boolean)) return wroteNewest || newestMs < Math.max(...removals);
    const isRemovedByHand = (file: WorkFile, position: number): boolean =>
      !removals[position] && (file.entry !== undefined || this.goneSinceMs(file.path) > newestMs + MOMENT_MS);
    return wroteNewest && !gone.some(isRemovedByHand);
  }

  byGit(): string[] {
    const isGits = (file: WorkFile): boolean =>
      file.stats ? this.wrote({ ...file, stats: file.stats }) : this.removalByGitMs(file) > 0;
    return this.files.filter(isGits).map(({ name }) => name);
  }

  private wrote(file: PresentFile): boolean {
    const { mtimeMs, birthtimeMs } = file.stats;
    const precedesOperation = mtimeMs <= this.operationMs;
    // Git makes a new file each time. Windows gives a new file the birth time of the one that it replaces.
    const isEditedInPlace =
      this.fs.platform !== "win32" && birthtimeMs > 0 && mtimeMs - birthtimeMs > MOMENT_MS;
    if (mtimeMs > this.lastRunMs || (isEditedInPlace && !precedesOperation)) return false;
    const object = this.objectOf(file);
    // An untracked file that git knows is a copy of a template, unless it comes from a stash.
    if (!object || !(file.entry || this.hasStashChanged || this.isFromStash(object))) return false;
    if (object.touchedMs < mtimeMs) return true;
    // A merge stores content and writes it within one tick of the clock. A script can edit and add as fast.
    if (object.createdMs === mtimeMs && !this.mayHaveMerged) return false;
    return (
      object.createdMs <= mtimeMs &&
      (this.hasStashChanged || (precedesOperation && !this.committedBeforeMove))
    );
  }

  private isFromStash({ touchedMs }: StoredObject): boolean {
    return Math.abs(this.timeOf(stashLogPath(this.repository)) - touchedMs) < 10 * MOMENT_MS;
  }

  private objectOf({ path, stats, entry }: PresentFile): StoredObject | undefined {
    const { fs, repository } = this;
    // The index names the content even where a filter changed it, or another repository lends it.
    if (
      entry?.size === stats.size &&
      Math.abs(entry.mtimeMs - stats.mtimeMs) < 0.001 &&
      stats.mtimeMs < this.timeOf(join(repository.gitDirectory, "index"))
    )
      return findObject(fs, repository, entry.objectId) ?? { createdMs: 0, touchedMs: 0 };
    const content =
      stats.isFile() && stats.size <= MAX_HASHED_BYTES ? readFileIfPresent(fs, path) : undefined;
    return (
      content &&
      blobIds(content, this.idBytes)
        .map((id) => findObject(fs, repository, id))
        .find(Boolean)
    );
  }

  /** When the git command that removed a file ended, or 0 if none did. */
  private removalByGitMs({ path, entry }: WorkFile): number {
    const goneMs = this.goneSinceMs(path);
    if (!entry) {
      if (this.hasMoved || goneMs <= this.operationMs) return this.operationMs;
      return this.hasStashChanged ? this.lastRunMs : 0;
    }
    // `git restore --source` leaves nothing but the lock that it held.
    const heldOnlyLock =
      !this.hasLogGrown && this.timeOf(join(this.repository.gitDirectory, "index")) < this.lastRunMs;
    return heldOnlyLock && goneMs <= this.lastRunMs && this.lastRunMs - goneMs < MOMENT_MS
      ? this.lastRunMs
      : 0;
  }

  /** The latest time at which a file can have gone. */
  private goneSinceMs(path: string): number {
    const parent = dirname(path);
    return this.fs.stat(parent)?.mtimeMs ?? (parent === path ? 0 : this.goneSinceMs(parent));
  }

  private timeOf(path: string): number {
    return this.fs.stat(path)?.mtimeMs ?? 0;
  }
}
