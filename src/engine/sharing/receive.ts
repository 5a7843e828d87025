// Admits the checkpoints of a bundle or a pull, once they have been examined: which thread each joins, what its changes
// are here, and what it adds to a copy that is here already.
import { isDeepStrictEqual } from "node:util";
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { countChanges } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import { emptyThreadState } from "../../model/session-state";
import type { Arrived, ArrivedThread } from "../../model/sharing";
import type { Hash } from "../../model/tree";
import type { Check } from "../../model/workflow";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { contentsOf, type CheckpointRecord, type JournalEvent } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import { writeState } from "../../store/objects/state-objects";
import { StoredTrees } from "../../store/objects/stored-trees";
import { arrivalEvents } from "../../store/objects/withhold";
import { MAX_FILES_LISTED_FIRST } from "../record/draft";
import type { Engine } from "../engine";
import { presenter, shortIdOf } from "../lookup/present";
import { PrivateFiles } from "../lookup/private-files";
import { admit, type Cargo, type Delivery, type Placer } from "./admit";
import type { Examined } from "./examine";
import { gainsFrom } from "./fuller-copy";
import { nextStepFor } from "./next-step";
import { Placement, standingsAmong } from "../record/placement";

type Arrival = Examined["checkpoints"][number];
type Fill = Extract<JournalEvent, { kind: "fill" }>;
type Listing = Pick<CheckpointRecord, "changes"> & Pick<CheckpointRecord["stats"], "counts" | "addsAll">;
/** What changes are listed against. A first checkpoint has nothing. */
type Base = Pick<CheckpointRecord, "tree"> | null;
/** Gives a living checkpoint, as the batch so far has left it. */
type Find = (id: string) => CheckpointRecord | undefined;

export async function receive(
  engine: Engine,
  { source, checkpoints, absentPaths, withheldPaths, droppedPacks }: Examined,
  origin: string,
  activity: Activity,
): Promise<Arrived> {
  const reception = new Reception(engine, checkpoints, origin);
  const delivery: Delivery<Arrival> = {
    source,
    absent: { replacements: source.absent, paths: absentPaths, bySender: new Set(source.absent.keys()) },
    arrivals: checkpoints,
    damaged: checkpoints.flatMap(({ sent, isDamaged }) => (isDamaged ? sent.id : [])),
    droppedPacks,
    placer: (objects) => reception.placer(objects),
  };
  const mended = await admit(engine, delivery, activity);
  const { added } = reception;
  return {
    added,
    known: checkpoints.length - added.length,
    completed: new Set([...reception.completed, ...mended]).size,
    threads: await threadsOf(engine, added, activity),
    withheldPaths: added.length > 0 ? withheldPaths : [],
  };
}

async function threadsOf(engine: Engine, added: string[], activity: Activity): Promise<ArrivedThread[]> {
  const privateFiles = await PrivateFiles.open(engine, engine.store.objects, activity);
  const catalog = await engine.catalog.current(activity);
  const byThread = new Map<string, { count: number; newest: CatalogEntry }>();
  for (const newest of added.flatMap((id) => catalog.byId(id) ?? []))
    byThread.set(newest.thread, { count: (byThread.get(newest.thread)?.count ?? 0) + 1, newest });
  return [...byThread].map(([name, { count, newest }]) => {
    const { id, shortId, label } = presenter(engine, catalog)(newest);
    return {
      name,
      added: count,
      newest: { id, shortId, label },
      next: nextStepFor(engine, catalog, newest, privateFiles),
    };
  });
}

class Reception {
  readonly added: string[] = [];
  /** The checkpoints that were here already, and have gained something. */
  readonly completed = new Set<string>();
  /** The checkpoints whose trees have gained files. */
  private readonly filled = new Set<string>();
  /** The sender's trees for checkpoints that were here already. */
  private readonly sentTrees = new Map<string, Hash | null>();
  /** The arrivals that bring contents which an earlier sender withheld. */
  private readonly bringsWithheld: Set<Arrival>;
  private readonly standingOf: ReturnType<typeof standingsAmong>;

