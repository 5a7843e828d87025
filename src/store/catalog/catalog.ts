import type { Activity } from "../../model/activity";
import { JOURNAL_START, type JournalPosition } from "../journal/records";
import { positionShape } from "../journal/shapes";
import type { Store } from "../store";
import { parseStored } from "../stored-json";
import { readCache, replaceFile } from "../whole-files";
import { Database } from "./database";
import { project } from "./projection";
import { CatalogQueries } from "./queries";
import { CATALOG_VERSION, SCHEMA } from "./schema";

interface Projection {
  database: Database;
  position: JournalPosition;
}

/** `checkpoints.db`: a projection of the journal. It is caught up on read, saved lazily and rebuilt if lost. */
export class Catalog {
  private projection: Projection | undefined;
  private isUnsaved = false;
  private catchingUp: Promise<unknown> = Promise.resolve();

  constructor(private readonly store: Store) {}

  /** Use the result before the next `await`: a later call may replace the database under it. */
  current(activity: Activity): Promise<CatalogQueries> {
    return this.inLine(() => this.catchUp(activity));
  }

  async rebuild(activity: Activity): Promise<void> {
    await this.inLine(async () => {
      this.close();
      this.projection = await this.create();
      return this.catchUp(activity);
    });
    this.save();
  }

  get needsSaving(): boolean {
    return this.isUnsaved && this.store.exists;
  }

  /** Does nothing while another process holds the lock: the journal has everything anyway. */
  save(): void {
    const { projection, store } = this;
    if (!projection || !this.needsSaving) return;
    this.isUnsaved = !store.whenFree("save the catalog", () =>
      replaceFile(store.fs, store.pathOf("catalog"), projection.database.export(), { durable: false }),
    );
  }

  close(): void {
    this.projection?.database.close();
    this.projection = undefined;
  }

  private inLine(work: () => Promise<CatalogQueries>): Promise<CatalogQueries> {
    const result = this.catchingUp.then(work, work);
    this.catchingUp = result;
    return result;
  }

  private async catchUp(activity: Activity): Promise<CatalogQueries> {
    const { store } = this;
    if (this.projection && !store.journal.holds(this.projection.position)) this.close();
    const projection = (this.projection ??= (await this.load()) ?? (await this.create()));
    // The file may be ahead of this process, if another one saved it a moment ago.
    if (projection.position.seq > store.ledger.position.seq) store.refresh();
    while (this.projectSome(projection, activity)) {
      await activity.pause({
        stage: "indexing",
        done: projection.position.seq,
        total: store.ledger.position.seq,
      });
    }
    return new CatalogQueries(projection.database);
  }

  /** True when there is more to do. It stops at the ledger, because later records name packs not yet read. */
  private projectSome(projection: Projection, activity: Activity): boolean {
    const { database } = projection;
    const { journal, objects, ledger } = this.store;
    if (projection.position.end >= ledger.position.end) return false;
    let { position } = projection;
    let isPaused = false;
    database.execute("BEGIN");
    try {
      for (const entry of journal.after(position)) {
        if (entry.position.end > ledger.position.end) break;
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

  private async load(): Promise<Projection | undefined> {
    const { fs, journal, exists } = this.store;
    const image = exists ? readCache(fs, this.store.pathOf("catalog")) : undefined;
    if (!image || !Database.isIntact(image)) return undefined;
    const database = await Database.open(image);
    const position = positionOf(database);
    if (position && journal.holds(position)) return { database, position };
    database.close();
    return undefined;
  }

  private async create(): Promise<Projection> {
    const database = await Database.open();
    database.execute(SCHEMA);
    database.run("INSERT INTO projection VALUES (?, ?)", [CATALOG_VERSION, JSON.stringify(JOURNAL_START)]);
    return { database, position: JOURNAL_START };
  }
}

/** `undefined` for a database that is not a catalog of this version. */
function positionOf(database: Database): JournalPosition | undefined {
  let row;
  try {
    [row] = database.all("SELECT version, position FROM projection");
  } catch {
    // It is all in memory, so the only thing that can be wrong is the image.
    return undefined;
  }
  return row?.version === CATALOG_VERSION
    ? parseStored(Buffer.from(String(row.position)), positionShape)
    : undefined;
}
