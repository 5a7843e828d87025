// What one checkpoint's files descend from, merges included.
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";

/** For each thread, the number of its newest checkpoint that is an ancestor. */
type Ancestry = Map<string, number>;

export function ancestryOf(catalog: CatalogQueries, record: CheckpointRecord): Ancestry {
  const ancestry: Ancestry = new Map();
  // A set that grows while it is walked. Merges that were undone are not in `merges`.
  const tips = new Set([record.id]);
  for (const id of tips) {
    for (const [thread, upTo] of catalog.lineageOf(id))
      ancestry.set(thread, Math.max(upTo, ancestry.get(thread) ?? 0));
    for (const merged of catalog.byId(id)?.merges ?? []) tips.add(merged);
  }
  return ancestry;
}

/** The newest common ancestor. */
export function mergeBaseOf(
  catalog: CatalogQueries,
  a: CheckpointRecord,
  b: CheckpointRecord,
): CatalogEntry | undefined {
  return mergeBasesOf(catalog, a, b)[0];
}

/** The common ancestors that no other descends from, newest first. */
export function mergeBasesOf(
  catalog: CatalogQueries,
  a: CheckpointRecord,
  b: CheckpointRecord,
): CatalogEntry[] {
  const other = ancestryOf(catalog, b);
  const shared = [...ancestryOf(catalog, a)]
    .flatMap(([thread, upTo]) => catalog.byNumber(Math.min(upTo, other.get(thread) ?? 0)) ?? [])
    .sort((one, another) => another.number - one.number);
  const reached: Ancestry[] = [];
  return shared.filter((entry) => {
    if (reached.some((ancestry) => (ancestry.get(entry.thread) ?? 0) >= entry.number)) return false;
    reached.push(ancestryOf(catalog, entry));
    return true;
  });
}

/** The head, or the last checkpoint before a write that was interrupted on it. */
export function restingPoint(catalog: CatalogQueries, head: CheckpointRecord): CheckpointRecord {
  let point = head;
  while (point.isPartial) {
    const previous = catalog.previous(point);
    if (!previous) break;
    point = previous;
  }
  return point;
}
