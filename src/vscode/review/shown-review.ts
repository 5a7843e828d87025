import type { Change } from "../../model/checkpoint";
import type { FileDiff, LineEdit } from "../../model/diff-results";
import { CheckpointError, hasCode } from "../../model/errors";
import type { InputOf } from "../../model/operations";
import {
  canOpen,
  directionsOf,
  fileDirectionsOf,
  imageOf,
  MAX_IMAGE_BYTES,
  revertible,
  turnShown,
  type Direction,
  type Review,
} from "../../model/pages/review";
import type {
  ReviewAction,
  ReviewRequest,
  ReviewResults,
  ShownDiff,
} from "../../model/pages/review-messages";
import { waitingFileAt, type ShownHunk } from "../../model/pages/waiting";
import type { PendingFile } from "../../model/review";
import { formatBytes, titleOf } from "../../model/wording";
import type { FolderClient } from "../../service/client";
import { describeHunk, describeTurn, titleOfTurn, turnsOf } from "../pending/pending-text";
import { placesInPending, placesInTurn, type Places } from "./hunk-places";
import { PENDING_SIDES, type Sides } from "./sides";
import type { WaitingFeed } from "./waiting-feed";

/** What the page asked to have written, in the engine's terms. */
export type PageWrite =
  | { kind: "checkpoint" | "turn" | "rewind"; ref: string }
  | { kind: "restore"; direction: Direction; input: InputOf<"restore">; path: string; version: string }
  | { kind: "applyChange"; direction: Direction; input: InputOf<"applyChange"> };

interface Hunks {
  id: number;
  change: Change;
  edits: LineEdit[];
  beforeHash: string;
  afterHash: string;
}

const MAX_PROMPT_CHARACTERS = 200;

let lastDiffId = 0;

/** One finished comparison. It turns the places that the page names into paths, lines and checkpoints. */
export class ShownReview {
  /** Those of the file that the page read last. */
  private hunks: Hunks | undefined;

  constructor(
    private readonly client: FolderClient,
    readonly sides: Sides,
    public review: Review,
    readonly feed: WaitingFeed | undefined,
  ) {}

  change(index: number): Change {
    const change = this.review.comparison.changes[index];
    if (!change) throw outOfDate();
    return change;
  }

  /** A checkpoint of the turn, when the page shows a whole one. */
  get turnRef(): string {
    const { checkpoint } = this.review.comparison.to;
    if (!this.review.isOwnTurn || !checkpoint) throw outOfDate();
    return checkpoint.id;
  }

  async answer(
    request: Exclude<ReviewRequest, { kind: "steps" | "conversation" }>,
    signal: AbortSignal,
  ): Promise<ReviewResults[keyof ReviewResults]> {
    switch (request.kind) {
      case "diff":
        return this.diff(this.change(request.index), request.ignoreWhitespace, signal);
      case "image":
        return this.image(this.change(request.index), request.side, signal);
      case "count": {
        const files = request.indexes
          .map((at) => this.change(at))
          .map(({ path, from, unsaved }) => ({ path, from, unsaved }));
        return this.client.call("countLines", { ...this.sides, files }, { signal });
      }
    }
  }

  writeFor(action: ReviewAction): PageWrite {
    if (this.review.isPending) throw outOfDate();
    if (action.kind !== "file" && action.kind !== "hunk") {
      const checkpoint = action.kind === "checkpoint" ? revertible(this.review) : turnShown(this.review);
      if (!checkpoint) throw outOfDate();
      return { kind: action.kind, ref: checkpoint.id };
    }
    const { direction } = action;
    if (!directionsOf(this.review.comparison).includes(direction)) throw outOfDate();
    if (action.kind === "file") return this.fileWrite(this.change(action.index), direction);
    const edit = this.hunks?.edits[action.edit];
    if (this.hunks?.id !== action.diff || !edit) throw outOfDate();
    const { change, beforeHash, afterHash } = this.hunks;
    return this.changeWrite(change, direction, { ...edit, beforeHash, afterHash });
  }

