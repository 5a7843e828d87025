import pLimit from "p-limit";
import type { Activity } from "../../model/activity";
import { unlinkIfPresent } from "../../model/file-system";
import { JOURNAL_START } from "../journal/records";
import type { Store } from "../store";
import { readCache, replaceFile } from "../disk/whole-files";
import { Database } from "./database";
import { openImage, type Projection } from "./image";
import { project } from "./projection";
import { CatalogQueries, type CatalogEntry } from "./queries";
import { CATALOG_VERSION, SCHEMA } from "./schema";
import { OrphanedCatalogs } from "./orphaned";

/** `checkpoints.db`: a projection of the journal. It is caught up on read, saved lazily and rebuilt if lost. */
export class Catalog {
  private projection: Projection | undefined;
  private isUnsaved = false;
  private readonly inLine = pLimit(1);
  readonly orphaned: OrphanedCatalogs;

  constructor(private readonly store: Store) {
    this.orphaned = new OrphanedCatalogs(store);
  }

  /** Use the result before the next `await`: a later call may replace the database under it. */
  current(activity: Activity): Promise<CatalogQueries> {
    return this.inLine(() => this.catchUp(activity));
  }

  /** Every checkpoint that this catalog or an earlier one knows of, oldest first, with deleted ones. */
  async remembered(activity: Activity): Promise<CatalogEntry[]> {
    const entries = await this.recall(activity, (catalog) => catalog.all());
    return [...new Map(entries.map((entry) => [entry.id, entry])).values()].sort(
      (a, b) => a.number - b.number,
    );
  }

  /** What this catalog answers, and then each orphaned one. */
  async recall<Row>(activity: Activity, query: (catalog: CatalogQueries) => Row[]): Promise<Row[]> {
    const rows = query(await this.current(activity));
    const loaded = await Database.open();
    try {
      this.openSaved(loaded)?.database.close();
      return [...rows, ...this.orphaned.read(loaded, query)];
    } finally {
      loaded.close();
    }
  }

  async rebuild(activity: Activity): Promise<void> {
    await this.inLine(async () => {
      this.close();
      this.projection = await this.create();
      return this.catchUp(activity);
    });
    this.save();
  }

  /** Leaves no copy on disk of what an earlier catalog had read. The caller holds the lock. */
  dropSaved(): void {
    this.orphaned.drop();
    unlinkIfPresent(this.store.fs, this.store.pathOf("catalog"));
  }

  get needsSaving(): boolean {
    return (this.isUnsaved || this.orphaned.needsSaving) && this.store.exists;
  }

  /** Does nothing while another process holds the lock: the journal has everything anyway. */
  save(): void {
    const { projection, store } = this;
    if (!projection || !this.needsSaving) return;
    this.isUnsaved = !store.whenFree("save the catalog", () => {
      store.refresh();
      if (this.isOutdated(projection)) return;
      // Another process may have saved it since, with the very records that are now lost.
      if (store.lostRecords > 0) this.openSaved(projection.database)?.database.close();
      this.orphaned.save();
      replaceFile(store.fs, store.pathOf("catalog"), projection.database.export(), { durable: false });
    });
  }

  close(): void {
    this.projection?.database.close();
    this.projection = undefined;
  }

  private async catchUp(activity: Activity): Promise<CatalogQueries> {
    const { store } = this;
    const isHeld = !this.projection || store.journal.holds(this.projection.position);
    // A journal that was replaced by a purge or a compaction has lost no record.
    if (!isHeld) store.refresh();
    if (this.projection && this.isOutdated(this.projection)) {
      this.orphaned.dropUnsaved();
      this.close();
    } else if (this.projection && !isHeld) {
      this.orphaned.add(this.projection);
      this.close();
    }
    const projection = (this.projection ??= await this.load());
    // The file may be ahead of this process, if another one saved it a moment ago.
    if (projection.position.seq > store.history.position.seq) store.refresh();
    const isBehind = projection.position.end < store.history.position.end;
    while (this.projectSome(projection, activity)) {
      await activity.pause({
        stage: "indexing",
        done: projection.position.seq,
        total: store.history.position.seq,
      });
    }
    // The journal may have been replaced while it was being read.
    if (isBehind && !store.journal.holds(store.history.position)) store.refresh();
    if (this.isOutdated(projection)) return this.catchUp(activity);
    return new CatalogQueries(projection.database, () => (this.isUnsaved = true));
  }

  /** True when there is more to do. It stops at the ledger, because later records name packs not yet read. */
  private projectSome(projection: Projection, activity: Activity): boolean {
    const { database } = projection;
    const { journal, quietObjects: objects, history } = this.store;
    if (projection.position.end >= history.position.end) return false;
    let { position } = projection;
    let isPaused = false;
    database.execute("BEGIN");
    try {
      for (const entry of journal.after(position)) {
        if (entry.position.end > history.position.end) break;
        project(database, objects, entry.record);
        position = entry.position;
        if ((isPaused = activity.isDue())) break;
      }
      database.run("UPDATE projection SET position = ?", [JSON.stringify(position)]);
      database.execute("COMMIT");
    } catch (error) {
      this.close();
      throw error;
    }
    projection.position = position;
    this.isUnsaved = true;
    return isPaused;
  }

  /** It was made from a journal that has been replaced, so it may hold what was forgotten or folded since. */
  private isOutdated({ database }: Projection): boolean {
    return (
      Number(database.all("SELECT replaced_at FROM projection")[0]?.replaced_at) <
      this.store.history.replacedAt
    );
  }

  /** The saved catalog, or else an empty one. */
  private async load(): Promise<Projection> {
    const blank = await Database.open();
    try {
      const saved = this.openSaved(blank);
      if (saved && !this.isOutdated(saved)) return saved;
      saved?.database.close();
    } finally {
      blank.close();
    }
    return this.create();
  }

  /** A catalog that ends at a record which the journal has lost is kept as an orphan. So is format 1's, after any loss. */
  private openSaved(loaded: Database): Projection | undefined {
    const { fs, journal, exists } = this.store;
    const saved = exists ? openImage(loaded, readCache(fs, this.store.pathOf("catalog"))) : undefined;
    if (!saved || (!saved.isOld && journal.holds(saved.position))) return saved;
    this.store.refresh();
    const mayKnowMore = !journal.holds(saved.position) || (saved.isOld && this.store.lostRecords > 0);
    if (mayKnowMore && !this.isOutdated(saved)) this.orphaned.add(saved);
    saved.database.close();
    return undefined;
  }

  private async create(): Promise<Projection> {
    const database = await Database.open();
    // One transaction, since each costs a journal file.
    database.execute(`BEGIN; ${SCHEMA}; COMMIT`);
    database.run("INSERT INTO projection VALUES (?, ?, ?)", [
      CATALOG_VERSION,
      JSON.stringify(JOURNAL_START),
      this.store.history.replacedAt,
    ]);
    return { database, position: JOURNAL_START };
  }
}
