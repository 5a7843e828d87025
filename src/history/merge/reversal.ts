// Turns checkpoints' recorded changes into the edits that take them back.
import type { Change } from "../../model/checkpoint";
import { ancestorsOf } from "../../model/paths";
import { isContent, samePathState, type Edit, type Hash, type PathState, type Trees } from "../../model/tree";
import { lookUp } from "../tree-walk";

/** Changes leave out the folders that merely hold them, so those are read from the trees on either side. */
export function reversalOf(
  trees: Trees,
  changes: readonly Change[],
  roots: { before: Hash | undefined; after: Hash },
): Edit[] {
  const edits = new Map<string, Edit>();
  const note = (path: string, states: Partial<Edit>): void =>
    void edits.set(path, { path, before: null, after: null, ...edits.get(path), ...states });
  for (const { path, from, before, after } of changes) {
    if (after) note(path, { before: after });
    if (before) note(from ?? path, { after: before });
  }
  const folderAt = (root: Hash | undefined, path: string): PathState | null => {
    const entry = lookUp(trees, root, path);
    return entry?.kind === "directory" ? { kind: "directory", mode: entry.mode } : null;
  };
  for (const path of new Set([...edits.keys()].flatMap(ancestorsOf))) {
    const [was, became] = [folderAt(roots.before, path), folderAt(roots.after, path)];
    if (was && !became) note(path, { after: was });
    if (became && !was) note(path, { before: became });
  }
  return [...edits.values()];
}

/**
 * Joins edits of one file that follow on each other, so that what a later one undid cannot conflict. One that adds or
 * removes the file may be half of a rename, so it is joined only if the version in between `isGone`.
 */
export function joinConsecutive(
  editSets: readonly Edit[][],
  isGone: (state: PathState | null) => boolean,
): Edit[][] {
  const latest = new Map<string, Edit>();
  const joined = editSets.map((edits) =>
    edits.flatMap((edit) => {
      const earlier = latest.get(edit.path);
      const mayJoin =
        earlier &&
        ([earlier.before, edit.before, edit.after].every(isContent) ||
          isGone(edit.before) ||
          isRewritten(earlier, edit));
      if (mayJoin && samePathState(earlier.after, edit.before)) {
        earlier.after = edit.after;
        return [];
      }
      const copy = { ...edit };
      latest.set(edit.path, copy);
      return [copy];
    }),
  );
  return joined.map((edits) => edits.filter(({ before, after }) => !samePathState(before, after)));
}

/** The file was removed, and then written again. */
function isRewritten(earlier: Edit, later: Edit): boolean {
  return isContent(earlier.before) && later.before === null && isContent(later.after);
}
