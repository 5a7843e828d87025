// Stores what has been examined. It commits in batches, so a save waits for one at most, and one that is cut short resumes.
import { isDeepStrictEqual } from "node:util";
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { countChanges } from "../../model/checkpoint";
import { CheckpointError, hasCode } from "../../model/errors";
import { emptyThreadState } from "../../model/session-state";
import type { Arrived, ArrivedThread } from "../../model/sharing";
import type { Hash } from "../../model/tree";
import { plural } from "../../model/wording";
import type { Check } from "../../model/workflow";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { contentsOf, type CheckpointRecord, type JournalEvent } from "../../store/journal/records";
import { copyObject } from "../../store/objects/object-copy";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import { writeState } from "../../store/objects/state-objects";
import type { Transaction } from "../../store/journal/transaction";
import { StoredTrees } from "../../store/objects/stored-trees";
import { arrivalEvents, forgottenEvents, withholdEvent } from "../../store/objects/withhold";
import { MAX_FILES_LISTED_FIRST } from "../record/draft";
import type { Engine } from "../engine";
import { presenter, shortIdOf } from "../lookup/present";
import { PrivateFiles } from "../lookup/private-files";
import { ContentCheck } from "../lookup/content-check";
import { forgetDamageOf } from "../lookup/known-damage";
import type { Delivery } from "./examine";
import { gainsFrom } from "./fuller-copy";
import { nextStepFor } from "./next-step";
import { Placement, standingsAmong } from "../record/placement";

const BATCH = { checkpoints: 100, ms: 200 };

type Arrival = Delivery["checkpoints"][number];
type Fill = Extract<JournalEvent, { kind: "fill" }>;
type Listing = Pick<CheckpointRecord, "changes" | "counts" | "addsAll">;
/** What changes are listed against. A first checkpoint has nothing. */
type Base = Pick<CheckpointRecord, "tree"> | null;
/** Gives a living checkpoint, as the batch so far has left it. */
type Find = (id: string) => CheckpointRecord | undefined;

export async function admit(
  engine: Engine,
  delivery: Delivery,
  origin: string,
  activity: Activity,
): Promise<Arrived> {
  const admission = new Admission(engine, delivery, origin, activity);
  const waiting = delivery.checkpoints.toReversed();
  while (waiting.length > 0) {
    await engine.inTurn(activity, () =>
      engine.store.transact(activity, (tx) => admission.batch(tx, waiting)),
    );
    // Long enough for a process that waits for the lock to get it.
    const total = delivery.checkpoints.length;
    if (waiting.length > 0)
      await activity.pause({ stage: "indexing", done: total - waiting.length, total }, 50);
  }
  return admission.result();
}

class Admission {
  private readonly added: string[] = [];
  private readonly completed = new Set<string>();
  /** The checkpoints whose trees have gained files. */
  private readonly filled = new Set<string>();
  /** The sender's trees for checkpoints that were here already. */
  private readonly sentTrees = new Map<string, Hash | null>();
  private stored = 0;
  private readonly standingOf: ReturnType<typeof standingsAmong>;

  constructor(
    private readonly engine: Engine,
    private readonly delivery: Delivery,
    private readonly origin: string,
    private readonly activity: Activity,
  ) {
    this.standingOf = standingsAmong(delivery.checkpoints.filter(({ isKnown }) => !isKnown));
  }

