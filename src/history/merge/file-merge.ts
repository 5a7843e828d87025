// Picks the three-way merge for a file: by cell for a notebook, and by line for other text.
import { isDeepStrictEqual } from "node:util";
import { notebookText, readNotebook } from "./notebook/document";
import { mergeNotebook } from "./notebook/notebook-merge";
import { MAX_MERGE_BYTES, mergeText, type MergedText, type MergeStyle } from "./text-merge";

/** Most of a large notebook is images, which are only compared and copied. */
const MAX_NOTEBOOK_BYTES = 100 * 1024 * 1024;

export const isNotebook = (path: string): boolean => /\.ipynb$/i.test(path);

/** Ask before reading a version: a larger one is not merged. */
export function mergeLimitOf(path: string): number {
  return isNotebook(path) ? MAX_NOTEBOOK_BYTES : MAX_MERGE_BYTES;
}

/** Applies both sides' changes to their common base. `undefined` when a version is binary or too large. */
export function mergeFile(
  path: string,
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
  style: MergeStyle = {},
): MergedText | undefined {
  const size = Math.max(base.length, ours.length, theirs.length);
  if (size > mergeLimitOf(path)) return undefined;
  const byCell = isNotebook(path) ? mergeNotebook(base, ours, theirs, style) : undefined;
  return byCell ?? (size > MAX_MERGE_BYTES ? undefined : mergeText(base, ours, theirs, style));
}

/** Whether two versions are notebooks with the same cells, however those were run. */
export function haveSameCells(path: string, ...versions: [Buffer, Buffer]): boolean {
  const [one, other] = versions.map((bytes) => {
    const text = isNotebook(path) ? notebookText(bytes) : undefined;
    return text && readNotebook(text.json).cells.map(({ source }) => source);
  });
  return one !== undefined && isDeepStrictEqual(one, other);
}
