import type { Change } from "../model/checkpoint";
import { baseName, comparePaths, parentPath } from "../model/paths";
import { isContent, samePathState, type Edit, type PathState } from "../model/tree";

/** Edits as people think of them: with renames, and without folders that merely hold other changes. */
export function changesOf(edits: readonly Edit[]): Change[] {
  const parents = new Set(edits.map(({ path }) => parentPath(path)));
  const changes: Change[] = [];
  for (const { path, before, after } of edits) {
    if (samePathState(before, after)) continue;
    if (before && after && isContent(before) === isContent(after)) {
      changes.push({ path, kind: "modified", ...hashOf(after), before, after });
      continue;
    }
    const isListed = (state: PathState): boolean => isContent(state) || !parents.has(path);
    if (before && isListed(before)) changes.push({ path, kind: "deleted", before });
    if (after && isListed(after)) changes.push({ path, kind: "added", ...hashOf(after), after });
  }
  return pairRenames(changes).sort((a, b) => comparePaths(a.path, b.path));
}

function hashOf(state: PathState): Pick<Change, "hash"> {
  return isContent(state) ? { hash: state.hash } : {};
}

/** A rename is the same bytes leaving one path and arriving at another. Equal names are paired first. */
function pairRenames(changes: Change[]): Change[] {
  const paired = new Map<Change, Change | null>();
  for (const nameOf of [baseName, (): string => ""]) {
    const keyOf = (change: Change, state: PathState | undefined): string | undefined =>
      !paired.has(change) && isContent(state) && state.size > 0
        ? `${state.kind}${state.hash}${nameOf(change.path)}`
        : undefined;
    const departed = new Map<string, Change[]>();
    for (const change of changes) {
      const key = change.kind === "deleted" && keyOf(change, change.before);
      if (key && !departed.get(key)?.push(change)) departed.set(key, [change]);
    }
    if (departed.size === 0) break;
    for (const change of changes) {
      const key = change.kind === "added" && keyOf(change, change.after);
      const source = key ? departed.get(key)?.pop() : undefined;
      if (!source) continue;
      paired
        .set(source, null)
        .set(change, { ...change, kind: "renamed", from: source.path, before: source.before });
    }
  }
  return changes.flatMap((change) => (paired.has(change) ? (paired.get(change) ?? []) : change));
}
