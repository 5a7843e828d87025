// What the review page and the extension say to each other. The page names a file or a hunk by its place in
// what it was given, and a checkpoint by an id that it was given, so it can ask for nothing else. What waits for
// review changes under the page, so a pending hunk is named by its id, which changes when the hunk does.
import * as z from "zod";
import type { TurnConversation } from "../conversation";
import type { FileDiff, LineCounts } from "../diff-results";
import type { ErrorJson } from "../errors";
import type { Review, Timeline, TimelineStep } from "./review";
import type { ShownHunk, Waiting } from "./waiting";

const index = z.int().min(0);
const point = z.string().max(64);
const direction = z.enum(["revert", "restore"]);
const hunks = z.array(z.string().min(1).max(64)).min(1);
const path = z.string().min(1);
const verdict = z.enum(["keep", "undo"]);
export type Verdict = z.output<typeof verdict>;

/** Each is the start of a command's name: `nextChange`. */
export const REVIEW_KEYS = ["next", "previous", "keep", "undo"] as const;
export type ReviewKey = (typeof REVIEW_KEYS)[number];

const request = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("diff"), index, ignoreWhitespace: z.boolean() }),
  z.strictObject({ kind: z.literal("count"), indexes: z.array(index).max(200) }),
  /** Of the row that the comparison ends in. */
  z.strictObject({ kind: z.literal("steps"), limit: z.int().min(1) }),
  z.strictObject({ kind: z.literal("image"), index, side: z.enum(["before", "after"]) }),
  /** Of the turn that the page shows. */
  z.strictObject({ kind: z.literal("conversation") }),
]);
export type ReviewRequest = z.output<typeof request>;

export interface ShownDiff {
  /** New for every reading of a file. */
  id: number;
  diff: FileDiff;
  /** Those that waited in the file just before it was read. */
  hunks: ShownHunk[];
}

export interface ShownConversation {
  conversation: TurnConversation;
  isWorking: boolean;
}

export interface ReviewResults {
  diff: ShownDiff;
  count: LineCounts[];
  /** A `data:` address. */
  image: string;
  steps: TimelineStep[];
  conversation: ShownConversation;
}

const action = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.enum(["checkpoint", "turn", "rewind"]) }),
  z.strictObject({ kind: z.literal("file"), direction, index }),
  z.strictObject({ kind: z.literal("hunk"), direction, diff: index, edit: index }),
]);
export type ReviewAction = z.output<typeof action>;

export const pageMessage = z.discriminatedUnion("type", [
  z.strictObject({ type: z.enum(["ready", "refresh", "loadOlder", "reloadTimeline", "commit"]) }),
  /** Without `from`, what the point or the step `to` itself changed. */
  z.strictObject({ type: z.literal("compare"), from: point.optional(), to: point }),
  z.strictObject({ type: z.literal("open"), review: index, index }),
  z.strictObject({ type: z.literal("openTranscript"), review: index }),
  z.strictObject({ type: z.literal("showConversation"), isShown: z.boolean() }),
  z.strictObject({ type: z.literal("write"), review: index, action }),
  /** Without `path`, the hunks are all that the page shows. */
  z.strictObject({
    type: z.literal("settle"),
    verdict,
    hunks,
    path: path.optional(),
    turn: point.optional(),
  }),
  z.strictObject({ type: z.literal("openPending"), path, hunks }),
  z.strictObject({ type: z.literal("openTurn"), turn: point }),
  z.strictObject({ type: z.literal("request"), review: index, id: index, request }),
  z.strictObject({ type: z.literal("cancel"), id: index }),
]);
export type PageMessage = z.output<typeof pageMessage>;

export type ReviewStatus =
  | { stage: "loading"; progress?: string }
  | { stage: "failed"; error: ErrorJson }
  | { stage: "ready"; review: Review };

export type Reply<Result> = { result: Result } | { error: ErrorJson };

/** What the extension says unasked. `opened` means that a command, not the page, chose the next comparison. */
export type HostNews =
  | { type: "opened" }
  | { type: "turnWentOn" }
  | { type: "waiting"; waiting: Waiting }
  | { type: "status"; status: ReviewStatus }
  | { type: "timeline"; timeline: Reply<Timeline> | null };

/** `settled` answers every `settle`, once the page has been told what still waits. */
export type WalkNews = { type: "settled"; isDone: boolean } | { type: "key"; key: ReviewKey };

export type HostMessage =
  HostNews | WalkNews | { type: "reply"; id: number; reply: Reply<ReviewResults[keyof ReviewResults]> };
