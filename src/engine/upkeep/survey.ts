// One look at everything that the store holds and needs, which a prune, a purge and the statistics share.
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Hash } from "../../model/tree";
import type { CatalogEntry } from "../../store/catalog/queries";
import { knownToBeElsewhere } from "../../store/compaction/beneath-damage";
import { Inventory } from "../../store/compaction/inventory";
import { Reachable } from "../../store/compaction/reachable";
import { packUse, retirePack, type PackUse } from "../../store/compaction/retire-pack";
import { harmlessAmong } from "../../store/purge/leftovers";
import type { Purge } from "../../store/purge/pending";
import { removedMeanwhile } from "../../store/store";
import type { Engine } from "../engine";
import { ERASED } from "../../store/encoding/references";

/** Compaction gathers packs under this size, so that their number stays small. */
const SMALL_PACK_BYTES = 4 * 1024 * 1024;

export class Survey {
  readonly inventory: Inventory;
  needed: Reachable;
  /** Oldest first, with deleted ones. */
  entries: CatalogEntry[] = [];
  /** The checkpoints whose objects are not in `needed`, since they are to go. */
  readonly expiring = new Set<string>();
  /** The old versions that are to go, and the checkpoints that do without them. A transcript goes from all. */
  readonly pruned = { versions: new Set<Hash>(), from: new Set<string>(), transcripts: new Set<Hash>() };

  /** As far as this survey knows. */
  private droppedPacks: number;
  private fills: number;

  private constructor(
    private readonly engine: Engine,
    private readonly activity: Activity,
    /** Set when this is the compaction that ends a purge. */
    private readonly purge?: Purge,
  ) {
    this.droppedPacks = engine.store.history.droppedPacks;
    this.fills = engine.store.history.fills;
    this.inventory = new Inventory(engine.store);
    this.needed = new Reachable(engine.store, this.inventory, activity, this.pruned.transcripts);
  }

  /** Nothing is marked yet. It takes no lock. */
  static async take(engine: Engine, activity: Activity, purge?: Purge): Promise<Survey> {
    const survey = new Survey(engine, activity, purge);
    survey.entries = (await engine.catalog.current(activity)).all();
    await survey.inventory.catchUp(activity);
    return survey;
  }

  async mark(entries: readonly CatalogEntry[]): Promise<void> {
    const { versions, from } = this.pruned;
    for (const entry of entries) {
      if (entry.deleted || this.expiring.has(entry.id)) await this.needed.tombstone(entry);
      else await this.needed.checkpoint(entry, from.has(entry.id) ? versions : undefined);
    }
  }

  /** The stored transcripts of these checkpoints, each once, the newest first. */
  transcriptsOf(entries: readonly CatalogEntry[]): Hash[] {
    const hashes = entries.flatMap(({ transcript, deleted }) =>
      transcript && !deleted ? transcript.hash : [],
    );
    return [...new Set(hashes.reverse())].filter((hash) => !this.engine.store.quietObjects.isWithheld(hash));
  }

  /** What the ledger names, and the writes to graphs' steps that stay. */
  async markTheRest(): Promise<void> {
    await this.needed.ledger();
    const writes = (await this.engine.catalog.current(this.activity)).graph.neededWrites();
    this.needed.objects(
      writes.flatMap(({ hash, checkpoint }) =>
        checkpoint !== null && this.expiring.has(checkpoint) ? [] : hash,
      ),
    );
    this.reportUnreadable();
  }

  private reportUnreadable(): void {
    const { store } = this.engine;
    if ([...this.needed.unreadable].every((hash) => hash === ERASED)) return;
    store.refresh();
    if (store.history.droppedPacks !== this.droppedPacks) throw removedMeanwhile();
    store.damage.markSuspect();
  }

  packs(): PackUse[] {
    return packUse(this.engine.store, this.inventory, this.needed);
  }