  /** Takes from the end of `waiting`. */
  async batch({ objects, commit }: Transaction, waiting: Arrival[]): Promise<void> {
    const { engine, activity } = this;
    const { history } = engine.store;
    if (history.droppedPacks !== this.delivery.droppedPacks)
      throw new CheckpointError(
        "CONTENT_REMOVED",
        "A clean-up ran while history was arriving.",
        "Try again.",
      );
    // First, so that what follows reads the absent as withheld and not as damage.
    this.noteAbsent({ objects, commit });

    const placement = new Placement(history, this.origin);
    const records = new Map<string, CheckpointRecord>();
    const added: CheckpointRecord[] = [];
    const events: JournalEvent[] = [];
    const shared: Hash[] = [];
    const storedBefore = this.stored;
    const until = performance.now() + BATCH.ms;
    for (let count = 0, arrival; count < BATCH.checkpoints && (arrival = waiting.pop()); count++) {
      const wasWithheld = arrival.cargo.some(
        ({ hash }) => objects.reader.isWithheld(hash) && !objects.reader.isForgotten(hash),
      );
      this.noteForgotten({ objects, commit }, arrival);
      await this.storeCargo(objects, arrival);
      const { extras, transcript } = arrival.sent;
      for (const { hash } of arrival.cargo)
        if (!extras.ignored || hash === transcript?.hash) shared.push(hash);
      const catalog = await engine.catalog.current(activity);
      const known = catalog.byId(arrival.sent.id);
      const find: Find = (id) => records.get(id) ?? livingRecord(catalog.byId(id));
      if (known) {
        const fill = this.fillOf(objects, known, arrival, find);
        const record = fill && find(known.id);
        if (record) records.set(known.id, { ...record, ...fill.contents });
        const amendments = [...(fill ? [fill] : []), ...amendmentsOf(known, arrival)];
        events.push(...amendments);
        if (wasWithheld || amendments.length > 0) this.completed.add(known.id);
        objects.flushAndMeasure();
      } else {
        const { parent, listing } = this.parentOf(objects, arrival, catalog, find);
        const { thread, isNew } = placement.threadFor(
          arrival.sent.thread,
          parent?.id ?? null,
          this.standingOf(arrival),
        );
        const checkpoint = recordOf(objects, arrival, { thread, parent: parent?.id ?? null, ...listing });
        if (isNew && parent)
          events.push({ kind: "fork", thread, origin: parent, state: checkpoint.state, seen: null });
        events.push({ kind: "adopt", checkpoint });
        placement.note(checkpoint);
        records.set(checkpoint.id, checkpoint);
        added.push(checkpoint);
      }
      if (performance.now() > until) break;
    }
    // Nothing that arrives takes effect before it is restored, the session state included.
    if (added.some(({ thread }) => thread === history.currentThread)) {
      const state = history.thread().state ?? writeState(objects.redundant, emptyThreadState(), null);
      objects.flushAndMeasure();
      events.push({ kind: "state", thread: history.currentThread, state });
    }
    events.push(...arrivalEvents(objects, shared));
    if (events.length > 0 || this.stored > storedBefore) commit(events);
    this.added.push(...added.map(({ id }) => id));
  }

  async result(): Promise<Arrived> {
    const { engine, added, delivery } = this;
    const privateFiles = await PrivateFiles.open(engine, engine.store.objects, this.activity);
    const catalog = await engine.catalog.current(this.activity);
    await this.noteMended(catalog);
    const completed = this.completed.size;
    const byThread = new Map<string, { count: number; newest: CatalogEntry }>();
    for (const newest of added.flatMap((id) => catalog.byId(id) ?? []))
      byThread.set(newest.thread, { count: (byThread.get(newest.thread)?.count ?? 0) + 1, newest });
    const threads = [...byThread].map(([name, { count, newest }]): ArrivedThread => {
      const { id, shortId, label } = presenter(engine, catalog)(newest);
      return {
        name,
        added: count,
        newest: { id, shortId, label },
        next: nextStepFor(engine, catalog, newest, privateFiles),
      };
    });
    const withheldPaths = added.length > 0 ? delivery.withheldPaths : [];
    return { added, known: delivery.checkpoints.length - added.length, completed, threads, withheldPaths };
  }

  private async noteMended(catalog: CatalogQueries): Promise<void> {
    const { engine } = this;
    const check = new ContentCheck(engine.store, this.activity);
    const mended: string[] = [];
    const left: string[] = [];
    for (const { sent, isDamaged } of this.delivery.checkpoints) {
      const record = isDamaged && livingRecord(catalog.byId(sent.id));
      if (record) ((await check.damageIn(record)).length === 0 ? mended : left).push(record.id);
    }
    for (const id of mended) this.completed.add(id);
    if (mended.length > 0) forgetDamageOf(engine.store, mended);
    if (left.length > 0)
      engine.options.onNotice(
        `What arrived lacks what would mend ${plural(left.length, "damaged checkpoint")} here. Run \`checkpoint verify --repair\`.`,
      );
  }

  private noteAbsent({ objects, commit }: Pick<Transaction, "objects" | "commit">): void {
    const { source, absentPaths: paths } = this.delivery;
    const listed = objects.reader.withheld();
    const listedPaths = new Set(listed.paths);
    const isNews =
      [...source.absent.keys()].some((hash) => !listed.replacements.has(hash)) ||
      paths.some((path) => !listedPaths.has(path));
    if (isNews)
      commit([
        withholdEvent(objects, {
          replacements: source.absent,
          paths,
          bySender: new Set(source.absent.keys()),
        }),
      ]);
  }

  /** Its bytes are not stored again, and the next clean-up takes out the hashes that came with them. */
  private noteForgotten(
    { objects, commit }: Pick<Transaction, "objects" | "commit">,
    { cargo }: Arrival,
  ): void {
    const { store } = this.engine;
    const hashes = cargo.flatMap(({ hash, isOptional }) =>
      isOptional && store.isForgotten(hash) ? hash : [],
    );
    const events = forgottenEvents(objects, hashes);
    if (events.length > 0) commit(events);
  }

