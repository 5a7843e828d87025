// Replaces the journal with a statement of what is kept, and rebuilds the catalog from that. See "Compacting the
// journal" in docs/internals/format.md.
import { isDeepStrictEqual } from "node:util";
import { DAY } from "../../history/age";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { turnsOfActor } from "../../model/agents";
import { graphKey } from "../../model/graph";
import type { Hash } from "../../model/tree";
import type { CatalogEntry, Remains } from "../../store/catalog/queries";
import {
  foldEvents,
  foldTombstones,
  type Fold,
  type FoldRules,
} from "../../store/compaction/fold-tombstones";
import { readConfig } from "../../store/directory/config-file";
import { readExports } from "../../store/directory/exports-note";
import { referencesOf } from "../../store/encoding/references";
import { checkpointShape, type JournalEvent } from "../../store/journal/records";
import { compactedJournal } from "../../store/journal/replacements";
import type { EventGroup } from "../../store/journal/transaction";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { ObjectWriter } from "../../store/objects/object-writer";
import { StoredTrees } from "../../store/objects/stored-trees";
import { OBJECT_KINDS } from "../../store/objects/walk";
import type { Store } from "../../store/store";
import type { Engine } from "../engine";
import { isSwitch } from "../lookup/branch-line";
import { readRecordedHistory, type RecordedHistory } from "../verify/recorded-history";
import { requireWholeJournal } from "./survey";

const LEAST_SAVING_BYTES = 16 * 1024;
/** What a record takes besides its checkpoint. */
const RECORD_BYTES = 160;
const FOLDED_ID_BYTES = 50;
/** Another store may yet send a merge of a checkpoint that was removed here. Its tombstone then gives the merge base. */
const SHARED_TOMBSTONE_MS = 90 * DAY;

interface Plan {
  /** Of the journal's last record when the plan was made. */
  seq: number;
  entries: CatalogEntry[];
  folds: Map<number, Fold>;
  /** What earlier compactions left of removed checkpoints, and the removed steps of graphs. */
  remains: Remains[];
  /** The numbers of the checkpoints that a graph can find by their address. */
  steps: Set<number>;
  /** An estimate of the new journal's size, without graphs' writes. */
  bytes: number;
}

/** Compacts the journal if that leaves at most `share` of it. True if it did. */
export async function compactJournal(engine: Engine, share: number, activity: Activity): Promise<boolean> {
  const { store } = engine;
  const isWorthIt = (bytes: number): boolean =>
    bytes + LEAST_SAVING_BYTES <= store.history.position.end * share;
  if (!isWorthIt(0)) return false;
  // Most calls end here, without having taken the lock.
  const first = await store.rereading(() => planCompaction(engine, activity));
  if (!isWorthIt(first.bytes)) return false;

  const isDone = await engine.inTurn(activity, () =>
    store.transact(activity, async (transaction) => {
      if (store.writes.intent || store.writes.lease) return false;
      // The ledger may not know of a loss, and the new journal would hide it from a repair.
      const recorded = await readRecordedHistory(store, activity);
      requireWholeJournal(recorded);
      let plan = first.seq === store.history.position.seq ? first : await planCompaction(engine, activity);
      if (!agree(plan.entries, recorded)) {
        await engine.catalog.rebuild(activity);
        plan = await planCompaction(engine, activity);
      }
      const graphWrites = writesToKeep(plan, recorded);
      if (!isWorthIt(plan.bytes + JSON.stringify(graphWrites).length)) return false;
      const groups = [
        [repairsOf(plan, recorded)],
        ...checkpointsOf(plan, transaction.objects),
        ...graphWrites,
      ];
      transaction.replaceJournal(compactedJournal(groups), () => engine.catalog.dropSaved());
      return true;
    }),
  );
  if (isDone) await engine.catalog.rebuild(activity);
  return isDone;
}

/** A catalog that was made while a record could not be read lacks what that record says. */
function agree(entries: readonly CatalogEntry[], { checkpoints, deleted }: RecordedHistory): boolean {
  const isRecorded = (entry: CatalogEntry): boolean =>
    entry.deleted
      ? deleted.has(entry.id)
      : isDeepStrictEqual(entry, {
          ...checkpoints.get(entry.id),
          number: entry.number,
          deleted: deleted.has(entry.id),
        });
  return entries.length === checkpoints.size && entries.every(isRecorded);
}

