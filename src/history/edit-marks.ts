// What an edit leaves in a file, by which it is recognised after a rebase, a stash or other edits around it.
import { MAX_DIFF_BYTES } from "../model/diff-results";
import type { Hash } from "../model/tree";
import { diffLines, isBinary, splitLines } from "./line-diff";

/**
 * The lines that it adds and removes, and the version that it makes. Null is no file. Lines with no letter or digit are
 * left out, since any edit may have one. `read` gives nothing for a version that is no longer stored.
 */
export function marksOf(
  before: Hash | null,
  after: Hash | null,
  read: (hash: Hash) => Buffer | undefined,
): Set<string> {
  if (before === after) return new Set();
  const [older, newer] = [before, after].map((hash) => {
    const bytes = hash === null ? Buffer.alloc(0) : read(hash);
    const isText = bytes && bytes.length <= MAX_DIFF_BYTES && !isBinary(bytes);
    return isText ? splitLines(bytes.toString()).map((line) => line.trimEnd()) : undefined;
  });
  const marked = (sign: string, lines: string[], start: number, count: number): string[] =>
    lines.slice(start, start + count).flatMap((line) => (/[\p{L}\p{N}]/u.test(line) ? sign + line : []));
  const lines =
    older && newer
      ? diffLines(older, newer).edits.flatMap((edit) => [
          ...marked("-", older, edit.beforeStart, edit.beforeCount),
          ...marked("+", newer, edit.afterStart, edit.afterCount),
        ])
      : [];
  return new Set([`=${after}`, ...lines]);
}
