import type { Skipped } from "../model/checkpoint";
import { joinPath, type Scope } from "../model/paths";
import {
  pathStateOf,
  samePathState,
  treeOf,
  type ContentEntry,
  type DirectoryEntry,
  type Edit,
  type Entry,
  type Hash,
  type Trees,
} from "../model/tree";
import { pairUp } from "./tree-walk";

export interface Plan {
  /** Children come before their parents. */
  edits: Edit[];
  skipped: Skipped[];
}

type Captured = ContentEntry | DirectoryEntry | undefined;

const OWNER_CAN_WRITE = 0o300;

/** What to write so that the folder becomes the target. Whatever either side skipped is left as it is. */
export function planWrite(
  trees: Trees,
  current: Hash | undefined,
  target: Hash | undefined,
  scope: Scope,
): Plan {
  const plan: Plan = { edits: [], skipped: [] };

  function visitChildren(directory: string, now: Hash | undefined, wanted: Hash | undefined): void {
    for (const [name, nowEntry, wantedEntry] of pairUp(trees.read(now), trees.read(wanted))) {
      const path = joinPath(directory, name);
      if (!scope.reaches(path)) continue;
      if (nowEntry?.kind === "skipped" || wantedEntry?.kind === "skipped") leave(path, nowEntry, wantedEntry);
      else visit(path, nowEntry, wantedEntry);
    }
  }

  function visit(path: string, now: Captured, wanted: Captured): void {
    const isChosen = scope.contains(path);
    const mustStay = wanted?.kind !== "directory" && holdsSkipped(trees, now);
    if (isChosen && wanted && mustStay) {
      plan.skipped.push({
        path,
        reason: "blocked",
        detail: "a folder with content that is not captured is in the way",
      });
      return;
    }

    const editsBefore = plan.edits.length;
    const hasSkipped = now?.kind === "directory" && now.skippedCount > 0;
    if (treeOf(now) !== treeOf(wanted) || hasSkipped) visitChildren(path, treeOf(now), treeOf(wanted));
    const isWrittenIn = plan.edits.length > editsBefore;

    const before = pathStateOf(now);
    const follows = isChosen ? !mustStay : isWrittenIn && now?.kind !== "directory";
    const after = follows ? pathStateOf(wanted) : before;
    // A read-only folder is opened up while it is written in. As an edit, its mode survives a crash then.
    const isOpenedUp = isWrittenIn && before !== null && (before.mode & OWNER_CAN_WRITE) !== OWNER_CAN_WRITE;
    if (!samePathState(before, after) || isOpenedUp) plan.edits.push({ path, before, after });
  }

  function leave(path: string, now: Entry | undefined, wanted: Entry | undefined): void {
    if (now?.kind === "skipped") {
      if (now.reason === "git") return;
      if (!wanted || wanted.kind === "skipped") return void plan.skipped.push({ path, reason: now.reason });
      const reason = now.reason === "special" ? "blocked" : now.reason;
      plan.skipped.push({
        path,
        reason,
        detail: "not restored, because what is there now is not captured",
        notRestored: true,
      });
    } else if (wanted?.kind === "skipped" && wanted.reason === "pruned") {
      plan.skipped.push({ path, reason: wanted.reason, notRestored: true });
    } else if (wanted?.kind === "skipped" && wanted.reason === "withheld") {
      plan.skipped.push({ path, reason: wanted.reason });
    } else if (wanted?.kind === "skipped") {
      const { reason } = wanted;
      // The folder's own repository is recorded apart. One inside it is not.
      if (!now && path !== ".git") plan.skipped.push({ path, reason, lost: true });
      else if (reason !== "git")
        plan.skipped.push({ path, reason, detail: "the checkpoint did not capture it" });
    }
  }

  visitChildren("", current, target);
  return plan;
}

/** Counts a `.git` too, which `skippedCount` does not. */
function holdsSkipped(trees: Trees, entry: Entry | undefined): boolean {
  if (entry?.kind !== "directory") return entry?.kind === "skipped";
  return (
    entry.skippedCount > 0 || [...trees.read(entry.hash).values()].some((child) => holdsSkipped(trees, child))
  );
}
