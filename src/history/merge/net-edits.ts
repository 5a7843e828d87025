// What one actor's edits come to, where others may have changed the same files in between.
import type { Change } from "../../model/checkpoint";
import { comparePaths } from "../../model/paths";
import { samePathState, type Edit, type FileEntry } from "../../model/tree";

/** Gives the file `ours` with the change from `base` to `theirs` made in it. If it is `forced`, that change wins a conflict. */
export type Remake = (
  path: string,
  files: [base: FileEntry, ours: FileEntry, theirs: FileEntry],
  forced: boolean,
) => FileEntry | undefined;

/**
 * `changes` are oldest first. What others changed in between is on both sides of a result, or on neither. If
 * the version that parts the two is gone, that is the result's `before`, so that no one reads their change as its own.
 */
export function netEdits(
  changes: readonly Change[],
  remake: Remake,
  isGone: (file: FileEntry) => boolean,
): Edit[] {
  const runs = new Map<string, Edit[]>();
  for (const edit of changes.flatMap(editsOf)) {
    const earlier = runs.get(edit.path) ?? [];
    runs.set(edit.path, earlier);
    const last = earlier.at(-1);
    // The versions within a run are not needed, and may have been pruned.
    if (last && samePathState(last.after, edit.before)) last.after = edit.after;
    else earlier.push(edit);
  }
  const join = (sum: Edit, { before, after }: Edit): Edit => {
    if (before?.kind !== "file" || sum.after?.kind !== "file" || after?.kind !== "file")
      return { ...sum, after };
    const gone = [sum.after, before].find(isGone);
    if (gone) return { ...sum, before: gone, after };
    const withOthers =
      sum.before?.kind === "file" && remake(sum.path, [sum.after, sum.before, before], false);
    if (withOthers) return { ...sum, before: withOthers, after };
    return { ...sum, after: remake(sum.path, [before, sum.after, after], true) ?? after };
  };
  const isChange = ({ before, after }: Edit): boolean => !samePathState(before, after);
  return [...runs.values()]
    .map((edits) => edits.filter(isChange))
    .flatMap((edits) => (edits.length > 0 ? edits.reduce(join) : []))
    .filter(isChange)
    .sort((a, b) => comparePaths(a.path, b.path));
}

function editsOf({ path, from, ...states }: Change): Edit[] {
  const [before, after] = [states.before ?? null, states.after ?? null];
  if (from === undefined) return [{ path, before, after }];
  return [
    { path: from, before, after: null },
    { path, before: null, after },
  ];
}
