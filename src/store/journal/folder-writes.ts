// What the journal says about the folder itself: its undo and redo stacks, an unfinished write, and a bisect's lease.
// None of it is history: it is never shared, and it is dropped when a journal record is lost.
import * as z from "zod";
import { WRITES } from "../../model/writes";
import { textOrNull } from "../encoding/stored-json";
import { intentShape, leaseShape, writeShape, type WriteRecord } from "./records";
import type { ReadonlyDeep } from "../encoding/references";

/** Older writes can still be reversed by restoring their safety checkpoints. */
const MAX_UNDO_DEPTH = 100;

export const folderWritesShape = z.object({
  undo: z.array(writeShape),
  redo: z.array(writeShape),
  /** A write that has begun and not ended. It is also on top of one of the stacks, if it can be reversed. */
  intent: intentShape.nullable(),
  /** The lock file of the process that is carrying out `intent`. */
  intentLock: textOrNull,
  lease: leaseShape.nullable(),
});
export type FolderWrites = ReadonlyDeep<z.infer<typeof folderWritesShape>>;

export const NO_WRITES: FolderWrites = { undo: [], redo: [], intent: null, intentLock: null, lease: null };

/** The stacks move when a write begins, so one that is interrupted can be reversed like any other. */
export function beginWrite(
  writes: FolderWrites,
  { write, resumes, lock }: { write: WriteRecord; resumes: boolean; lock: string },
): FolderWrites {
  const isLeased = write.operation === "bisect";
  const isStacked = WRITES[write.operation].reversedBy !== null && !(resumes && writes.intent);
  const begun = {
    ...writes,
    ...(isStacked && stacksWith(writes, write)),
    intent: write,
    intentLock: lock,
    lease: isLeased ? writes.lease : null,
  };
  return amendIntent(begun, { unwritten: null });
}

function stacksWith({ undo, redo }: FolderWrites, write: WriteRecord): Pick<FolderWrites, "undo" | "redo"> {
  if (write.operation === "undo") return { undo: undo.slice(0, -1), redo: [...redo, write] };
  return {
    undo: [...undo, write].slice(-MAX_UNDO_DEPTH),
    redo: write.operation === "redo" ? redo.slice(0, -1) : [],
  };
}

/** Changes the open write, and its copy on a stack. */
export function amendIntent(writes: FolderWrites, facts: Partial<WriteRecord>): FolderWrites {
  const amend = (write: WriteRecord): WriteRecord =>
    write.token === writes.intent?.token ? { ...write, ...facts } : write;
  return { ...mapStacks(writes, (stack) => stack.map(amend)), intent: writes.intent && amend(writes.intent) };
}

/** Drops the writes that can no longer be reversed. Older ones go too, or the next undo would skip back to them. */
export function dropWritesUpTo(writes: FolderWrites, isVoid: (write: WriteRecord) => boolean): FolderWrites {
  return mapStacks(writes, (stack) => stack.slice(stack.findLastIndex(isVoid) + 1));
}

export function renameInWrites(writes: FolderWrites, renamed: (thread: string) => string): FolderWrites {
  const amend = (write: WriteRecord): WriteRecord =>
    write.thread
      ? { ...write, thread: { before: renamed(write.thread.before), after: renamed(write.thread.after) } }
      : write;
  return mapStacks(writes, (stack) => stack.map(amend));
}

function mapStacks(
  writes: FolderWrites,
  map: (stack: readonly WriteRecord[]) => WriteRecord[],
): FolderWrites {
  return { ...writes, undo: map(writes.undo), redo: map(writes.redo) };
}