async function planCompaction(engine: Engine, activity: Activity): Promise<Plan> {
  const { store } = engine;
  const { seq } = store.history.position;
  const catalog = await engine.catalog.current(activity);
  const [entries, remains] = [catalog.all(), catalog.remains()];
  const steps = new Set(catalog.graph.steps().map(({ number }) => number));
  const rules = rulesFor(store, entries, catalog.livingSessions());
  const folds = await foldTombstones(entries, store.quietObjects, rules, activity);
  let bytes = 2 * JSON.stringify(store.history).length;
  for (const entry of entries) {
    const isFolded = entry.deleted && folds.get(entry.number)?.last !== entry;
    bytes += isFolded ? FOLDED_ID_BYTES : RECORD_BYTES + JSON.stringify(entry).length;
  }
  return { seq, entries, folds, remains, steps, bytes: bytes + JSON.stringify(remains).length };
}

function rulesFor(store: Store, entries: readonly CatalogEntry[], sessions: ReadonlySet<string>): FoldRules {
  const { history, writes, quietObjects: objects } = store;
  const living = entries.filter(({ deleted }) => !deleted);
  const turns = new Set(living.map(({ turn }) => turn?.id));
  const stacked = [...writes.undo, ...writes.redo];
  const named = new Set([
    ...entries.flatMap(({ lineage }) => lineage.merges ?? []),
    ...stacked.flatMap(({ safety, source, merges = [] }) => [safety, source, ...merges]),
    ...history.threads.flatMap(({ head, origin }) => [head?.id, origin]),
  ]);
  const objectsOf = (entry: CatalogEntry): Hash[] =>
    referencesOf(checkpointShape, entry).flatMap(({ kind, hash }) =>
      OBJECT_KINDS[kind].outlivesCheckpoint ? [] : hash,
    );
  const needed = new Set(living.flatMap(objectsOf));
  const lineOf = ({ thread, lineage, folderId, arrival }: CatalogEntry): unknown => [
    thread,
    lineage.ownStart,
    lineage.merges,
    folderId,
    !arrival,
    !arrival?.sentAs,
  ];
  const isShared = sharedTest(store, entries);
  // The main store may have any checkpoint of a side folder, and a merge must find the next one to copy.
  const isSideFolder = entries[0]?.arrival !== undefined && !entries[0].arrival.sentAs;
  const switches = aroundSwitches(entries);
  const countedDays = daysThatCount(store, entries);
  const holders = lastWithFiles(entries);
  const trees = new StoredTrees(store.scratch());
  return {
    mayFold: (tombstone, next) =>
      !isSideFolder &&
      tombstone.parent !== null &&
      // A gate looks back to the last change of phase.
      ![tombstone.type, next.type].includes("phase") &&
      !named.has(tombstone.id) &&
      !switches.has(tombstone.id) &&
      isDeepStrictEqual(lineOf(tombstone), lineOf(next)) &&
      (dayOf(tombstone) === dayOf(next) || !countedDays.has(dayOf(tombstone))) &&
      !(isShared(tombstone) && Date.now() - sinceOf(tombstone) < SHARED_TOMBSTONE_MS) &&
      // Until the packs have been compacted, only its record leads `forget` to what it alone held.
      objectsOf(tombstone).every((hash) => needed.has(hash) || !objects.holds(hash)),
    // A turn or a session can be reverted for as long as one of its checkpoints stays.
    creditOf(actor) {
      const living = turnsOfActor(actor).flatMap(({ id, session }) =>
        turns.has(id) ? `turn ${id}` : sessions.has(session) ? `session ${session}` : [],
      );
      return living.length > 0 ? `${actor?.kind} ${living.join()}` : "";
    },
    hadPath: ({ id }, path) =>
      unlessDamaged(() => lookUp(trees, holders.get(id), path) !== undefined) ?? true,
  };
}

/** For each checkpoint, the tree of the nearest one that stays, among itself and its ancestors. */
function lastWithFiles(entries: readonly CatalogEntry[]): Map<string | null, Hash | undefined> {
  const trees = new Map<string | null, Hash | undefined>();
  for (const { id, parent, deleted, tree } of entries) trees.set(id, (!deleted && tree) || trees.get(parent));
  return trees;
}

