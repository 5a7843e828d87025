// Joins each run of removed checkpoints into one tombstone, which lists the run's net changes. Of the others only the
// ids are left. A run ends wherever joining would change what history, blame, revert, merge or forget finds.
import { isDeepStrictEqual } from "node:util";
import type { Activity } from "../../model/activity";
import type { Actor } from "../../model/agents";
import { countChanges, type Change } from "../../model/checkpoint";
import { comparePaths } from "../../model/paths";
import { isContent, samePathState } from "../../model/tree";
import type { CatalogEntry, Remains } from "../catalog/queries";
import { actorsShape, changesShape } from "../encoding/stored-json";
import type { JournalEvent } from "../journal/records";
import { batchesOf } from "../journal/transaction";
import { unlessDamaged, type ObjectReader } from "../objects/object-reader";
import { putJson, type ObjectWriter } from "../objects/object-writer";

export interface FoldRules {
  /** Whether this tombstone may be joined into `next`, its only child, as far as the rest of the history goes. */
  mayFold(tombstone: CatalogEntry, next: CatalogEntry): boolean;
  /** Two changes of one file are joined only if this is equal for their actors. */
  creditOf(actor: Actor | undefined): string;
  /** Whether the last checkpoint that stays before this run has the path. */
  hadPath(first: CatalogEntry, path: string): boolean;
}

/** A run of tombstones, oldest first. */
export class Fold {
  readonly members: CatalogEntry[];
  /** The paths that were added or modified, which a later change can be joined to. */
  private readonly written = new Map<string, Change>();
  /** Deletions and renames, and the paths that they name. Nothing is joined to those. */
  private readonly moves: Change[] = [];
  private readonly movedPaths = new Set<string>();
  private checkedMoves = 0;
  private hasStarted = false;

  constructor(
    readonly first: CatalogEntry,
    private readonly objects: ObjectReader,
    private readonly rules: FoldRules,
  ) {
    this.members = [first];
  }

  /** The one that stays. */
  get last(): CatalogEntry {
    return this.members.at(-1) ?? this.first;
  }

  /** Adds the last one's child, if nothing is lost by that. */
  extend(next: CatalogEntry): boolean {
    if (!this.rules.mayFold(this.last, next) || !this.start()) return false;
    // The list of deleted files shows when each was deleted, which is its tombstone's time.
    const unchecked = this.moves.slice(this.checkedMoves);
    if (unchecked.some(({ kind, path }) => kind === "deleted" && this.rules.hadPath(this.first, path)))
      return false;
    this.checkedMoves = this.moves.length;
    const changes = this.changesOf(next);
    if (!changes?.every((change) => this.canJoin(change))) return false;
    for (const change of changes) this.join(change);
    this.members.push(next);
    return true;
  }

  /** Stores the net changes, and gives the tombstone that stands for the whole run. */
  store(objects: ObjectWriter): CatalogEntry {
    if (this.members.length === 1) return this.first;
    const changes = [...this.moves, ...this.written.values()].sort((a, b) => comparePaths(a.path, b.path));
    const byActor = new Map<string, { actor: Actor; paths: string[] }>();
    for (const { actor, path } of changes) {
      if (!actor) continue;
      const group = byActor.get(JSON.stringify(actor)) ?? { actor, paths: [] };
      byActor.set(JSON.stringify(actor), group);
      group.paths.push(path);
    }
    const list = changes.map(({ actor: _actor, ...change }) => change);
    return {
      ...this.last,
      parent: this.first.parent,
      // A file that a restore un-ignored stays private, so it must be known that one happened here.
      type: this.members.some(({ type }) => type === "restore") ? "restore" : this.last.type,
      stats: { ...this.last.stats, counts: countChanges(changes) },
      changes: list.length > 0 ? putJson(objects, list) : null,
      actors: byActor.size > 0 ? putJson(objects.redundant, [...byActor.values()]) : undefined,
    };
  }

  /** Reads the first one's changes, which a run of one never needs. False if they are damaged. */
  private start(): boolean {
    if (this.hasStarted) return true;
    const changes = this.changesOf(this.first);
    for (const change of changes ?? []) this.join(change);
    return (this.hasStarted = changes !== undefined);
  }

  private changesOf({ changes, actors }: CatalogEntry): Change[] | undefined {
    return unlessDamaged(() => {
      const credits = this.objects.getList(actors ?? null, actorsShape);
      const byPath = new Map(credits.flatMap(({ actor, paths }) => paths.map((path) => [path, actor])));
      return this.objects
        .getList(changes, changesShape)
        .map((change) => ({ ...change, actor: byPath.get(change.path) }));
    });
  }

  private canJoin({ kind, path, from = path, before, actor }: Change): boolean {
    if (this.movedPaths.has(path) || this.movedPaths.has(from)) return false;
    if (kind === "renamed") return !this.written.has(path) && !this.written.has(from);
    const earlier = this.written.get(path);
    if (!earlier) return true;
    return (
      samePathState(earlier.after ?? null, before ?? null) &&
      // Joining drops the version in between, and `forget` must be able to find every version that is stored.
      !(isContent(before) && this.objects.holds(before.hash)) &&
      this.rules.creditOf(earlier.actor) === this.rules.creditOf(actor)
    );
  }

  private join(change: Change): void {
    const { kind, path, from = path } = change;
    const earlier = this.written.get(path);
    this.written.delete(path);
    if (earlier?.kind === "added" && kind === "deleted") return;
    const net = earlier
      ? { ...change, before: earlier.before, actor: jointActor(earlier.actor, change.actor) }
      : change;
    if (kind === "added" || kind === "modified")
      this.written.set(path, { ...net, kind: earlier?.kind ?? kind });
    else {
      this.moves.push(net);
      this.movedPaths.add(path).add(from);
    }
  }
}

/** As many events as it takes for each to fit in a record. */
export function foldEvents({ into, ids, steps }: Remains): JournalEvent[] {
  return [
    ...batchesOf(ids).map((some): JournalEvent => ({ kind: "fold", into, ids: some, steps: [] })),
    ...batchesOf(steps).map((some): JournalEvent => ({ kind: "fold", into, ids: [], steps: some })),
  ];
}

/** No agent is credited with another's work. What was inferred in part is inferred. */
function jointActor(earlier: Actor | undefined, later: Actor | undefined): Actor | undefined {
  if (earlier?.kind === "agent" && later?.kind === "agent" && earlier.session === later.session)
    return { ...earlier, ...later, inferred: earlier.inferred || later.inferred };
  return isDeepStrictEqual(earlier, later) ? later : undefined;
}

/** `entries` are oldest first. Gives each tombstone's run, by the tombstone's number. */
export async function foldTombstones(
  entries: readonly CatalogEntry[],
  objects: ObjectReader,
  rules: FoldRules,
  activity: Activity,
): Promise<Map<number, Fold>> {
  const children = new Map<string | null, number>();
  for (const { parent } of entries) children.set(parent, (children.get(parent) ?? 0) + 1);
  const byLastId = new Map<string | null, Fold>();
  const folds = new Map<number, Fold>();
  for (const [done, entry] of entries.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: entries.length });
    if (!entry.deleted) continue;
    const run = children.get(entry.parent) === 1 ? byLastId.get(entry.parent) : undefined;
    const fold = run?.extend(entry) ? run : new Fold(entry, objects, rules);
    byLastId.set(entry.id, fold);
    folds.set(entry.number, fold);
  }
  return folds;
}
