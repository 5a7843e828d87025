// Finds where a file went: to one with the same bytes, or else with at least half of its text.
import { baseName } from "../../model/paths";
import type { FileEntry, Hash } from "../../model/tree";
import { isBinary, splitLines } from "../line-diff";

export interface PlacedFile {
  path: string;
  entry: FileEntry;
}

export const MIN_LIKENESS = 0.5;
const MAX_BYTES = 1024 * 1024;
/** Past this, only the same bytes count. A file that is not followed is a conflict, so nothing is lost. */
const MAX_COMPARISONS = 5000;

/** What the sizes alone can tell. */
export function couldBeAlike({ entry: a }: PlacedFile, { entry: b }: PlacedFile): boolean {
  const larger = Math.max(a.size, b.size);
  return larger <= MAX_BYTES && Math.min(a.size, b.size) >= larger * MIN_LIKENESS;
}

export class Lookalikes {
  private readonly lines = new Map<Hash, Set<string>>();
  private comparisons = 0;

  constructor(private readonly read: (file: PlacedFile) => Buffer) {}

  /** `undefined` also when two are equally alike. */
  find(file: PlacedFile, candidates: readonly PlacedFile[]): PlacedFile | undefined {
    if (file.entry.size === 0) return undefined;
    const copies = candidates.filter(({ entry }) => entry.hash === file.entry.hash);
    const [best, next] = (copies.length > 0 ? copies : candidates)
      .map((candidate) => ({ candidate, score: this.likeness(file, candidate) }))
      .filter(({ score }) => score >= MIN_LIKENESS)
      .map(({ candidate, score }) => ({
        candidate,
        score: score + Number(baseName(candidate.path) === baseName(file.path)),
      }))
      .sort((a, b) => b.score - a.score);
    return best?.score === next?.score ? undefined : best?.candidate;
  }

  /** The share of text that the two have in common, from 0 to 1. */
  likeness(a: PlacedFile, b: PlacedFile): number {
    if (a.entry.hash === b.entry.hash) return 1;
    if (!couldBeAlike(a, b) || this.comparisons++ >= MAX_COMPARISONS) return 0;
    const [mine, other] = [this.linesOf(a), this.linesOf(b)];
    const weigh = (lines: Iterable<string>): number => [...lines].reduce((sum, line) => sum + line.length, 0);
    return weigh([...mine].filter((line) => other.has(line))) / Math.max(1, weigh(mine), weigh(other));
  }

  private linesOf(file: PlacedFile): Set<string> {
    let lines = this.lines.get(file.entry.hash);
    if (!lines) {
      const bytes = this.read(file);
      lines = new Set(isBinary(bytes) ? [] : splitLines(bytes.toString("latin1")).map((line) => line.trim()));
      this.lines.set(file.entry.hash, lines);
    }
    return lines;
  }
}
