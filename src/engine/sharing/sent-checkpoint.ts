// A checkpoint as it travels, in a bundle or on a remote. What follows from its tree is worked out on arrival.
import * as z from "zod";
import { CHECKPOINT_TYPES } from "../../model/checkpoint";
import { refused } from "../../model/incoming";
import type { Extras } from "../../model/sharing";
import { newThreadName } from "../../model/operations/travel";
import { clip } from "../../model/wording";
import { hashOf } from "../../store/encoding/hashing";
import { checksShape } from "../../store/encoding/stored-json";
import { refersTo, type ReferringFields, type ObjectKind } from "../../store/encoding/references";
import { checkpointShape, type CheckpointRecord } from "../../store/journal/records";
import { OBJECT_KINDS } from "../../store/objects/walk";

export const SENT_FORMAT = 1;
/** Past this many, the receiver may take the checkpoint for the start of another line. */
export const MAX_EARLIER = 2000;

const id = z.string().regex(/^chk_[0-9a-f]{32}$/);
const text = z.string().max(10_000);

/** The fields whose objects are sent. The receiver works out `changes`, and a graph's state stays here. If the ignored files are asked for, `fullTree` goes as `tree`. */
const OBJECT_FIELDS = {
  tree: true,
  state: true,
  actors: true,
  transcript: true,
  unsaved: true,
} satisfies Record<
  Exclude<ReferringFields<CheckpointRecord>, "changes" | "graph" | "fullTree" | "gitState">,
  true
>;
type ObjectFields = Pick<CheckpointRecord, keyof typeof OBJECT_FIELDS>;

export function objectFieldsOf(checkpoint: ObjectFields): ObjectFields {
  const fields = Object.entries(checkpoint).filter(([key]) => key in OBJECT_FIELDS);
  return Object.fromEntries(fields) as ObjectFields;
}

export const sentShape = z.object({
  format: z.literal(SENT_FORMAT),
  revision: z.string().regex(/^[0-9a-f]{16}$/),
  id,
  type: z.enum(CHECKPOINT_TYPES),
  label: text.nullable(),
  createdAt: z.iso.datetime(),
  thread: newThreadName,
  parent: id.nullable(),
  /** When the parent has been removed: its ancestors, up to one that has not. */
  earlier: z.array(id).max(MAX_EARLIER).optional(),
  merged: id.optional(),
  merges: z.array(id).max(1000).readonly().optional(),
  ownStart: id.optional(),
  source: id.nullable(),
  pinned: z.boolean(),
  // It is handed to git.
  git: z.object({
    branch: text.nullable(),
    head: z
      .string()
      .regex(/^[0-9a-f]{40,64}$/)
      .nullable(),
  }),
  checks: checksShape.readonly().optional(),
  turn: z
    .object({ id: text, agent: text, session: text, role: z.enum(["start", "during", "end"]) })
    .optional(),
  isRebase: z.literal(true).optional(),
  rewinds: z.literal(true).optional(),
  isPartial: z.literal(true).optional(),
  isEditorSave: z.literal(true).optional(),
  ...checkpointShape.pick(OBJECT_FIELDS).shape,
  /** A JSON list of hashes that are named without their bytes. Only the first release sent one. */
  withheld: refersTo("senderWithheld").nullable(),
  extras: z.object({ prompts: z.boolean(), ignored: z.boolean() }),
});

export type SentCheckpoint = z.output<typeof sentShape>;

/** Whether `withheld` may list it. A sender takes private texts out of the unsaved ones, and sends the rest. */
export function mayArriveAbsent(kind: ObjectKind): boolean {
  return kind !== "unsaved" && OBJECT_KINDS[kind].mayBeWithheld === true;
}

/** It covers what can change after a checkpoint is taken. */
export function revisionOf(
  { label, pinned, checks, actors, isRecredited }: CheckpointRecord,
  { prompts, ignored }: Extras,
): string {
  return hashOf(
    JSON.stringify([label, pinned, checks ?? [], prompts, ignored, ...(isRecredited ? [actors] : [])]),
  ).slice(0, 16);
}

/** `undefined` if its thread is not wanted, whatever else it holds. */
export function parseSent(
  document: string,
  isWanted: (thread: string) => boolean,
): SentCheckpoint | undefined {
  let value: { id?: unknown; thread?: unknown; format?: unknown };
  try {
    value = Object(JSON.parse(document)) as typeof value;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw refused("a checkpoint's record is not JSON");
  }
  const thread = newThreadName.safeParse(value.thread).data;
  if (thread !== undefined && !isWanted(thread)) return undefined;
  const name = id.safeParse(value.id).data ?? "a checkpoint";
  if (typeof value.format === "number" && value.format > SENT_FORMAT)
    throw refused(`${name} was sent by a later version of Checkpoint`, "Update Checkpoint.");
  const { data, error } = sentShape.safeParse(value);
  if (data) return data;
  throw refused(`the field ${clip(error.issues[0]?.path.join(".") ?? "", 80)} of ${name} is not valid`);
}

/** The nearest first. */
export function ancestorsNamedBy({ parent, earlier = [] }: SentCheckpoint): string[] {
  return parent === null ? [] : [parent, ...earlier];
}
