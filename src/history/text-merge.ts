import { diffLines, isBinary, splitLines } from "./line-diff";

interface Region {
  start: number;
  end: number;
  lines: string[];
}

/** Applies both sides' changes to their common base. `undefined` when they touch the same lines, or are not text. */
export function mergeText(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  if ([base, ours, theirs].some(isBinary)) return undefined;
  // latin1 maps bytes to characters one to one, so any encoding comes through unchanged.
  const linesOf = (bytes: Buffer): string[] => splitLines(bytes.toString("latin1"));
  const baseLines = linesOf(base);
  const regions = [ours, theirs].flatMap((side) => changedRegions(baseLines, linesOf(side)));
  regions.sort((a, b) => a.start - b.start || a.end - b.end);

  let merged = "";
  let previous: Region | undefined;
  for (const region of regions) {
    if (previous && region.start <= previous.end) {
      if (JSON.stringify(region) === JSON.stringify(previous)) continue;
      return undefined;
    }
    merged += baseLines.slice(previous?.end ?? 0, region.start).join("") + region.lines.join("");
    previous = region;
  }
  return Buffer.from(merged + baseLines.slice(previous?.end ?? 0).join(""), "latin1");
}

// node-diff3 would do this too, but its diff has no time limit, and a merge runs under the store's lock.
function changedRegions(base: string[], side: string[]): Region[] {
  return diffLines(base, side).edits.map(({ beforeStart, beforeCount, afterStart, afterCount }) => ({
    start: beforeStart,
    end: beforeStart + beforeCount,
    lines: side.slice(afterStart, afterStart + afterCount),
  }));
}
