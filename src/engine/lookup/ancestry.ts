// What one checkpoint's files descend from, merges included.
import type { CatalogEntry, CatalogQueries, Lineage } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";

/** For each line of work, its newest checkpoint that is an ancestor. */
type Ancestry = Map<string, CatalogEntry>;

/** An ancestry as a linked list. Checkpoints share the tail of their lists as far as their histories are the same. */
export interface Ancestor {
  entry: CatalogEntry;
  next?: Ancestor;
}

/** A thread is one line, unless a folder's own work follows history that it had only received. */
function lineOf({ thread, lineage: { ownStart = "" } }: CatalogEntry): string {
  return `${ownStart} ${thread}`;
}

function includes(ancestry: Ancestry, entry: CatalogEntry): boolean {
  return (ancestry.get(lineOf(entry))?.number ?? 0) >= entry.number;
}

/** For questions about every thread: each part of the history is worked out once. Make one for each operation. */
export class Ancestries {
  private readonly entries = new Map<string, CatalogEntry | undefined>();
  private readonly forkPoints = new Map<string, CatalogEntry | undefined>();
  /** Each list that has been made, by the checkpoints that were still to be followed at its start. */
  private readonly tails = new Map<string, Ancestor | undefined>();

  constructor(private readonly catalog: CatalogQueries) {}

  entry(id: string): CatalogEntry | undefined {
    if (!this.entries.has(id)) this.entries.set(id, this.catalog.byId(id));
    return this.entries.get(id);
  }

  forkPointOf(entry: CatalogEntry): CatalogEntry | undefined {
    if (!this.forkPoints.has(entry.id)) this.forkPoints.set(entry.id, this.catalog.forkPointOf(entry));
    return this.forkPoints.get(entry.id);
  }

  of(record: CheckpointRecord): Ancestor | undefined {
    const pending: Ancestry = new Map();
    const add = (entry: CatalogEntry | undefined): unknown =>
      entry && !includes(pending, entry) && pending.set(lineOf(entry), entry);
    // A set that grows while it is walked. Merges that were undone are not in `merges`.
    const tips = new Set([record.id]);
    for (const id of tips) {
      add(this.entry(id));
      for (const merged of this.entry(id)?.lineage.merges ?? []) tips.add(merged);
    }

    const forkedAt = (entry: CatalogEntry): number => this.forkPointOf(entry)?.number ?? 0;
    const list: Pick<Ancestor, "next"> = {};
    for (let last = list; pending.size > 0;) {
      // A line comes after all that were forked from it, so its newest ancestor is known when its turn comes.
      const queue = [...pending.values()].sort((a, b) => forkedAt(b) - forkedAt(a));
      const [start, key] = [last, queue.map(({ number }) => number).join()];
      start.next = this.tails.get(key);
      if (start.next) break;
      for (const queued of queue) {
        const entry = pending.get(lineOf(queued)) ?? queued;
        last.next = { entry };
        last = last.next;
        pending.delete(lineOf(entry));
        const [lines, forkPoint] = [pending.size, this.forkPointOf(entry)];
        if (forkPoint?.lineage.ownStart === entry.lineage.ownStart) add(forkPoint);
        // The queue must be sorted again with the new line.
        if (pending.size > lines) break;
      }
      this.tails.set(key, start.next);
    }
    return list.next;
  }

  /** Gives a function that finds where another history last met this one, whatever either has undone since. */
  newestCommonWith(record: CheckpointRecord): (other: CheckpointRecord) => CatalogEntry | undefined {
    const ours = byLine(this.of(record));
    const newestIn = new Map<Ancestor, CatalogEntry | undefined>();
    return (other) => {
      const unknown: Ancestor[] = [];
      let at = this.of(other);
      for (; at && !newestIn.has(at); at = at.next) unknown.push(at);
      let newest = at && newestIn.get(at);
      for (const ancestor of unknown.reverse()) {
        const common = commonWith(ours, ancestor.entry);
        if (common && common.number > (newest?.number ?? 0)) newest = common;
        newestIn.set(ancestor, newest);
      }
      return newest;
    };
  }
}

function byLine(list: Ancestor | undefined): Ancestry {
  const ancestry: Ancestry = new Map();
  for (let at = list; at; at = at.next)
    if (!includes(ancestry, at.entry)) ancestry.set(lineOf(at.entry), at.entry);
  return ancestry;
}

export function ancestryOf(catalog: CatalogQueries, record: CheckpointRecord): Ancestry {
  return byLine(new Ancestries(catalog).of(record));
}

/** The newest checkpoint of the entry's line that both it and the ancestry include. */
function commonWith(ancestry: Ancestry, entry: CatalogEntry): CatalogEntry | undefined {
  return includes(ancestry, entry) ? entry : ancestry.get(lineOf(entry));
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
  const ancestries = new Ancestries(catalog);
  const sides = [byLine(ancestries.of(a)), byLine(ancestries.of(b))] as const;
  const shared = [...sides[0].values()]
    .flatMap((entry) => commonWith(sides[1], entry) ?? [])
    .flatMap((entry) => beforeUndoneMerges(catalog, entry, sides) ?? [])
    .sort((one, another) => another.number - one.number);
  const reached: Ancestry[] = [];
  return shared.filter((entry) => {
    if (reached.some((ancestry) => includes(ancestry, entry))) return false;
    reached.push(byLine(ancestries.of(entry)));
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
  while (entry.lineage.merges?.some(isUndone)) {
    const parent = entry.parent === null ? undefined : catalog.byId(entry.parent);
    if (!parent || parent.lineage.ownStart !== entry.lineage.ownStart || parent.number >= entry.number)
      return undefined;
    entry = parent;
  }
  return entry;
}

/** The head, or the last checkpoint before a write that was interrupted on it. */
export function restingPoint(catalog: CatalogQueries, head: CheckpointRecord): CheckpointRecord {
  let point = head;
  while (point.lineage.isPartial) {
    const previous = catalog.previous(point);
    if (!previous) break;
    point = previous;
  }
  return point;
}

/** The line of a checkpoint, with the threads that were merged into it. */
export function lineageWithMerges(catalog: CatalogQueries, head: CheckpointRecord | null): Lineage {
  const tips = (head ? [...ancestryOf(catalog, head).values()] : []).sort((a, b) => a.number - b.number);
  return new Map(tips.map(({ thread, number }) => [thread, number]));
}
