// Which changes to ignored files a revert takes back, and which it only offers to.
import { changesOf } from "../../history/changes";
import type { Change } from "../../model/checkpoint";
import { pathStateOf, type Edit, type Entry } from "../../model/tree";
import { goesBackUnasked } from "../lookup/ignored-edits";
import type { Selection } from "./revert-selection";

interface Facts {
  /** The user asked for all ignored files, or named this one. */
  isAsked(change: Change): boolean;
  now(path: string): Entry | undefined;
}

/** `changes` are the newest first. `offered` leads from the folder to what the files were before them. */
export function sortIgnored(
  changes: readonly Change[],
  selection: Selection,
  { isAsked, now }: Facts,
): { isWanted(change: Change): boolean; offered: Change[] } {
  const own = changes.filter(({ actor }) => selection.owns(actor));
  const goesBack = goesBackUnasked(own);
  // A file that an agent may have deleted is worth a question. One that something merely wrote is not.
  const isWanted = (change: Change): boolean =>
    !change.ignored ||
    isAsked(change) ||
    (selection.owns(change.actor) ? goesBack(change) : change.kind === "deleted");
  const left = new Map<string, Edit>();
  for (const change of changes) {
    const { path, before = null, actor } = change;
    const isOwn = selection.owns(actor) ? !selection.isUndone(change) : selection.mayOwn(actor);
    const entry = isOwn && !isWanted(change) ? now(path) : null;
    if (entry !== null && entry?.kind !== "skipped")
      left.set(path, { path, before: pathStateOf(entry), after: before, ignored: true });
  }
  return { isWanted, offered: changesOf([...left.values()]) };
}
