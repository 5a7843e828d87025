import type { DirectoryEntry, Hash, SkipReason } from "../model/tree";

export interface ScannedContent {
  kind: "file" | "symlink";
  name: string;
  /** Permission bits only; 0o777 for a link. */
  mode: number;
  size: number;
  /** Set when the stat cache vouches for it. Otherwise the file has to be read. */
  hash: Hash | undefined;
  /** The engine sets this for forgotten contents. Their hash and size are then never written to the cache. */
  isSecret?: boolean;
}

export interface ScannedSkipped {
  kind: "skipped";
  name: string;
  reason: SkipReason;
  /** For an ignored path: what is kept of it on this machine, as of the last look at the ignored files. */
  kept?: Scanned;
}

export interface ScannedDirectory {
  kind: "directory";
  name: string;
  mode: number;
  /** In `comparePaths` order of their names, which are unique. */
  children: Scanned[];
  /**
   * The engine notes here what the directory hashed to, and only when no child failed to be read. The
   * scanner keeps the note, across processes too, until anything at or beneath it changes or is in doubt.
   */
  summary: Omit<DirectoryEntry, "kind" | "mode"> | undefined;
}

export type Scanned = ScannedContent | ScannedSkipped | ScannedDirectory;