  private fileWrite(change: Change, direction: Direction): PageWrite {
    if (!canOpen(change) || !fileDirectionsOf(this.review.comparison, change).includes(direction))
      throw outOfDate();
    const { from, to } = this.review.comparison;
    // Against the folder there is no later work to keep, so a revert is a restore of the other side.
    const source = direction === "restore" ? to.checkpoint : to.isFolder ? from.checkpoint : null;
    // No checkpoint holds a turn's side of a file that someone else changed meanwhile.
    if (!source || this.review.isOwnTurn) return this.changeWrite(change, direction);
    const { path } = change;
    // The page shows what is written, so no other rename may be followed.
    const names =
      change.from === undefined ? { paths: [path], formerPath: path } : { paths: [path, change.from] };
    const input = { ref: source.id, ...names };
    return { kind: "restore", direction, input, path, version: titleOf(source) };
  }

  private changeWrite(
    change: Change,
    direction: Direction,
    hunk?: InputOf<"applyChange">["hunk"],
  ): PageWrite {
    const { path, from: oldPath } = change;
    const input = { ...this.sides, path, oldPath, reverse: direction === "revert", hunk };
    return { kind: "applyChange", direction, input };
  }

  private async diff(change: Change, ignoreWhitespace: boolean, signal: AbortSignal): Promise<ShownDiff> {
    const { path, from: oldPath, unsaved } = change;
    const input = { ...this.sides, path, oldPath, unsaved, ignoreWhitespace };
    // Taken first: an id that is older than the lines beside it is refused, but a newer one would be acted on.
    const waiting = unsaved ? undefined : waitingFileAt(this.review.waiting, change);
    const diff = await this.client.call("diffFile", input, { signal });
    const hunks = waiting ? await this.hunksIn(waiting, diff, signal) : [];
    const id = ++lastDiffId;
    if (!signal.aborted && !unsaved && diff.content === "text" && diff.before && diff.after)
      this.hunks = {
        id,
        change,
        edits: diff.edits,
        beforeHash: diff.before.hash,
        afterHash: diff.after.hash,
      };
    return { id, diff, hunks };
  }

  private async hunksIn(file: PendingFile, diff: FileDiff, signal: AbortSignal): Promise<ShownHunk[]> {
    if (!this.feed) return [];
    const { source } = this.feed;
    const review = source.review();
    const places = await this.placesIn(file, diff, signal);
    // The file has changed in a way that no checkpoint has seen yet.
    if (this.review.isPending && places.includes(null)) void source.refresh();
    return file.hunks.map((hunk, at) => ({
      id: hunk.id,
      kind: hunk.kind,
      edits: places[at] ?? null,
      note: describeHunk(file, hunk),
      turns: turnsOf(review, [hunk]).map((turn) => ({
        id: turn.id,
        title: titleOfTurn(turn, MAX_PROMPT_CHARACTERS),
        detail: describeTurn(turn),
      })),
    }));
  }

  private async placesIn(
    { path, from, hunks }: PendingFile,
    diff: FileDiff,
    signal: AbortSignal,
  ): Promise<Places> {
    if (this.review.isPending) return placesInPending(hunks, diff);
    if (hunks.every(({ kind }) => kind !== "lines")) return placesInTurn(hunks, diff, undefined);
    try {
      const input = { ...PENDING_SIDES, path, oldPath: from };
      return placesInTurn(hunks, diff, await this.client.call("diffFile", input, { signal }));
    } catch (error) {
      // The file has just gone from the folder, and the turn's own diff is still right.
      if (!hasCode(error, "UNKNOWN_PATH")) throw error;
      return placesInTurn(hunks, diff, undefined);
    }
  }

  private async image(change: Change, version: "before" | "after", signal: AbortSignal): Promise<string> {
    const image = imageOf(change, version);
    if (!image) throw outOfDate();
    const side = version === "before" ? this.sides.from : this.sides.to;
    const input = { side, path: image.path, length: MAX_IMAGE_BYTES };
    const { bytes, size } = await this.client.call("read", input, { signal });
    if (size <= MAX_IMAGE_BYTES) return `data:${image.type};base64,${Buffer.from(bytes).toString("base64")}`;
    throw new CheckpointError(
      "INVALID_INPUT",
      `An image over ${formatBytes(MAX_IMAGE_BYTES)} is not shown here.`,
      "Open it in the diff editor.",
    );
  }
}

export function outOfDate(): CheckpointError {
  return new CheckpointError("INVALID_INPUT", "The comparison on the page is out of date.", "Compare again.");
}
