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
  const other = ancestryOf(catalog, b);
  const shared = [...ancestryOf(catalog, a)].map(([thread, upTo]) => Math.min(upTo, other.get(thread) ?? 0));
  return catalog.byNumber(Math.max(0, ...shared));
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
