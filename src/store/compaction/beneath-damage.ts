// What an unreadable tree or state may name. It can still be healed, and then needs all that was beneath it.
import type { Activity } from "../../model/activity";
import type { Change } from "../../model/checkpoint";
import { isContent, type Hash } from "../../model/tree";
import type { CatalogEntry } from "../catalog/queries";
import { unlessDamaged, type ObjectReader } from "../objects/object-reader";
import { changesShape } from "../encoding/stored-json";
import { referencesOf } from "../encoding/references";
import { OBJECT_KINDS } from "../objects/walk";
import { checkpointShape } from "../journal/records";

/**
 * The objects that are known to be beneath none of the damaged checkpoints: versions that the lists of changes place
 * before or after them, and other checkpoints' transcripts and unsaved texts. `entries` are oldest first.
 */
export async function knownToBeElsewhere(
  objects: ObjectReader,
  entries: readonly CatalogEntry[],
  damaged: ReadonlySet<string>,
  activity: Activity,
): Promise<Set<Hash>> {
  const elsewhere = new Set<Hash>();
  const beneath = new Set<Hash>();
  const lists = new Map<string, Change[]>();
  for (const [done, entry] of entries.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: entries.length });
    const list = unlessDamaged(() => objects.getList(entry.changes, changesShape)) ?? [];
    lists.set(entry.id, list);
    for (const { hash } of list) if (hash) elsewhere.add(hash);
    for (const { kind, hash } of referencesOf(checkpointShape, entry))
      if (OBJECT_KINDS[kind].mayBeWithheld) elsewhere.add(hash);
  }

  for (const line of linesThrough(entries, damaged)) {
    const files = new Map<string, Hash>();
    /** The files that have changed since the last damaged checkpoint of this line. */
    const fresh = new Set<string>();
    for (const { id } of line) {
      for (const { path, from = path, before, hash } of lists.get(id) ?? []) {
        // No list says when it came, so it may have been there from the start.
        if (isContent(before) && files.get(from) !== before.hash) beneath.add(before.hash);
        if (isContent(before)) files.delete(from);
        if (hash) files.set(path, hash);
        fresh.add(path);
      }
      if (!damaged.has(id)) continue;
      for (const path of fresh) beneath.add(files.get(path) ?? "");
      fresh.clear();
    }
  }

  for (const hash of [...elsewhere])
    if (!beneath.has(hash)) for (const piece of objects.piecesOf(hash)) elsewhere.add(piece);
  for (const hash of beneath) elsewhere.delete(hash);
  return elsewhere;
}

/** For each thread with a damaged checkpoint, its newest checkpoint and all the ancestors of that, oldest first. */
function linesThrough(entries: readonly CatalogEntry[], damaged: ReadonlySet<string>): CatalogEntry[][] {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const newest = new Map(entries.map((entry) => [entry.thread, entry]));
  const tips = [...damaged].flatMap((id) => byId.get(id) ?? []).reverse();
  const covered = new Set<CatalogEntry>();
  return tips
    .flatMap((entry) => [newest.get(entry.thread) ?? entry, entry])
    .flatMap((tip) => {
      if (covered.has(tip)) return [];
      const line = new Set<CatalogEntry>();
      for (let at: CatalogEntry | undefined = tip; at && !line.has(at); at = byId.get(at.parent ?? "")) {
        line.add(at);
        covered.add(at);
      }
      return [[...line].reverse()];
    });
}
