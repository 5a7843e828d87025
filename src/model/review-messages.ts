// What the review page and the extension say to each other. The page names a file by its place in the
// comparison that it was given, so it can ask for nothing else.
import * as z from "zod";
import type { FileDiff, LineCounts } from "./diff-results";
import type { ErrorJson } from "./errors";
import type { Comparison } from "./results";

const index = z.int().min(0);

const request = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("diff"), index }),
  z.strictObject({ kind: z.literal("count"), start: index, end: index }),
]);
export type ReviewRequest = z.output<typeof request>;

export interface ReviewResults {
  diff: FileDiff;
  count: LineCounts[];
}

export const pageMessage = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("ready") }),
  z.strictObject({ type: z.literal("refresh") }),
  z.strictObject({ type: z.literal("open"), review: index, index }),
  z.strictObject({ type: z.literal("request"), review: index, id: index, request }),
  z.strictObject({ type: z.literal("cancel"), id: index }),
]);
export type PageMessage = z.output<typeof pageMessage>;

export interface Review {
  /** New for every comparison, refreshed ones included. */
  id: number;
  folderName: string;
  comparison: Comparison;
  /** The file to show first. */
  path?: string;
  /** The user's setting for the editor's own diff view. */
  sideBySide: boolean;
}

export type ReviewStatus =
  | { stage: "loading"; progress?: string }
  | { stage: "failed"; error: ErrorJson }
  | { stage: "ready"; review: Review };

export type Reply<Result> = { result: Result } | { error: ErrorJson };

export type HostMessage =
  | { type: "status"; status: ReviewStatus }
  | { type: "reply"; id: number; reply: Reply<ReviewResults[keyof ReviewResults]> };
