// What one checkpoint's files descend from, merges included.
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";

/** For each line of work, its newest checkpoint that is an ancestor. */
type Ancestry = Map<string, CatalogEntry>;

/** A thread is one line, unless a folder's own work follows history that it had only received. */
function lineOf({ thread, ownStart = "" }: CatalogEntry): string {
  return `${ownStart} ${thread}`;
}

function includes(ancestry: Ancestry, entry: CatalogEntry): boolean {
  return (ancestry.get(lineOf(entry))?.number ?? 0) >= entry.number;
}

export function ancestryOf(catalog: CatalogQueries, record: CheckpointRecord): Ancestry {
  const ancestry: Ancestry = new Map();
  // A set that grows while it is walked. Merges that were undone are not in `merges`.
  const tips = new Set([record.id]);
  for (const id of tips) {
    const tip = catalog.byId(id);
    for (const [, upTo] of catalog.lineageOf(id)) {
      const entry = catalog.byNumber(upTo);
      if (!entry || entry.ownStart !== tip?.ownStart) break;
      if (!includes(ancestry, entry)) ancestry.set(lineOf(entry), entry);
    }
    for (const merged of tip?.merges ?? []) tips.add(merged);
  }
  return ancestry;
}

function commonTo(ours: Ancestry, theirs: Ancestry): CatalogEntry[] {
  return [...ours].flatMap(([line, entry]) => (includes(theirs, entry) ? entry : (theirs.get(line) ?? [])));
}

function newestFirst(entries: CatalogEntry[]): CatalogEntry[] {
  return entries.sort((one, another) => another.number - one.number);
}

/** Where two histories last met, whatever either has undone since. */
export function newestCommonAncestor(
  catalog: CatalogQueries,
  a: CheckpointRecord,
  b: CheckpointRecord,
): CatalogEntry | undefined {
  return newestFirst(commonTo(ancestryOf(catalog, a), ancestryOf(catalog, b)))[0];
}

/** The newest of the merge bases. */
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
  const sides = [ancestryOf(catalog, a), ancestryOf(catalog, b)] as const;
  const shared = newestFirst(
    commonTo(...sides).flatMap((entry) => beforeUndoneMerges(catalog, entry, sides) ?? []),
  );
  const reached: Ancestry[] = [];
  return shared.filter((entry) => {
    if (reached.some((ancestry) => includes(ancestry, entry))) return false;
    reached.push(ancestryOf(catalog, entry));
    return true;
  });
}

/** A base must not hold a merge that one side has since undone, or that side would seem to have deleted the work. */
function beforeUndoneMerges(
  catalog: CatalogQueries,
  newest: CatalogEntry,
  sides: readonly Ancestry[],
): CatalogEntry | undefined {
  const isUndone = (id: string): boolean => {
    const merged = catalog.byId(id);
    return merged !== undefined && !sides.every((side) => includes(side, merged));
  };
  let entry = newest;
  while (entry.merges?.some(isUndone)) {
    const parent = entry.parent === null ? undefined : catalog.byId(entry.parent);
    if (!parent || parent.ownStart !== entry.ownStart || parent.number >= entry.number) return undefined;
    entry = parent;
  }
  return entry;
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
