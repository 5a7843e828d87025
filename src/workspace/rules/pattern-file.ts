import { createHash } from "node:crypto";
import { markedEncoding } from "../../model/decode-text";
import type { FileMemo } from "./file-memo";
import { PatternList } from "./pattern-list";

export interface PatternFile {
  list: PatternList;
  /** Equal digests give equal verdicts. */
  digest: string;
}

/**
 * - `in-tree`: a `.gitignore`, which git does not read through a link.
 * - `excludes`: `info/exclude` or the user's global file.
 * - `possible-excludes`: a global file that may not apply. Its negations are left out, so it can only exclude more.
 * - `own`: a `.checkpointignore`, which may also be UTF-16, as Windows PowerShell writes it.
 */
export type PatternSource = "in-tree" | "excludes" | "possible-excludes" | "own";

export const MAX_PATTERN_FILE_BYTES = 16 * 1024 * 1024;

export function loadPatternFile(
  memo: FileMemo,
  path: string,
  source: PatternSource,
  ignoreCase: boolean,
): PatternFile | undefined {
  return memo.load(path, {
    name: `${source} ${ignoreCase}`,
    followLinks: source !== "in-tree",
    maxSize: MAX_PATTERN_FILE_BYTES,
    parse: (bytes) => parsePatternFile(bytes, source, ignoreCase),
  });
}

export function parsePatternFile(bytes: Buffer, source: PatternSource, ignoreCase: boolean): PatternFile {
  // Not `decodeText`: one bad byte in a comment must not change what the patterns match.
  const text = new TextDecoder(source === "own" ? markedEncoding(bytes) : "utf-8").decode(bytes);
  const patterns = patternsOf(source === "own" ? withLineFeeds(text) : text).filter(
    (pattern) => source !== "possible-excludes" || !pattern.startsWith("!"),
  );
  return {
    list: new PatternList(patterns, ignoreCase),
    digest: createHash("sha256").update(`${source} ${ignoreCase}`).update(bytes).digest("base64"),
  };
}

/** A carriage return ends lines only where nothing else does: macOS has a file named `Icon\r`. */
function withLineFeeds(text: string): string {
  return text.includes("\n") ? text : text.replaceAll("\r", "\n");
}

function patternsOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => withoutTrailingSpaces(line.replace(/\r$/, "")))
    .filter((line) => line !== "" && !line.startsWith("#"));
}

function withoutTrailingSpaces(line: string): string {
  let end = 0;
  for (let position = 0; position < line.length; position++) {
    if (line[position] === "\\") end = ++position + 1;
    else if (line[position] !== " ") end = position + 1;
  }
  return line.slice(0, end);
}
