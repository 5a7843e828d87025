// A migrated store keeps the journal records that format 1 wrote. They are brought up to date here, as they are read.
import * as z from "zod";
import type { WriteKind } from "../../model/writes";

const oldWrite = z.object({
  kind: z.enum(["restore", "undo", "redo"]),
  label: z.string(),
  isLeased: z.literal(true).optional(),
});

/** Format 1 called these all `restore`, and told them apart only by the first word of the label. Never add to this. */
const BY_FIRST_WORD = new Map<string | undefined, WriteKind>([
  ["Reverted", "revert"],
  ["Reapplied", "reapply"],
  ["Merged", "merge"],
  ["Switched", "switch"],
  ["Forked", "fork"],
]);

/**
 * Gives a format 1 write its `operation` and `original`. Anything else is left for the schema to judge.
 * It changes the write in place, because `parseStored` returns the value that it checked, not zod's copy.
 */
export function withOperation(write: unknown): unknown {
  if (typeof write !== "object" || write === null || "operation" in write) return write;
  const old = oldWrite.safeParse(write).data;
  if (!old) return write;
  const label = old.label.replace(/^(Undid|Redid): /, "");
  const operation = old.isLeased ? "bisect" : (BY_FIRST_WORD.get(label.split(" ")[0]) ?? "restore");
  if (old.kind === "restore") return Object.assign(write, { operation });
  return Object.assign(write, { operation: old.kind, original: { operation, label } });
}

/** Format 1 journalled more of an agent session. A purge must not write the digests of its events again. */
export function withoutPassingFacts(session: unknown): unknown {
  if (typeof session === "object" && session !== null)
    for (const field of ["seen", "isWorkingLate"]) Reflect.deleteProperty(session, field);
  return session;
}

/** Moves the fields of a format 1 checkpoint into their groups. Like `withOperation`, it works in place. */
export function withGroups(checkpoint: unknown): unknown {
  if (typeof checkpoint !== "object" || checkpoint === null || "stats" in checkpoint) return checkpoint;
  const flat = checkpoint as Record<string, unknown>;
  const groups: Record<string, Record<string, unknown>> = { stats: {}, lineage: {}, gitActivity: {} };
  for (const [field, [group, name = field]] of Object.entries(GROUP_OF)) {
    if (!(field in flat)) continue;
    (groups[group] ??= {})[name] = flat[field];
    Reflect.deleteProperty(flat, field);
  }
  return Object.assign(flat, groups);
}

const GROUP_OF: Record<string, [group: string, newName?: string]> = {
  fileCount: ["stats"],
  skippedCount: ["stats"],
  sizeBytes: ["stats"],
  counts: ["stats"],
  addsAll: ["stats"],
  source: ["lineage"],
  merged: ["lineage"],
  merges: ["lineage"],
  isPartial: ["lineage"],
  gitMark: ["gitActivity", "mark"],
  isRebase: ["gitActivity"],
  arrivedAt: ["arrival", "at"],
  sentAs: ["arrival"],
};
