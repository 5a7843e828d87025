import type { Change, Skipped } from "./checkpoint";

export interface LineCounts {
  path: string;
  /** Both are null when the file is binary or too large to compare. */
  added: number | null;
  removed: number | null;
}

export interface Patch {
  changes: Change[];
  skipped: Skipped[];
  /** Bytes, since the files need not be UTF-8. */
  bytes: Uint8Array;
  /** The differences in unsaved text. They are apart, since they do not apply to the files. */
  unsavedPatch: string;
}

/** Lines of the old text and the lines that replace them. Starts count from 0. */
export interface LineEdit {
  beforeStart: number;
  beforeCount: number;
  afterStart: number;
  afterCount: number;
}

/** A file past either limit is not compared line by line. */
export const MAX_DIFF_BYTES = 8 * 1024 * 1024;
export const MAX_DIFF_LINES = 200_000;

/** `not-utf-8` is any other 8-bit text. It is shown as Latin-1, so that no two bytes look the same. */
export type TextEncoding = "utf-8" | "utf-8-bom" | "utf-16le" | "utf-16be" | "not-utf-8";

export interface TextFormat {
  encoding: TextEncoding;
  /** Null when no line has an ending. */
  lineEndings: "LF" | "CRLF" | "mixed" | null;
  /** True when the last line has no ending. */
  unterminated: boolean;
}

export interface FileVersion {
  kind: "file" | "symlink";
  size: number;
}

export interface TextVersion extends FileVersion {
  /** Each with its ending. For a link, its target. */
  lines: string[];
  format: TextFormat;
  /** SHA-256 of the bytes. */
  hash: string;
}

/** A version is null where there is no file: nothing, or a folder. */
export interface TextDiff {
  content: "text";
  before: TextVersion | null;
  after: TextVersion | null;
  /** When the whole file went from one line ending to the other, that alone is no edit: `format` says it. */
  edits: LineEdit[];
  /** True when the versions differ too much to compare fully, so that the edits also cover lines that did not change. */
  approximate: boolean;
}

export interface OpaqueDiff {
  content: "binary" | "too-large";
  before: FileVersion | null;
  after: FileVersion | null;
}

export type FileDiff = TextDiff | OpaqueDiff;

export function countEdited(edits: readonly LineEdit[]): { added: number; removed: number } {
  return {
    added: edits.reduce((sum, edit) => sum + edit.afterCount, 0),
    removed: edits.reduce((sum, edit) => sum + edit.beforeCount, 0),
  };
}

/** True when a file used only LF and now uses only CRLF, or the reverse. */
export function switchesLineEndings({ before, after }: Pick<TextDiff, "before" | "after">): boolean {
  const endings = [before?.format.lineEndings, after?.format.lineEndings];
  return endings.includes("LF") && endings.includes("CRLF");
}
