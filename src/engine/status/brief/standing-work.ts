// Which checkpoints and turns the files of one checkpoint still hold. A hook waits for this, so every search is bounded.
import { lookUp } from "../../../history/tree-walk";
import type { TurnRef } from "../../../model/agents";
import type { Change } from "../../../model/checkpoint";
import { emptyThreadState, type ThreadState } from "../../../model/session-state";
import { isContent, samePathState, type Edit, type Hash } from "../../../model/tree";
import type { CatalogEntry, CatalogQueries, Lineage } from "../../../store/catalog/queries";
import { unlessDamaged } from "../../../store/objects/object-reader";
import { readState } from "../../../store/objects/state-objects";
import { StoredTrees } from "../../../store/objects/stored-trees";
import type { Fate } from "../../../workflow/brief/facts";
import type { Engine } from "../../engine";
import { lineageWithMerges } from "../../lookup/ancestry";
import { branchLine, isOnLine, isOnlySwitch, currentLine, type Stretch } from "../../lookup/branch-line";
import { changesIn } from "../../lookup/own-changes";
import { standingHistory } from "../../lookup/standing";
import { recordOfTurn, type TurnRecord } from "../../lookup/turn-record";
import { Comparer, touchedBy, type PartialWrite } from "./comparer";

const MAX_WALKED = 2000;
const MAX_MERGES = 10;
const MAX_PARTIAL_WRITES = 200;

type Place = Pick<CatalogEntry, "number" | "thread">;

export class StandingWork {
  readonly line: Lineage;
  readonly upTo: number;
  /** The checkpoint is the newest of the current thread. */
  readonly isNow: boolean;
  readonly trees: StoredTrees;
  /** The standing history along first parents, newest first. */
  readonly own: CatalogEntry[];
  /** The same with that of merged threads. */
  readonly entries: CatalogEntry[];
  readonly partialWrites: PartialWrite[];
  private readonly numbers = new Set<number>();
  /** For each thread, the number at which a walk was cut short. What is older is taken to stand. */
  private readonly horizons = new Map<string, number>();
  /** An undo keeps the work that was done after the write that it undoes. */
  private readonly keptByUndo: [after: number, before: number][] = [];
  /** A restore that only switches branch leaves the other branches' work as it was. */
  private readonly keptBySwitch: [after: number, before: number][] = [];
  private readonly branchLine: Stretch[];
  private readonly states = new Map<Hash, ThreadState>();
  private readonly comparer: Comparer;

  constructor(
    readonly engine: Engine,
    readonly catalog: CatalogQueries,
    readonly tip: CatalogEntry | undefined,
  ) {
    this.line = lineageWithMerges(catalog, tip ?? null);
    this.upTo = tip?.number ?? 0;
    this.isNow = tip?.id === engine.store.history.head?.id;
    this.branchLine = this.isNow
      ? currentLine(engine, catalog)
      : branchLine(catalog, catalog.lineageOf(tip?.id));
    this.trees = new StoredTrees(engine.store.scratch());
    this.comparer = new Comparer(engine, catalog, this.line);
    this.own = tip ? this.walk(tip.id, MAX_WALKED) : [];
    const merged = (tip?.lineage.merges ?? [])
      .toReversed()
      .flatMap((id, at) => this.walk(id, at < MAX_MERGES ? MAX_WALKED / MAX_MERGES : 0));
    this.entries = [...this.own, ...merged].sort((a, b) => b.number - a.number);
    this.partialWrites = catalog.turns
      .writesAfter(0, this.line)
      .filter((entry) => !entry.lineage.rewinds && !entry.lineage.merged && this.stands(entry))
      .slice(-MAX_PARTIAL_WRITES)
      .map((entry) => ({
        entry,
        source: this.sourceOf(entry),
        paths: new Set(catalog.pathsChangedIn([entry.number])),
      }));
  }

  /** That of a deleted or damaged checkpoint is empty. */
  stateAt(entry: CatalogEntry | undefined): ThreadState {
    if (!entry || entry.deleted) return emptyThreadState();
    const { objects } = this.engine.store;
    const state =
      this.states.get(entry.state) ??
      unlessDamaged(() => readState(objects, entry.state)) ??
      emptyThreadState();
    this.states.set(entry.state, state);
    return state;
  }

  sourceOf({ lineage: { source } }: CatalogEntry): CatalogEntry | undefined {
    return source === null ? undefined : this.catalog.byId(source);
  }

  /** False if a restore went back over it, or if it is on a thread that these files do not come from. */
  stands(place: Place): boolean {
    const { number, thread } = place;
    if (this.numbers.has(number)) return true;
    if (!this.isInLine(place)) return false;
    const kept = this.isOnBranch(place) ? this.keptByUndo : [...this.keptByUndo, ...this.keptBySwitch];
    return (
      number <= (this.horizons.get(thread) ?? 0) ||
      kept.some(([after, before]) => after < number && number < before)
    );
  }

