import { join } from "node:path";
import { readFileIfPresent, unlinkIfPresent, type FileSystem } from "../../model/file-system";
import { JOURNAL_START } from "../journal/records";
import type { Store } from "../store";
import { STORE_FILES } from "../directory/store-directory";
import { replaceFile } from "../disk/whole-files";
import type { Database } from "./database";
import { openImage, type Projection } from "./image";
import { project } from "./projection";
import { CatalogQueries } from "./queries";

const PREFIX = `${STORE_FILES.catalog}.until-`;

export function listOrphanedCatalogs(fs: FileSystem, store: string): string[] {
  return fs.readdir(store).filter((name) => name.startsWith(PREFIX) && !name.endsWith(".tmp"));
}

/** Catalogs that end at a record which the journal has lost. Each may be the only trace of some checkpoints. */
export class OrphanedCatalogs {
  private readonly unsaved = new Map<string, Buffer>();

  constructor(private readonly store: Store) {}

  get needsSaving(): boolean {
    return this.unsaved.size > 0;
  }

  add({ database, position }: Projection): void {
    this.unsaved.set(`${PREFIX}${String(position.seq).padStart(10, "0")}`, database.export());
  }

  /** The caller holds the lock. */
  save(): void {
    const { fs, path } = this.store;
    for (const [name, image] of this.unsaved) replaceFile(fs, join(path, name), image, { durable: true });
    this.unsaved.clear();
  }

  /** With what the journal has said since. The oldest catalog comes last: it is from before every loss. */
  read<Row>(loaded: Database, query: (catalog: CatalogQueries) => Row[]): Row[] {
    const { fs, path, journal, objects, history } = this.store;
    const names = new Set([...listOrphanedCatalogs(fs, path), ...this.unsaved.keys()]);
    return [...names]
      .sort()
      .reverse()
      .flatMap((name) => {
        const old = openImage(loaded, this.unsaved.get(name) ?? readFileIfPresent(fs, join(path, name)));
        if (!old) return [];
        try {
          for (const { record, position } of journal.after(JOURNAL_START)) {
            if (record.seq > old.position.seq && position.end <= history.position.end)
              project(old.database, objects, record);
          }
          return query(new CatalogQueries(old.database));
        } finally {
          old.database.close();
        }
      });
  }

  dropUnsaved(): void {
    this.unsaved.clear();
  }

  /** Once the journal has all that they knew. The caller holds the lock. */
  drop(): void {
    const { fs, path } = this.store;
    this.dropUnsaved();
    for (const name of listOrphanedCatalogs(fs, path)) unlinkIfPresent(fs, join(path, name));
  }
}