/** Whether another store may know a checkpoint. A history that began as a copy is all shared. */
function sharedTest(store: Store, [oldest]: readonly CatalogEntry[]): (entry: CatalogEntry) => boolean {
  if (oldest?.arrival || store.fs.lstat(store.pathOf("remotes"))) return () => true;
  const exportedAt = readExports(store).at(-1)?.at ?? "";
  return ({ arrival, createdAt }) => arrival !== undefined || createdAt <= exportedAt;
}

/** The age limit counts days of use, so each of the latest ones must keep a checkpoint or a tombstone. */
function daysThatCount(store: Store, entries: readonly CatalogEntry[]): Set<number> {
  const config = readConfig(store);
  const limits = [
    config["retention.maxAge"],
    ...config["retention.overrides"].map(({ maxAge }) => maxAge ?? 0),
  ];
  return new Set([...new Set(entries.map(dayOf).reverse())].slice(0, Math.max(...limits) / DAY + 1));
}

function sinceOf({ arrival, createdAt }: CatalogEntry): number {
  return Date.parse(arrival?.at ?? createdAt);
}

function dayOf(entry: CatalogEntry): number {
  return Math.floor(sinceOf(entry) / DAY);
}

/** What earlier repairs settled, so that a verify does not report it again. */
function repairsOf({ entries }: Plan, { writtenOff, repairedBytes }: RecordedHistory): JournalEvent {
  const lost = new Set(
    entries.flatMap(({ parent }) => (parent !== null && writtenOff.has(parent) ? parent : [])),
  );
  return { kind: "repair", lost: [...lost], clearsUndo: false, damagedBytes: repairedBytes };
}

/**
 * The checkpoints on both sides of each switch to or from a stay on a git branch that still has a checkpoint. They say
 * whose work that stay goes on from. Other switches are forgotten, or the journal would grow with each.
 */
function aroundSwitches(entries: readonly CatalogEntry[]): Set<string> {
  const ids = new Set<string>();
  const stays = new Map<string, { edge: string[]; last: CatalogEntry; isLiving: boolean }>();
  for (const entry of entries) {
    if ((entry.git.branch ?? entry.git.head) === null) continue;
    let stay = stays.get(entry.thread);
    if (!stay || isSwitch(stay.last.git, entry.git)) {
      const edge = stay ? [stay.last.id, entry.id] : [];
      if (stay?.isLiving) for (const id of edge) ids.add(id);
      stays.set(entry.thread, (stay = { edge, last: entry, isLiving: false }));
    }
    stay.last = entry;
    stay.isLiving ||= !entry.deleted;
    if (stay.isLiving) for (const id of stay.edge) ids.add(id);
  }
  return ids;
}

function checkpointsOf({ entries, folds, remains, steps }: Plan, objects: ObjectWriter): EventGroup[] {
  const earlier = new Map(remains.map((each) => [each.into, each]));
  return entries.flatMap((entry): EventGroup[] => {
    const fold = folds.get(entry.number);
    if (fold && fold.last !== entry) return [];
    const { number, deleted: _deleted, ...checkpoint } = fold?.store(objects) ?? entry;
    const isUnlisted = checkpoint.graph !== undefined && !steps.has(number);
    const restated: JournalEvent = {
      kind: "recover",
      checkpoint,
      number,
      isUnlisted: isUnlisted || undefined,
    };
    if (!fold) return [[restated]];
    const before = fold.members.flatMap((member) => earlier.get(member.number) ?? []);
    const ids = fold.members.slice(0, -1).map(({ id, number }): [string, number] => [id, number]);
    const events = foldEvents({
      into: number,
      ids: [...before.flatMap((each) => each.ids), ...ids],
      steps: before.flatMap((each) => each.steps),
    });
    return [[restated, { kind: "remove", ids: [entry.id] }], ...events.map((event) => [event])];
  });
}

/** The writes to steps that stay, and those that came before their step. */
function writesToKeep({ remains }: Plan, { graphWrites }: RecordedHistory): EventGroup[] {
  const removed = new Set(remains.flatMap(({ steps }) => steps.map(graphKey)));
  return [...graphWrites].flatMap(([key, events]) =>
    removed.has(key) ? [] : events.map((event) => [event]),
  );
}