  /** A checkpoint's changes follow from its tree and its parent's, so they are listed again when either gains files. */
  private fillOf(
    objects: ObjectWriter,
    known: CatalogEntry,
    { sent, mayAdd, isDamaged }: Arrival,
    find: Find,
  ): Fill | undefined {
    if (mayAdd) this.sentTrees.set(known.id, sent.tree);
    if (!known.sentAs || known.deleted) return undefined;
    const gains = mayAdd ? gainsFrom(objects.redundant, known, sent) : {};
    if (gains.tree) this.filled.add(known.id);
    const filled = { ...known, ...gains };
    const parent = known.parent === null ? null : find(known.parent);
    const isStale = isDamaged || gains.tree !== undefined || (parent && this.filled.has(parent.id));
    const listing =
      isStale && parent !== undefined ? unlessDamaged(() => listingOf(objects, filled, parent)) : undefined;
    const contents = contentsOf({ ...filled, ...listing });
    const sizeBytes = known.sizeBytes + objects.flushAndMeasure();
    if (isDeepStrictEqual(contents, contentsOf(known))) return undefined;
    return { kind: "fill", id: known.id, contents: { ...contents, sizeBytes } };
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
    const against = (base: Base): Listing => listingOf(objects, { tree: sent.tree, fileCount }, base);
    let parent = arrival.parent && (find(arrival.parent.id) ?? throwRemoved());
    while (parent) {
      const { id, tree: own } = parent;
      for (const tree of [own, this.sentTrees.get(id) ?? own]) {
        const listing = unlessDamaged(() => against({ tree }));
        if (listing) return { parent, listing };
      }
      this.engine.options.onNotice(
        `The checkpoint ${shortIdOf(this.engine, id, catalog)} is damaged, so what followed it is listed against the checkpoint before. Run \`checkpoint verify --repair\`.`,
      );
      const previous = catalog.previous(parent);
      parent = previous && find(previous.id);
    }
    return { parent, listing: against(null) };
  }

  private async storeCargo(objects: ObjectWriter, { cargo }: Arrival): Promise<void> {
    const { activity } = this;
    const { source } = this.delivery;
    const keepUp = async (): Promise<void> => {
      if (objects.blocks.isBehind) await objects.blocks.keepUp();
      if (activity.isDue()) await activity.pause({ stage: "reading", done: this.stored });
    };
    objects.blocks.mayRunAhead = true;
    for (const object of cargo) {
      await keepUp();
      if (objects.has(object.hash) || (object.isOptional && objects.reader.isForgotten(object.hash)))
        continue;
      if (object.isMetadata) objects.redundant.put(source.get(object.hash), object.base);
      else await copyObject(source, objects, object, keepUp);
      this.stored++;
    }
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
function listingOf(
  objects: ObjectWriter,
  { tree, fileCount }: Pick<CheckpointRecord, "tree" | "fileCount">,
  base: Base,
): Listing {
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
  place: Pick<CheckpointRecord, "thread" | "parent"> & Listing,
): CheckpointRecord {
  const { id, type, label, createdAt, merged, merges, ownStart, source, pinned, git, checks, turn } = sent;
  const { isRebase, isPartial, tree, state, unsaved, actors, transcript } = sent;
  return {
    ...{ id, type, label, createdAt, merged, merges, ownStart, source, pinned, git, checks, turn },
    ...{ isRebase, isPartial, tree, state, unsaved, actors, transcript, fileCount, skippedCount },
    ...place,
    group: null,
    folderId: null,
    sizeBytes: objects.flushAndMeasure(),
    arrivedAt: new Date().toISOString(),
    sentAs: { thread: sent.thread, revision: sent.revision },
  };
}

/** What was said of a checkpoint after it was first sent. Nothing that was said here is replaced. */
function amendmentsOf(
  { id, label, checks, sentAs, deleted }: CatalogEntry,
  { sent }: Arrival,
): JournalEvent[] {
  if (!sentAs || deleted) return [];
  const latest = (list: readonly Check[] = []): number =>
    Math.max(0, ...list.map(({ at }) => Date.parse(at)));
  const events: JournalEvent[] = [];
  if (label === null && sent.label !== null) events.push({ kind: "label", id, label: sent.label });
  if (sent.checks && latest(sent.checks) > latest(checks))
    events.push({ kind: "check", id, checks: sent.checks });
  return events;
}

const MAX_RESTARTS = 20;

/** What was found in the store may be compacted away before it is relied on. Then the work starts again. */
export async function despiteCleanUps<T>({ store }: Engine, work: () => Promise<T>): Promise<T> {
  for (let restarts = 0; ; restarts++) {
    const { droppedPacks } = store.history;
    try {
      return await store.reading(work);
    } catch (error) {
      if (!hasCode(error, "CONTENT_REMOVED", "INCOMING_REFUSED") || restarts === MAX_RESTARTS) throw error;
      store.refresh();
      if (error.code === "INCOMING_REFUSED" && store.history.droppedPacks === droppedPacks) throw error;
    }
  }
}