  /** False for the work of another git branch, even one that has been merged into this one. */
  isOnBranch(place: Place): boolean {
    return isOnLine(this.branchLine, place);
  }

  isInLine({ number, thread }: Place): boolean {
    return number <= (this.line.get(thread) ?? 0);
  }

  /** `last` is the turn's last checkpoint. The paths are those that it changed, and are given if it is undone. */
  fateOf(turn: TurnRef, last: CatalogEntry): { fate: Fate; paths: string[] } {
    const first = this.catalog.turns.firstOf(turn.id) ?? last;
    const later = this.writesAfter(first);
    if (this.stands(last) && later.length === 0) return { fate: "stands", paths: [] };
    const record = unlessDamaged(() => recordOfTurn(this.engine, this.catalog, turn));
    const files = record?.edits.filter(({ before, after }) => isContent(before) || isContent(after)) ?? [];
    const paths = files.flatMap(({ path, ignored }) => (ignored ? [] : path)).sort();
    if (!record || paths.length === 0) return { fate: this.stands(last) ? "stands" : "rewound", paths };

    // The brief names no ignored file, so one that an undo left behind does not keep a turn standing.
    const edits = files.filter(({ ignored }) => !ignored);
    const touched = touchedBy(later, edits);
    if (touched.length > 0 && !this.isInLine(last) && edits.every((edit) => this.holds(edit)))
      return { fate: "stands", paths };
    const compared = this.isInLine(last) && this.comparer.fateOf({ ...record, edits }, later);
    if (compared) return { fate: compared, paths };
    const steps = paths
      .flatMap((path) => Object.values(record.spans.get(path) ?? {}))
      .map((number) => this.stands(this.stands(last) ? last : { number, thread: first.thread }));
    return { fate: steps.every(Boolean) ? "stands" : steps.some(Boolean) ? "partly" : "undone", paths };
  }

  /** The same for the changes of one checkpoint that is in no turn. */
  fateOfSave(save: CatalogEntry): { fate: Fate; paths: string[] } {
    const { number } = save;
    const paths = this.catalog.pathsChangedIn([number]);
    if (!this.stands(save)) return { fate: paths.length > 0 ? "undone" : "rewound", paths };
    const later = this.writesAfter(save).filter((write) => paths.some((path) => write.paths.has(path)));
    const changes = later.length > 0 && unlessDamaged(() => changesIn(this.engine.store, save));
    const edits = (changes || []).filter(({ path }) => paths.includes(path)).flatMap(editsOf);
    const spans = new Map(edits.map(({ path }) => [path, { first: number, last: number }]));
    const record: TurnRecord = {
      edits,
      spans,
      remade: new Map(),
      offered: new Set(),
      inferred: new Set(),
      unsure: [],
    };
    return { fate: this.comparer.fateOf(record, later) ?? "stands", paths };
  }

  private writesAfter({ number }: CatalogEntry): PartialWrite[] {
    return this.partialWrites.filter(({ entry }) => entry.number > number);
  }

  private holds({ path, after }: Edit): boolean {
    const now = unlessDamaged(() => lookUp(this.trees, this.tip?.tree ?? undefined, path));
    return isContent(now) ? samePathState(now, after) : !isContent(after);
  }

  /** Stops where an earlier walk has been. */
  private walk(id: string, most: number): CatalogEntry[] {
    const found: CatalogEntry[] = [];
    for (const entry of standingHistory(this.catalog, id)) {
      if (this.numbers.has(entry.number)) break;
      if (found.length >= most) {
        for (const [thread, number] of this.catalog.lineageOf(entry.id))
          if (thread === entry.thread || this.numbers.size === found.length)
            this.horizons.set(thread, Math.max(number, this.horizons.get(thread) ?? 0));
        break;
      }
      found.push(entry);
      this.numbers.add(entry.number);
      // A restore of a safety checkpoint gives exactly its files. An undo that gives others has kept later work.
      const source = entry.lineage.rewinds && this.sourceOf(entry);
      if (source?.type === "safety" && source.tree !== entry.tree)
        this.keptByUndo.push([source.number, entry.number]);
      if (source && isOnlySwitch(this.engine, this.catalog, entry))
        this.keptBySwitch.push([source.number, entry.number]);
      if (entry.lineage.ownStart === entry.id) break;
    }
    return found;
  }
}

/** A rename is two edits. */
export function editsOf(change: Change): Edit[] {
  const { path, from } = change;
  const [before, after] = [change.before ?? null, change.after ?? null];
  if (from === undefined) return [{ path, before, after }];
  return [
    { path: from, before, after: null },
    { path, before: null, after },
  ];
}