  constructor(
    private readonly engine: Engine,
    arrivals: Arrival[],
    private readonly origin: string,
  ) {
    const { objects } = engine.store;
    const isAwaited = ({ hash }: Cargo): boolean => objects.isWithheld(hash) && !objects.isForgotten(hash);
    this.bringsWithheld = new Set(arrivals.filter(({ cargo }) => cargo.some(isAwaited)));
    this.standingOf = standingsAmong(arrivals.filter(({ isKnown }) => !isKnown));
  }

  placer(objects: ObjectWriter): Placer<Arrival> {
    const { history } = this.engine.store;
    const placement = new Placement(history, this.origin);
    const records = new Map<string, CheckpointRecord>();
    const shared: Hash[] = [];
    const eventsFor = (arrival: Arrival, catalog: CatalogQueries): JournalEvent[] => {
      const { sent } = arrival;
      for (const { hash } of arrival.cargo)
        if (!sent.extras.ignored || hash === sent.transcript?.hash) shared.push(hash);
      const known = catalog.byId(sent.id);
      const find: Find = (id) => records.get(id) ?? livingRecord(catalog.byId(id));
      if (known) {
        const fill = this.fillOf(objects, known, arrival, find);
        const record = fill && find(known.id);
        if (record) records.set(known.id, { ...record, ...fill.contents });
        const amendments = [...(fill ? [fill] : []), ...amendmentsOf(known, arrival)];
        if (this.bringsWithheld.has(arrival) || amendments.length > 0) this.completed.add(known.id);
        return amendments;
      }
      const { parent, listing } = this.parentOf(objects, arrival, catalog, find);
      const { thread, isNew } = placement.threadFor(
        sent.thread,
        parent?.id ?? null,
        this.standingOf(arrival),
      );
      const checkpoint = recordOf(objects, arrival, { thread, parent: parent?.id ?? null, ...listing });
      placement.note(checkpoint);
      records.set(checkpoint.id, checkpoint);
      this.added.push(checkpoint.id);
      const events: JournalEvent[] = [{ kind: "adopt", checkpoint }];
      if (isNew && parent)
        events.unshift({ kind: "fork", thread, origin: parent, state: checkpoint.state, seen: null });
      // Nothing that arrives takes effect before it is restored, so the session state in use is put back.
      if (thread === history.currentThread) {
        const state = history.thread().state ?? writeState(objects.redundant, emptyThreadState(), null);
        events.push({ kind: "state", thread, state });
      }
      return events;
    };
    return { eventsFor, closingEvents: () => arrivalEvents(objects, shared) };
  }

  /** A checkpoint's changes follow from its tree and its parent's, so they are listed again when either gains files. */
  private fillOf(
    objects: ObjectWriter,
    known: CatalogEntry,
    { sent, mayAdd, isDamaged }: Arrival,
    find: Find,
  ): Fill | undefined {
    if (mayAdd) this.sentTrees.set(known.id, sent.tree);
    if (!known.arrival?.sentAs || known.deleted) return undefined;
    const gains = mayAdd ? gainsFrom(objects.redundant, known, sent) : {};
    if (gains.tree) this.filled.add(known.id);
    const filled = { ...known, ...gains };
    const parent = known.parent === null ? null : find(known.parent);
    const isStale = isDamaged || gains.tree !== undefined || (parent && this.filled.has(parent.id));
    const { tree, stats } = filled;
    const listing =
      isStale &&
      parent !== undefined &&
      unlessDamaged(() => listingOf(objects, tree, stats.fileCount, parent));
    const { changes, ...counted } = listing || { changes: known.changes };
    const contents = contentsOf({ ...filled, changes, stats: { ...stats, ...counted } });
    const sizeBytes = known.stats.sizeBytes + objects.flushAndMeasure();
    if (isDeepStrictEqual(contents, contentsOf(known))) return undefined;
    return { kind: "fill", id: known.id, contents: { ...contents, stats: { ...contents.stats, sizeBytes } } };
  }

