import type { Change } from "./checkpoint";

export interface LineCounts {
  path: string;
  /** Both are null when the file is binary or too large to compare. */
  added: number | null;
  removed: number | null;
}

export interface Patch {
  changes: Change[];
  /** Bytes, since the files need not be UTF-8. */
  bytes: Uint8Array;
}

export interface FileDiff {
  path: string;
}
