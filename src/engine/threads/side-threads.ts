// A thread that lives in a directory of its own, with its own store. Each function has two engines' stores in hand.
import type { Activity } from "../../model/activity";
import type { ThreadState } from "../../model/session-state";
import type { CatalogEntry } from "../../store/catalog/queries";
import { CheckpointCopier } from "../../store/objects/checkpoint-copy";
import type { CheckpointRecord, JournalEvent, SideFolder } from "../../store/journal/records";
import { writeState } from "../../store/objects/state-objects";
import { newCheckpointId } from "../record/draft";
import type { Engine } from "../engine";
import { requireThread, requireUnusedName } from "../lookup/thread-names";

const CHECKPOINTS_PER_COMMIT = 100;

export interface Branching {
  name: string;
  origin: CatalogEntry;
  state: ThreadState;
}

/** Starts the side's history with the fork point, under its own id, so that both stores know their common ancestor. */
export function seedSide(
  main: Engine,
  side: Engine,
  { name, origin, state }: Branching,
  activity: Activity,
): Promise<void> {
  const { id, type, label, createdAt, git, fileCount, skippedCount, tree, folderId } = origin;
  const seed: CheckpointRecord = {
    ...{ id, type, label, createdAt, git, fileCount, skippedCount, tree, folderId, state: origin.state },
    ...{
      thread: name,
      parent: null,
      pinned: false,
      group: null,
      source: null,
      changes: null,
      unsaved: null,
      sizeBytes: 0,
    },
    counts: { added: 0, modified: 0, deleted: 0, renamed: 0 },
    merges: origin.merges,
    ownStart: origin.ownStart,
    arrivedAt: new Date().toISOString(),
  };
  return side.inTurn(activity, () =>
    side.store.transact(activity, async ({ objects, commit }) => {
      const copier = new CheckpointCopier(main.store.objects, objects, activity, side.store.isForgotten);
      const withheld = copier.withholdEvents();
      if (withheld.length > 0) commit(withheld);
      await copier.whole(seed, undefined);
      const changed = writeState(objects.redundant, state, seed.state);
      const checkpoint = { ...seed, sizeBytes: objects.flushAndMeasure() };
      commit([
        ...copier.refusalEvents(),
        { kind: "adopt", checkpoint },
        { kind: "state", thread: name, state: changed },
      ]);
    }),
  );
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

/** Copies the checkpoints of the side's thread that the main store lacks. One that is cut short resumes. */
export async function pullFromSide(
  main: Engine,
  side: Engine,
  names: { here: string; there: string },
  activity: Activity,
): Promise<void> {
  const there = side.store.history.thread(names.there);
  const sideCatalog = await side.catalog.current(activity);
  const line: CatalogEntry[] = [];
  for (
    let entry = there.head ? sideCatalog.byId(there.head.id) : undefined;
    entry;
    entry = entry.parent ? sideCatalog.byId(entry.parent) : undefined
  )
    line.push(entry);

  await main.inTurn(activity, () =>
    main.store.transact(activity, async ({ objects, commit }) => {
      const catalog = await main.catalog.current(activity);
      const known = line.findIndex(({ id }) => catalog.byId(id));
      const here = requireThread(main.store.history, names.here);
      const copier = new CheckpointCopier(side.store.objects, objects, activity, main.store.isForgotten);
      let newest = here.head;
      const withheld = copier.withholdEvents();
      if (withheld.length > 0) commit(withheld);
      let events: JournalEvent[] = [];
      const missing = line.slice(0, known < 0 ? undefined : known).reverse();
      const [last] = line;
      // It came by an import or a pull, onto another thread. An id is on one thread only, so this one gets a copy.
      if (last && known === 0 && last.tree !== here.head?.tree)
        missing.push({ ...last, id: newCheckpointId(), parent: here.head?.id ?? null, pinned: false });
      for (const { number: _number, deleted, ...record } of missing) {
        if (deleted) copier.tombstone(record);
        else await copier.whole(record, newest?.tree ?? undefined);
        const checkpoint = {
          ...record,
          thread: names.here,
          arrivedAt: new Date().toISOString(),
          sizeBytes: objects.flushAndMeasure(),
        };
        events.push({ kind: "adopt", checkpoint });
        if (deleted) events.push({ kind: "delete", id: record.id, newest });
        else newest = checkpoint;
        if (deleted || events.length < CHECKPOINTS_PER_COMMIT) continue;
        commit([...copier.refusalEvents(), ...events]);
        events = [];
      }
      if (there.state && (events.length > 0 || there.state !== main.store.history.thread(names.here).state)) {
        copier.state(there.state);
        objects.flushAndMeasure();
        commit([
          ...copier.refusalEvents(),
          ...events,
          { kind: "state", thread: names.here, state: there.state },
        ]);
      }
    }),
  );
}
