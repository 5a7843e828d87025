// A checksum shows that JSON is as it was written, not that it was written rightly. These shapes are checked
// on reading. They test types alone, and let unknown fields through.
import * as z from "zod";
import type { Change, UnsavedText } from "../../model/checkpoint";
import { type ErrorCode } from "../../model/errors";
import { isSafePath } from "../../model/paths";
import type { Advice } from "../../model/remedy";
import type { Edit, PathState } from "../../model/tree";
import { GATE_STATUSES, TASK_STATUSES, type GateSnapshot, type Step } from "../../model/session-state";
import type { Check, Gate, ProjectPlan } from "../../model/workflow";
import type { Actor, Transcript } from "../../model/agents";
import { mentions, refersTo, refersToSized } from "./references";

/** `undefined` for anything but JSON of this shape. */
export function parseStored<T>(bytes: Buffer, shape: z.ZodType<T>): T | undefined {
  try {
    const value: unknown = JSON.parse(bytes.toString());
    // The value itself, because zod's copy drops fields.
    return shape.safeParse(value).success ? (value as T) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/**
 * The schema of a type that the model declares. Those types are written by hand, because the library's declarations
 * must not need zod. Every field must be listed here, the optional ones too, so the two cannot drift apart.
 */
export function shapeOf<T>(fields: FieldShapes<T>): z.ZodType<T> {
  return z.object(fields) as z.ZodType as z.ZodType<T>;
}
type FieldShapes<T> = { [Key in keyof Required<T>]: z.ZodType<T[Key]> };

export const countShape = z.int().min(0);
export const textOrNull = z.string().nullable();
export const timeShape = z.string().refine((time) => !Number.isNaN(Date.parse(time)));

/** A stored error. Its remedies may be ones that only a later version knows, which `adviceOf` allows for. */
export const errorFields = {
  code: z.custom<ErrorCode>((code) => typeof code === "string"),
  message: z.string(),
  hint: z.string(),
  advice: z.array(z.union([z.string(), z.object({ kind: z.string() })])).optional() as z.ZodType<
    Advice | undefined
  >,
};

const mode = countShape.max(0o7777);
const directory = z.object({ kind: z.literal("directory"), mode });
const content = z.object({
  kind: z.enum(["file", "symlink"]),
  mode,
  size: countShape,
  hash: mentions("file"),
});
/** A list of changes or edits keeps no version: the checkpoints' trees do. */
const pathState = z.discriminatedUnion("kind", [content, directory]) satisfies z.ZodType<PathState>;

export const pathsShape = z.array(z.string());

export const changesShape = z.array(
  z.object({
    path: z.string(),
    kind: z.enum(["added", "modified", "deleted", "renamed"]),
    from: z.string().optional(),
    hash: mentions("file").optional(),
    before: pathState.optional(),
    after: pathState.optional(),
    ignored: z.literal(true).optional(),
  } satisfies FieldShapes<Omit<Change, "actor" | "unsaved">>),
);

const edit = z.object({
  path: z.string().refine(isSafePath),
  before: pathState.nullable(),
  after: pathState.nullable(),
  ignored: z.literal(true).optional(),
} satisfies FieldShapes<Edit>);
export const editsShape = z.array(edit);

/** An unfinished write needs what it has yet to write, which may be a merge's result that no tree has. */
export const plannedEditsShape = z.array(
  edit.extend({
    after: z.discriminatedUnion("kind", [content.extend({ hash: refersTo("file") }), directory]).nullable(),
  }),
);

export const unsavedShape = z.array(
  shapeOf<UnsavedText>({
    path: z.string(),
    text: z.string(),
    untitled: z.boolean().optional(),
    languageId: z.string().optional(),
    notebookType: z.string().optional(),
  }).refine(({ path, untitled }) => untitled === true || isSafePath(path)),
);

export const stepShape = shapeOf<Step>({
  index: countShape,
  total: countShape,
  title: textOrNull,
}).nullable();
export const tasksShape = z.array(z.object({ title: z.string(), status: z.enum(TASK_STATUSES) }));

const gateAnswer = { id: z.string(), status: z.enum(GATE_STATUSES), note: textOrNull };
export const gateSnapshotShape = shapeOf<GateSnapshot>(gateAnswer);
export const gateShape = shapeOf<Gate>({
  ...gateAnswer,
  text: z.string(),
  phase: textOrNull,
  enters: z.boolean(),
  used: z.boolean(),
  checkpoint: z.string(),
  since: z.string(),
  documents: pathsShape.readonly().optional(),
  feature: z.string().optional(),
  lapsed: z.string().optional(),
  requestedAt: timeShape,
  answeredAt: timeShape.nullable(),
});

export const checksShape = z.array(
  shapeOf<Check>({
    result: z.enum(["passed", "failed", "unknown"]),
    kind: z.enum(["test", "build"]),
    command: z.string(),
    directory: z.string(),
    durationMs: countShape,
    exitCode: z.int().nullable(),
    at: timeShape,
    note: textOrNull,
  }),
);

export const planShape = shapeOf<ProjectPlan>({
  source: z.enum(["spec-kit", "kiro", "openspec", "markdown"]),
  path: z.string(),
  files: pathsShape,
  documents: z.object({ spec: pathsShape, design: pathsShape, digest: z.string() }).optional(),
  phase: z.string(),
  goal: textOrNull,
  tasks: tasksShape,
  step: stepShape,
});

export const transcriptShape = refersToSized("transcript") satisfies z.ZodType<Transcript>;

export const turnShape = z.object({ id: z.string(), agent: z.string(), session: z.string() });

export const actorShape: z.ZodType<Actor> = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["user", "git"]) }),
  z.object({ kind: z.literal("unknown"), maybe: z.array(turnShape).optional() }),
  z.object({
    kind: z.literal("agent"),
    agent: z.string(),
    session: z.string(),
    turn: z.string(),
    inferred: z.boolean(),
    byEditTool: z.literal(true).optional(),
  }),
]);

export const actorsShape = z.array(z.object({ actor: actorShape, paths: pathsShape }));
