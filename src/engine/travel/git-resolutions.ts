// Once a merge or a rebase is over, undoing the turn that ran it must not put git's conflict markers back.
import { MAX_MERGE_BYTES } from "../../history/merge/text-merge";
import type { Change } from "../../model/checkpoint";
import type { ObjectReader } from "../../store/objects/object-reader";

const MARKER = /^(<{7}|>{7}) /m;

/** Of `changes`, oldest first, those that were made on markers which one of git's changes among them wrote. */
export function resolutionsAmong(objects: ObjectReader, changes: readonly Change[]): Set<Change> {
  const hasMarkers = (state: Change["before"]): boolean =>
    state?.kind === "file" &&
    state.size <= MAX_MERGE_BYTES &&
    objects.holds(state.hash) &&
    MARKER.test(objects.get(state.hash, state.size).toString("latin1"));
  const fromGit = new Map<string, Change>();
  const resolutions = new Set<Change>();
  for (const change of changes) {
    const gits = fromGit.get(change.path);
    if (change.actor?.kind === "git") fromGit.set(change.path, change);
    else if (gits && hasMarkers(change.before) && !hasMarkers(gits.before)) resolutions.add(change);
    else fromGit.delete(change.path);
  }
  return resolutions;
}