  /**
   * Its changes are worked out here, so they are true, and are against the parent that it has here. A parent whose tree
   * cannot be read, here or as it was sent, is passed over like one that was deleted.
   */
  private parentOf(
    objects: ObjectWriter,
    arrival: Arrival,
    catalog: CatalogQueries,
    find: Find,
  ): { parent: CheckpointRecord | undefined; listing: Listing } {
    const { sent, fileCount } = arrival;
    const against = (base: Base): Listing => listingOf(objects, sent.tree, fileCount, base);
    let parent = arrival.parent && (find(arrival.parent.id) ?? throwRemoved());
    while (parent) {
      const { id, tree: own } = parent;
      for (const tree of [own, this.sentTrees.get(id) ?? own]) {
        const listing = unlessDamaged(() => against({ tree }));
        if (listing) return { parent, listing };
      }
      this.engine.options.onNotice(
        advise`The checkpoint ${shortIdOf(this.engine, id, catalog)} is damaged, so what followed it is listed against the checkpoint before. Run ${{ kind: "repair" }}.`,
      );
      const previous = catalog.previous(parent);
      parent = previous && find(previous.id);
    }
    return { parent, listing: against(null) };
  }
}

function livingRecord(entry: CatalogEntry | undefined): CheckpointRecord | undefined {
  if (!entry || entry.deleted) return undefined;
  const { number: _number, deleted: _deleted, ...record } = entry;
  return record;
}

function throwRemoved(): never {
  throw new CheckpointError(
    "CONTENT_REMOVED",
    "A checkpoint was removed while its child was arriving.",
    "Try again.",
  );
}

/** Throws if a tree is damaged. */
function listingOf(objects: ObjectWriter, tree: Hash | null, fileCount: number, base: Base): Listing {
  if (!base && fileCount > MAX_FILES_LISTED_FIRST)
    return { counts: { ...countChanges([]), added: fileCount }, addsAll: true, changes: null };
  const edits = tree
    ? diffTrees(new StoredTrees(objects.redundant), base?.tree ?? undefined, tree).edits
    : [];
  const changes = changesOf(edits);
  return { counts: countChanges(changes), changes: changes.length > 0 ? putJson(objects, changes) : null };
}

function recordOf(
  objects: ObjectWriter,
  { sent, fileCount, skippedCount }: Arrival,
  { thread, parent, changes, ...listed }: Pick<CheckpointRecord, "thread" | "parent"> & Listing,
): CheckpointRecord {
  const { id, type, label, createdAt, merged, merges, ownStart, source, pinned, git, checks, turn } = sent;
  const { isRebase, rewinds, isPartial, isEditorSave, tree, state, unsaved, actors, transcript } = sent;
  return {
    ...{ id, type, label, createdAt, thread, parent, pinned, git, checks, turn, isEditorSave },
    ...{ tree, state, changes, unsaved, actors, transcript, group: null, folderId: null },
    stats: { fileCount, skippedCount, sizeBytes: objects.flushAndMeasure(), ...listed },
    lineage: { source, merged, merges, ownStart, rewinds, isPartial },
    gitActivity: { isRebase },
    arrival: { at: new Date().toISOString(), sentAs: { thread: sent.thread, revision: sent.revision } },
  };
}

/** What was said of a checkpoint after it was first sent. Nothing that was said here is replaced. */
function amendmentsOf(
  { id, label, checks, arrival, deleted }: CatalogEntry,
  { sent }: Arrival,
): JournalEvent[] {
  if (!arrival?.sentAs || deleted) return [];
  const latest = (list: readonly Check[] = []): number =>
    Math.max(0, ...list.map(({ at }) => Date.parse(at)));
  const events: JournalEvent[] = [];
  if (label === null && sent.label !== null) events.push({ kind: "label", id, label: sent.label });
  if (sent.checks && latest(sent.checks) > latest(checks))
    events.push({ kind: "check", id, checks: sent.checks });
  return events;
}