  /**
   * Retires the packs that are worth it, the cheapest first, so that each makes room for the next. The lock is taken
   * for one at a time. Gives the number that had to stay because the disk failed a read.
   */
  async compact(isWorthIt: (pack: PackUse) => boolean): Promise<number> {
    const { engine, activity, inventory } = this;
    const { store } = engine;
    await this.markBeneathDamage();
    const packs = this.packs();
    if (!packs.some(isWorthIt)) return 0;
    const chosen = packs
      .filter((pack) => isWorthIt(pack) || pack.length < SMALL_PACK_BYTES)
      .sort((a, b) => a.length - a.waste - (b.length - b.waste));
    const sealed = Math.max(...chosen.map(({ number }) => number));
    let damaged = 0;
    for (const { number: pack } of chosen) {
      const isRetired = await engine.inTurn(activity, () =>
        store.transact(
          activity,
          async (transaction) => {
            if (!store.packs.all.some(({ number }) => number === pack)) return true;
            await this.catchUp();
            const { needed } = this;
            const isDropped = await retirePack(
              store,
              transaction,
              { pack, inventory, needed, isPurge: this.purge !== undefined },
              activity,
            );
            this.droppedPacks = store.history.droppedPacks;
            return isDropped;
          },
          { retiring: { pack, sealed } },
        ),
      );
      damaged += Number(!isRetired);
    }
    return damaged;
  }

  /** Under the lock: a save since the survey may rest on an object that it took for unneeded. */
  async catchUp(): Promise<void> {
    const { engine, activity } = this;
    requireWholeJournal(engine.store);
    await this.inventory.catchUp(activity);
    const catalog = await engine.catalog.current(activity);
    // Another compaction has dropped objects that were needed when they were marked, or a checkpoint has gained some.
    const { droppedPacks, fills } = engine.store.history;
    if (droppedPacks !== this.droppedPacks || fills !== this.fills) {
      this.needed = new Reachable(engine.store, this.inventory, activity, this.pruned.transcripts);
      this.entries = [];
      [this.droppedPacks, this.fills] = [droppedPacks, fills];
    }
    // By id, since a repair may have brought back older ones.
    const known = new Set(this.entries.map(({ id }) => id));
    const fresh = catalog.count() === known.size ? [] : catalog.all().filter(({ id }) => !known.has(id));
    this.entries = this.entries.concat(fresh);
    await this.mark(fresh);
    await this.markTheRest();
    await this.markBeneathDamage();
  }

  /** What cannot be read may yet be healed, so whatever it could name stays. */
  private async markBeneathDamage(): Promise<void> {
    const { needed, entries, purge } = this;
    if (!needed.hasDamage) return;
    const objects = this.engine.store.quietObjects;
    const broken = entries.filter(
      (entry) => !entry.deleted && !this.expiring.has(entry.id) && needed.hasBrokenTree(entry),
    );
    const elsewhere =
      needed.isUncertain && !purge
        ? new Set<Hash>()
        : await knownToBeElsewhere(objects, entries, new Set(broken.map(({ id }) => id)), this.activity);
    for (const hash of [...this.pruned.versions, ...this.pruned.transcripts])
      for (const each of [hash, ...objects.piecesOf(hash)]) elsewhere.add(each);
    const unclaimed = [...this.inventory.newestCopies.keys()].filter(
      (hash) => !needed.copies.has(hash) && !elsewhere.has(hash) && objects.holds(hash),
    );
    needed.objects(purge ? harmlessAmong(objects, unclaimed, purge) : unclaimed);
  }
}

/** A lost record may be the only one that names an object. */
export function requireWholeJournal({ lostRecords }: { lostRecords: number }): void {
  if (lostRecords === 0) return;
  throw new CheckpointError(
    "STORE_DAMAGED",
    "The journal has lost records, so it is not known what can be removed safely.",
    advise`Run ${{ kind: "repair" }} first.`,
  );
}
