import type { Activity } from "../model/activity";
import type { Change } from "../model/checkpoint";
import { comparePaths, parentPath } from "../model/paths";
import { isContent, samePathState, type Edit, type PathState } from "../model/tree";
import { findRenames, findRenamesWithProgress, type PlacedFile, type ReadFile, type Rename } from "./renames";

/**
 * Edits as people think of them: with renames, and without folders that merely hold other changes. This reads no
 * file, so that a save stays fast, and it therefore finds only the renames that kept the bytes.
 */
export function changesOf(edits: readonly Edit[]): Change[] {
  const parents = new Set(edits.map(({ path }) => parentPath(path)));
  const changes: Change[] = [];
  for (const { path, before, after, ignored } of edits) {
    if (samePathState(before, after)) continue;
    const place = { path, ...(ignored && { ignored }) };
    if (before && after && isContent(before) === isContent(after)) {
      changes.push({ ...place, kind: "modified", ...hashOf(after), before, after });
      continue;
    }
    const isListed = (state: PathState): boolean => isContent(state) || !parents.has(path);
    if (before && isListed(before)) changes.push({ ...place, kind: "deleted", before });
    if (after && isListed(after)) changes.push({ ...place, kind: "added", ...hashOf(after), after });
  }
  const renames = findRenames(filesOf(changes, "deleted"), filesOf(changes, "added"));
  return withRenames(changes, renames).sort((a, b) => comparePaths(a.path, b.path));
}

function hashOf(state: PathState): Pick<Change, "hash"> {
  return isContent(state) ? { hash: state.hash } : {};
}

/** Adds the renames that `changesOf` cannot find: those of files that were also edited. */
export async function withEditedRenames(
  changes: readonly Change[],
  read: ReadFile,
  activity: Activity,
): Promise<Change[]> {
  const [deleted, added] = renameCandidates(changes);
  return withRenames(changes, await findRenamesWithProgress(deleted, added, read, activity));
}

type ChangedFile = PlacedFile & { change: Change };

/** The deleted files and the added ones. A project file is never shown as an edit of an ignored one. */
export function renameCandidates(changes: readonly Change[]): [ChangedFile[], ChangedFile[]] {
  const ofProject = changes.filter(({ ignored }) => !ignored);
  return [filesOf(ofProject, "deleted"), filesOf(ofProject, "added")];
}

export function filesOf(changes: readonly Change[], kind: "deleted" | "added"): ChangedFile[] {
  return changes.flatMap((change) => {
    const entry = change.before ?? change.after;
    return change.kind === kind && isContent(entry) ? [{ path: change.path, entry, change }] : [];
  });
}

function withRenames(changes: readonly Change[], renames: Rename<ChangedFile>[]): Change[] {
  const replaced = new Map<Change, Change[]>();
  for (const { from, to } of renames) {
    replaced.set(from.change, []);
    replaced.set(to.change, [{ ...to.change, kind: "renamed", from: from.path, before: from.entry }]);
  }
  return changes.flatMap((change) => replaced.get(change) ?? change);
}
