/**
 * SHA-256, as 64 lower-case hex digits. Any string can be assigned to it. `isHash` never exists at run time: it lets a
 * type find the fields that hold hashes, with `"isHash" extends keyof T`.
 */
export type Hash = string & { readonly isHash?: true };

export const SKIP_REASONS = [
  "ignored", // by git's rules or .checkpointignore
  "dependency", // node_modules, .venv, __pycache__, a folder with CACHEDIR.TAG
  "too-large",
  "unreadable",
  "special", // a socket, FIFO or device
  "worktree", // a linked git worktree, which has a history of its own
  "held-back", // a restore removed the rule that ignored it
  "unsafe-name", // not valid UTF-8, or another spelling of .git
  "changing", // never held still long enough to be read
  "git", // a .git itself: recorded so that its folder is never removed, but never listed
  "withheld", // its contents were forgotten, or left out of an export
  "pruned", // this version of it went to make room
  "too-many", // ignored, and past the limits on what is kept of ignored files
  "database-log", // a SQLite side file, whose committed rows are saved with its database
  "server-data", // the data folder of a database server, of which a copy would not be consistent
  "version-control", // the folder of another version control system
] as const;

export type SkipReason = (typeof SKIP_REASONS)[number];

export interface FileEntry {
  kind: "file";
  /** Permission bits only (0o7777). */
  mode: number;
  size: number;
  hash: Hash;
}

/** The content of a link is its target. Its mode is always 0o777. */
export interface SymlinkEntry {
  kind: "symlink";
  mode: number;
  size: number;
  hash: Hash;
}

export interface DirectoryEntry {
  kind: "directory";
  mode: number;
  hash: Hash;
  /** Files and links at any depth. */
  fileCount: number;
  /** Skipped paths at any depth, not counting `.git`. */
  skippedCount: number;
}

/** Something was here and was not captured. It is unknown, not absent. */
export interface SkippedEntry {
  kind: "skipped";
  reason: SkipReason;
}

export type ContentEntry = FileEntry | SymlinkEntry;
export type Entry = ContentEntry | DirectoryEntry | SkippedEntry;

/** One directory, by name. */
export type Tree = Map<string, Entry>;

/** What is at one path, leaving aside a directory's children. */
export type PathState = ContentEntry | { kind: "directory"; mode: number };

/** One path going from one state to another; `null` is absent. */
export interface Edit {
  path: string;
  before: PathState | null;
  after: PathState | null;
  /** The path is ignored on one side or both. */
  ignored?: true;
}

export function isContent(entry: Entry | PathState | null | undefined): entry is ContentEntry {
  return entry?.kind === "file" || entry?.kind === "symlink";
}

export function pathStateOf(entry: ContentEntry | DirectoryEntry | undefined): PathState | null {
  if (!entry) return null;
  return entry.kind === "directory" ? { kind: "directory", mode: entry.mode } : entry;
}

export function samePathState(a: PathState | null, b: PathState | null): boolean {
  if (!a || !b) return a === b;
  if (a.kind !== b.kind || a.mode !== b.mode) return false;
  return !isContent(a) || !isContent(b) || a.hash === b.hash;
}

export type TreeSummary = Omit<DirectoryEntry, "kind" | "mode">;

/** In the project's tree each ignored path is skipped. The full one has what is kept of them. */
export interface BothTrees {
  project: Hash | undefined;
  full: Hash | undefined;
}

/** Where trees are kept. A tree that was read or written must not be changed. */
export interface Trees {
  /** No hash is the empty tree. */
  read(hash: Hash | undefined): Tree;
  /** `base` is an earlier version of the same directory. */
  write(tree: Tree, base?: Hash): TreeSummary;
  /** Where a file may read as skipped although its directory's count, made before it was withheld, says not. */
  readonly withheldPaths?: readonly string[];
}

/** The hash of a directory's tree, and `undefined` for anything else. */
export function treeOf(entry: Entry | undefined): Hash | undefined {
  return entry?.kind === "directory" ? entry.hash : undefined;
}
