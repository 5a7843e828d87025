import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../model/checkpoint";
import type { CheckpointError } from "../../model/errors";
import type { Waiting } from "../../model/pages/waiting";
import type { Comparison } from "../../model/results";
import { filesOfTurn, idsOf, type PendingFile, type Review } from "../../model/review";

/** The window's state of one folder's review, which the list and the text editor show too. */
export interface PendingSource {
  review(): Review;
  failure(): CheckpointError | null;
  refresh(): Promise<void>;
}

/** The part of a folder's review that belongs to one comparison: all of it, or one turn's. */
export class WaitingFeed {
  /** A turn at work goes on after it was compared, and what the page does not show must not be acted on. */
  private hasGoneOn: boolean;
  private readonly compared: Set<string>;

  /** `review` was read before the comparison was made. */
  constructor(
    readonly source: PendingSource,
    review: Review,
    private readonly turn?: { id: string; isWorking: boolean },
  ) {
    this.compared = new Set(idsOf(review.files));
    this.hasGoneOn = turn?.isWorking ?? false;
  }

  partOf(review: Review): Waiting {
    const turn = this.turn?.id;
    const failure = this.source.failure()?.toJSON() ?? null;
    const kept = review.kept
      .filter(({ turns }) => turn === undefined || turns.includes(turn))
      .map(({ path }) => path);
    if (turn === undefined) return { files: review.files, kept, hasUnseen: false, failure };
    this.hasGoneOn ||= review.turns.some(({ id, isWorking }) => id === turn && isWorking);
    const all = filesOfTurn(review, turn);
    const files = all
      .map((file) => ({
        ...file,
        hunks: file.hunks.filter(({ id }) => !this.hasGoneOn || this.compared.has(id)),
      }))
      .filter(({ hunks }) => hunks.length > 0);
    return { turn, files, kept, hasUnseen: idsOf(files).length < idsOf(all).length, failure };
  }
}

/** One change for each pending file. A comparison pairs renames by its own rule, and lists empty folders too. */
export function alignedWith(files: readonly PendingFile[], comparison: Comparison): Comparison {
  const older = new Map(comparison.changes.map(({ path, from = path, before }) => [from, before]));
  const newer = new Map(comparison.changes.map(({ path, after }) => [path, after]));
  const changes = files.map(({ path, kind, from }): Change => ({
    path,
    kind,
    from,
    before: kind === "added" ? undefined : older.get(from ?? path),
    after: kind === "deleted" ? undefined : newer.get(path),
  }));
  return { ...comparison, changes, skipped: [] };
}

/** True if only whole files, or some lines of a file, have stopped waiting. Then the folder need not be compared again. */
export function hasOnlyShrunk(before: readonly PendingFile[], after: readonly PendingFile[]): boolean {
  const earlier = new Map(before.map((file) => [file.path, file]));
  const outlineOf = ({ kind, from, hunks }: PendingFile): unknown => [
    kind,
    from,
    new Set(hunks.map((hunk) => hunk.kind)),
  ];
  const known = new Set(idsOf(before));
  return after.every((file) => {
    const old = earlier.get(file.path);
    return (
      old && isDeepStrictEqual(outlineOf(old), outlineOf(file)) && file.hunks.every(({ id }) => known.has(id))
    );
  });
}
