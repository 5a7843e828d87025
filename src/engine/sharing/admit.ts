// The one way that history is copied into a store: from a bundle, a remote or a side folder. It works in batches, so a
// save waits for one batch at most, and a copy that was cut short resumes where it stopped.
import type { Activity } from "../../model/activity";
import { CheckpointError, hasCode } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Hash } from "../../model/tree";
import { plural } from "../../model/wording";
import type { CatalogQueries } from "../../store/catalog/queries";
import type { EventGroup, Transaction } from "../../store/journal/transaction";
import { copyObject, type ObjectToCopy } from "../../store/objects/object-copy";
import type { ObjectReader } from "../../store/objects/object-reader";
import type { ObjectWriter } from "../../store/objects/object-writer";
import type { Withheld } from "../../store/objects/withheld";
import { forgottenEvents, withholdEvent } from "../../store/objects/withhold";
import type { Engine } from "../engine";
import { ContentCheck } from "../lookup/content-check";
import { forgetDamageOf } from "../lookup/known-damage";

/** How much is done before the lock is offered to others. */
const BATCH = { arrivals: 100, ms: 200 };
const MAX_RESTARTS = 20;

export interface Cargo extends ObjectToCopy {
  /** A tree, a list or a part of the state, which is stored twice. */
  isMetadata?: true;
  /** Readers can do without it, so it is not stored if the source withholds it or it was forgotten here. */
  isOptional?: true;
}

/** Usually one checkpoint. */
export interface Arrival {
  /** The objects that it needs, without those that an earlier arrival brings. */
  cargo: Cargo[];
}

/** Says what the arrivals of one batch become in this store. */
export interface Placer<Each> {
  /** Called once the arrival's cargo is stored. `catalog` does not yet show the events of this batch. */
  eventsFor(arrival: Each, catalog: CatalogQueries): EventGroup;
  /** Events to commit after those of the arrivals. */
  closingEvents?(): EventGroup;
}

export interface Delivery<Each extends Arrival> {
  source: ObjectReader;
  /** What the source lacks on purpose. */
  absent: Pick<Withheld, "replacements" | "paths" | "bySender">;
  /** Ancestors come first. */
  arrivals: readonly Each[];
  /** The ids of damaged checkpoints in this store that the cargo may mend. */
  damaged: readonly string[];
  /** As it was when the cargo was listed. Objects that were found in the store may be gone once it changes. */
  droppedPacks: number;
  /** Called under the lock at the start of each batch. */
  placer(objects: ObjectWriter): Placer<Each>;
}

/** Returns the ids of the checkpoints that were mended. */
export async function admit<Each extends Arrival>(
  engine: Engine,
  delivery: Delivery<Each>,
  activity: Activity,
): Promise<string[]> {
  const admission = new Admission(engine, delivery, activity);
  const waiting = delivery.arrivals.toReversed();
  const total = waiting.length;
  while (waiting.length > 0) {
    await engine.inTurn(activity, () =>
      engine.store.transact(activity, (transaction) => admission.batch(transaction, waiting)),
    );
    // Long enough for a process that waits for the lock to get it.
    if (waiting.length > 0)
      await activity.pause({ stage: "indexing", done: total - waiting.length, total }, 50);
  }
  return admission.noteMended();
}

class Admission<Each extends Arrival> {
  private stored = 0;

  constructor(
    private readonly engine: Engine,
    private readonly delivery: Delivery<Each>,
    private readonly activity: Activity,
  ) {}

  /** Takes from the end of `waiting`. */
  async batch(transaction: Transaction, waiting: Each[]): Promise<void> {
    const { engine, delivery, activity } = this;
    if (engine.store.history.droppedPacks !== delivery.droppedPacks)
      throw new CheckpointError(
        "CONTENT_REMOVED",
        "A clean-up ran while history was arriving.",
        "Try again.",
      );
    // This comes first, so that what follows reads absent objects as withheld and not as damage.
    this.noteAbsent(transaction);

    const placer = delivery.placer(transaction.objects);
    const groups: EventGroup[] = [];
    const storedBefore = this.stored;
    const until = performance.now() + BATCH.ms;
    for (let arrival; groups.length < BATCH.arrivals && (arrival = waiting.pop());) {
      this.noteLeftOut(transaction, arrival);
      await this.storeCargo(transaction.objects, arrival);
      groups.push(placer.eventsFor(arrival, await engine.catalog.current(activity)));
      transaction.objects.flushAndMeasure();
      if (performance.now() > until) break;
    }
    const news = [...groups, placer.closingEvents?.() ?? []].filter((events) => events.length > 0);
    if (news.length > 0) transaction.adopt(news, await engine.catalog.current(activity));
    else if (this.stored > storedBefore) transaction.commit([]);
  }

  async noteMended(): Promise<string[]> {
    const { engine, activity } = this;
    const check = new ContentCheck(engine.store, activity);
    const mended: string[] = [];
    const left: string[] = [];
    for (const id of this.delivery.damaged) {
      const entry = (await engine.catalog.current(activity)).byId(id);
      if (entry && !entry.deleted) ((await check.damageIn(entry)).length === 0 ? mended : left).push(id);
    }
    if (mended.length > 0) forgetDamageOf(engine.store, mended);
    if (left.length > 0)
      engine.options.onNotice(
        advise`What arrived lacks what would mend ${plural(left.length, "damaged checkpoint")} here. Run ${{ kind: "repair" }}.`,
      );
    return mended;
  }

  private noteAbsent({ objects, commit }: Transaction): void {
    const { source, absent } = this.delivery;
    const listed = objects.reader.withheld();
    const listedPaths = new Set(listed.paths);
    const replacements = new Map([...absent.replacements].filter(([hash]) => !listed.replacements.has(hash)));
    if (replacements.size === 0 && absent.paths.every((path) => listedPaths.has(path))) return;
    for (const standIn of replacements.values())
      if (standIn && !source.isWithheld(standIn)) objects.redundant.put(source.get(standIn));
    commit([withholdEvent(objects, { replacements, paths: absent.paths, bySender: absent.bySender })]);
  }

  /**
   * Lists the cargo that will not be stored. If it was forgotten here, the next clean-up takes out the hashes that came
   * with it. If the source pruned it, it is listed only now that a checkpoint names it, or a purge would miss its hash.
   */
  private noteLeftOut({ objects, commit }: Transaction, { cargo }: Arrival): void {
    const { source } = this.delivery;
    const forgotten: Hash[] = [];
    const pruned = new Map<Hash, readonly string[]>();
    for (const { hash } of cargo.filter(({ isOptional }) => isOptional)) {
      const paths = source.withheld().pruned.get(hash);
      if (this.engine.store.isForgotten(hash)) forgotten.push(hash);
      else if (paths && source.isWithheld(hash)) pruned.set(hash, paths);
    }
    const events = forgottenEvents(objects, forgotten, pruned);
    if (events.length > 0) commit(events);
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
      const { hash } = object;
      await keepUp();
      if (objects.has(hash)) continue;
      if (object.isOptional && (objects.reader.isForgotten(hash) || source.isWithheld(hash))) continue;
      if (object.isMetadata) objects.redundant.put(source.get(hash), object.base);
      else await copyObject(source, objects, object, keepUp);
      this.stored++;
    }
  }
}

/** Runs work that lists cargo and admits it. It starts again if a compaction removed objects that it counted on. */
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
