// Makes recorded edits again, on a folder that may have changed since.
import type { Conflict } from "../model/results";
import {
  isContent,
  pathStateOf,
  samePathState,
  type Edit,
  type FileEntry,
  type Hash,
  type PathState,
  type Trees,
} from "../model/tree";
import { SKIP_WORDS } from "../model/wording";
import { editTree } from "./tree-edit";
import { lookUp } from "./tree-walk";

export interface ReplayOptions {
  /** The edits come from a write that stopped half-way, which leaves paths between their two states. */
  wasInterrupted: boolean;
  /** Gives the merged content, or `undefined` for a conflict. */
  merge: (
    path: string,
    base: FileEntry,
    ours: FileEntry,
    theirs: FileEntry,
  ) => Pick<FileEntry, "hash" | "size"> | undefined;
}

export interface Replay {
  target: Hash;
  conflicts: Conflict[];
}

export function reversed(edits: readonly Edit[]): Edit[] {
  return edits.map((edit) => ({ ...edit, before: edit.after, after: edit.before }));
}

export function replayEdits(
  trees: Trees,
  root: Hash | undefined,
  edits: readonly Edit[],
  options: ReplayOptions,
): Replay {
  const replacements = new Map<string, PathState | null>();
  const conflicts: Conflict[] = [];
  for (const edit of edits) {
    const { path } = edit;
    const entry = lookUp(trees, root, path);
    if (entry?.kind === "skipped") {
      conflicts.push({ path, detail: `what is there now is not captured (${SKIP_WORDS[entry.reason]})` });
      continue;
    }
    const now = pathStateOf(entry);
    const result = resolveEdit(now, edit, options);
    if (result === undefined) conflicts.push({ path, detail: now ? "changed since" : "deleted since" });
    else if (!samePathState(now, result)) replacements.set(path, result);
  }
  const { root: target, obstructed } = editTree(trees, root, replacements);
  for (const path of obstructed) conflicts.push({ path, detail: "a file and a folder both need this name" });
  return { target: target.hash, conflicts };
}

/** What the path should become, or `undefined` when the edit and a later change cannot both be kept. */
export function resolveEdit(
  now: PathState | null,
  { path, before, after }: Edit,
  options: ReplayOptions,
): PathState | null | undefined {
  if (samePathState(now, before) || samePathState(now, after)) return after;
  if (now === null) {
    // Changing between a file and a folder takes two steps.
    if (isContent(before) !== isContent(after)) return after;
    return isContent(before) ? undefined : null;
  }
  if (now.kind === "directory") {
    if (after?.kind === "directory") return options.wasInterrupted ? after : now;
    return before?.kind === "directory" ? after : undefined;
  }
  if (now.kind !== "file" || before?.kind !== "file" || after?.kind !== "file") return undefined;
  const mode = now.mode === before.mode ? after.mode : now.mode;
  if (now.hash === before.hash) return { ...after, mode };
  if (now.hash === after.hash || before.hash === after.hash) return { ...now, mode };
  const merged = options.merge(path, before, now, after);
  return merged && { kind: "file", mode, ...merged };
}
