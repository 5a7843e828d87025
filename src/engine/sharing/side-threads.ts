// Admits history from one of the user's own stores: the fork point into a side folder, and the side's work back.
// Unlike a sender's, these records are trusted and copied whole, with private files, prompts and tombstones.
import type { Activity } from "../../model/activity";
import { countChanges } from "../../model/checkpoint";
import type { ThreadState } from "../../model/session-state";
import type { Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { hashOf } from "../../store/encoding/hashing";
import { referencesOf, type Reference } from "../../store/encoding/references";
import {
  checkpointShape,
  type CheckpointRecord,
  type JournalEvent,
  type SideFolder,
} from "../../store/journal/records";
import type { ObjectWriter } from "../../store/objects/object-writer";
import { writeState } from "../../store/objects/state-objects";
import { OBJECT_KINDS } from "../../store/objects/walk";
import { NOTHING_WITHHELD } from "../../store/objects/withheld";
import type { Engine } from "../engine";
import { ContentCheck } from "../lookup/content-check";
import { knownDamage } from "../lookup/known-damage";
import { requireThread, requireUnusedName } from "../lookup/thread-names";
import { admit, despiteCleanUps, type Arrival, type Delivery, type Placer } from "./admit";
import { CargoList } from "./cargo-list";

export interface Branching {
  name: string;
  origin: CatalogEntry;
  state: ThreadState;
}

/** Starts the side's history with the fork point, under its own id, so that both stores know their common ancestor. */
export async function seedSide(
  main: Engine,
  side: Engine,
  { name, origin, state }: Branching,
  activity: Activity,
): Promise<void> {
  const { id, type, label, createdAt, git, stats, tree, folderId, lineage } = origin;
  const seed: CheckpointRecord = {
    ...{ id, type, label, createdAt, git, tree, folderId, state: origin.state, thread: name },
    ...{ parent: null, pinned: false, group: null, changes: null, unsaved: null, gitActivity: {} },
    lineage: { source: null, merges: lineage.merges, ownStart: lineage.ownStart },
    stats: {
      fileCount: stats.fileCount,
      skippedCount: stats.skippedCount,
      sizeBytes: 0,
      counts: countChanges([]),
    },
  };
  const cargo = await new CargoList(main.store.objects, activity).cargoOf(
    referencesOf(checkpointShape, seed),
  );
  const placer = (objects: ObjectWriter): Placer<Arrival> => ({
    eventsFor() {
      const changed = writeState(objects.redundant, state, seed.state);
      return [
        { kind: "adopt", checkpoint: arrived(seed, name, objects) },
        { kind: "state", thread: name, state: changed },
      ];
    },
  });
  await admit(side, { ...storeAsSource(main, side), arrivals: [{ cargo }], damaged: [], placer }, activity);
}

export function recordSide(
  main: Engine,
  { name, origin, state }: Branching,
  side: SideFolder,
  activity: Activity,
): Promise<void> {
  return main.inTurn(activity, () =>
    main.store.transact(activity, ({ objects, commit }) => {
      requireUnusedName(main.store.history, name);
      const changed = writeState(objects.redundant, state, origin.state);
      objects.flushAndMeasure();
      commit([{ kind: "fork", thread: name, origin, state: changed, seen: null, side }]);
    }),
  );
}

/** A checkpoint of the side's thread, or the session state that the thread has now. */
type SideArrival = Arrival & ({ entry: CatalogEntry } | { state: Hash });

/** Copies the checkpoints of the side's thread that the main store lacks, or has damaged. */
export function pullFromSide(
  main: Engine,
  side: Engine,
  names: { here: string; there: string },
  activity: Activity,
): Promise<void> {
  const pull = async (): Promise<void> => {
    const source = storeAsSource(side, main);
    const here = requireThread(main.store.history, names.here);
    const there = side.store.history.thread(names.there);
    const damaged = await mendable(main, side, activity);
    const [theirs, ours] = [await side.catalog.current(activity), await main.catalog.current(activity)];
    const missing = there.head ? missingFrom(ours, here.head, theirs, there.head) : [];

    const list = new CargoList(side.store.objects, activity);
    const arrivals: SideArrival[] = [];
    for (const entry of damaged) arrivals.push({ entry, cargo: await list.cargoOf(needsOf(entry)) });
    if (missing.length > 0 && here.head?.tree) await list.leaveOut(main.store.objects, here.head.tree);
    for (const entry of missing) arrivals.push({ entry, cargo: await list.cargoOf(needsOf(entry)) });
    if (there.state && (missing.length > 0 || there.state !== here.state))
      arrivals.push({
        state: there.state,
        cargo: await list.cargoOf([{ kind: "state", hash: there.state }]),
      });
    const placer = (objects: ObjectWriter): Placer<SideArrival> => placerOnto(main, names.here, objects);
    await admit(main, { ...source, arrivals, damaged: damaged.map(({ id }) => id), placer }, activity);
  };
  return despiteCleanUps(main, () => side.store.rereading(pull));
}

export function needsOf(entry: CheckpointRecord & { deleted: boolean }): Reference[] {
  const references = referencesOf(checkpointShape, withoutGit(entry));
  return references.filter(({ kind }) => !entry.deleted || OBJECT_KINDS[kind].outlivesCheckpoint);
}

export function storeAsSource(
  from: Engine,
  to: Engine,
): Pick<Delivery<Arrival>, "source" | "absent" | "droppedPacks"> {
  const [theirs, ours] = [from.store.withheld(), to.store.withheld()];
  // A path that is listed counts as private, so the paths come only along with contents that are absent.
  const isNews = [...theirs.replacements.keys()].some((hash) => !ours.replacements.has(hash));
  const { droppedPacks } = to.store.history;
  return { source: from.store.objects, absent: isNews ? theirs : NOTHING_WITHHELD, droppedPacks };
}

/** The side's whole copies of checkpoints that are known to be damaged in the main store. */
async function mendable(main: Engine, side: Engine, activity: Activity): Promise<CatalogEntry[]> {
  const check = new ContentCheck(side.store, activity);
  const whole: CatalogEntry[] = [];
  for (const id of knownDamage(main.store)) {
    const entry = (await side.catalog.current(activity)).byId(id);
    if (entry && !entry.deleted && (await check.damageIn(entry)).length === 0) whole.push(entry);
  }
  return whole;
}

/** The side's checkpoints after the newest that the main store knows, oldest first. Tombstones count. */
function missingFrom(
  ours: CatalogQueries,
  ourHead: CheckpointRecord | null,
  theirs: CatalogQueries,
  theirHead: CheckpointRecord,
): CatalogEntry[] {
  const last = theirs.byId(theirHead.id);
  const missing: CatalogEntry[] = [];
  for (let entry = last; entry && !ours.byId(entry.id);) {
    missing.push(entry);
    entry = entry.parent === null ? undefined : theirs.byId(entry.parent);
  }
  if (!last || missing.length > 0 || last.id === ourHead?.id || last.tree === ourHead?.tree)
    return missing.reverse();
  // Their head is here, but was deleted, or was imported onto another thread. An id is used once, so this thread gets
  // a copy. Its id is derived, so that two merges at once make the same copy.
  let { id } = last;
  while (ours.byId(id)) id = `chk_${hashOf(id).slice(0, 32)}`;
  return [{ ...last, id, parent: ourHead?.id ?? null, pinned: false }];
}

function placerOnto(main: Engine, thread: string, objects: ObjectWriter): Placer<SideArrival> {
  let { head, state } = requireThread(main.store.history, thread);
  const stateEvents = (): JournalEvent[] => (state ? [{ kind: "state", thread, state }] : []);
  return {
    eventsFor(arrival, catalog) {
      if ("state" in arrival) {
        if (arrival.state === state) return [];
        ({ state } = arrival);
        return stateEvents();
      }
      const { number: _number, deleted, ...record } = arrival.entry;
      // It is being mended, or another merge has copied it meanwhile.
      if (catalog.byId(record.id)) return [];
      const checkpoint = arrived(record, thread, objects);
      const adopt = { kind: "adopt", checkpoint } as const;
      // A tombstone comes without its tree and state, so the thread must not be left on them if the copy stops here.
      if (deleted) return [adopt, { kind: "delete", id: record.id, newest: head }, ...stateEvents()];
      [head, state] = [checkpoint, checkpoint.state];
      return [adopt];
    },
  };
}

export function arrived(record: CheckpointRecord, thread: string, objects: ObjectWriter): CheckpointRecord {
  const arrival = { ...record.arrival, at: new Date().toISOString() };
  const stats = { ...record.stats, sizeBytes: objects.flushAndMeasure() };
  return { ...withoutGit(record), thread, arrival, stats };
}

/** What it says of git is about the other folder's repository. */
function withoutGit({ gitState: _state, ...record }: CheckpointRecord): CheckpointRecord {
  return { ...record, gitActivity: { ...record.gitActivity, actor: undefined } };
}
