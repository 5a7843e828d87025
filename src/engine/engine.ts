import pLimit from "p-limit";
import { Activity } from "../model/activity";
import type { UnsavedText } from "../model/checkpoint";
import type { ErrorJson } from "../model/errors";
import type { FileSystem } from "../model/file-system";
import type { Advice } from "../model/remedy";
import { Catalog } from "../store/catalog/catalog";
import { migrateIfOlder, type Migration } from "../store/directory/migration";
import { Store } from "../store/store";
import { readCache, replaceFile } from "../store/disk/whole-files";
import { type Environment, Git, type GitOptions } from "../workspace/git/git";
import { FolderScanner } from "../workspace/scan/scanner";
import type { WorkflowDefinition } from "../model/workflow";
import { readDefinition } from "../workflow/definition/read-definition";

export interface EngineOptions {
  fs: FileSystem;
  /** A real path. */
  folder: string;
  store: { path: string; exists: boolean };
  /** The file, outside every store, whose key forgotten contents are recognised with. */
  keyPath?: string;
  environment: Environment;
  mayRunPrograms?: GitOptions["mayRunPrograms"];
  /** Set when an editor has the folder open. */
  unsaved?: () => Promise<UnsavedText[]>;
  /** The unsaved text of each other window that has the folder open. */
  unsavedElsewhere?: () => Promise<UnsavedText[][]>;
  /** The password that an editor's secret storage has for a remote's URL. */
  storedPassword?: (url: string) => Promise<string | undefined>;
  /** Told of failures that an operation could work around. */
  onNotice: (notice: Advice) => void;
  /** The built script of a scan's second thread. */
  scanThread?: string;
  /** In place of the released ones. */
  migrations?: readonly Migration[];
}

/** What the operations on one folder share. They are functions in files of their own. */
export class Engine {
  readonly fs: FileSystem;
  readonly folder: string;
  readonly store: Store;
  readonly catalog: Catalog;
  readonly git: Git;
  /** For when the failure could not be written down either. */
  saveFailure: { error: ErrorJson; checkpointCount: number } | undefined;
  /** The last purge before the last capture. After another, the stat cache may hold the hash of what was forgotten. */
  capturedAfterPurge = 0;
  private loadedScanner: FolderScanner | undefined;
  private readonly queue = pLimit(1);
  private running = 0;
  private isClosed = false;

  constructor(readonly options: EngineOptions) {
    ({ fs: this.fs, folder: this.folder } = options);
    this.store = new Store({
      fs: this.fs,
      ...options.store,
      keyPath: options.keyPath,
      onNotice: options.onNotice,
    });
    this.git = new Git(options);
    this.catalog = new Catalog(this.store);
  }

  /** Use it only within `inTurn`. */
  get scanner(): FolderScanner {
    const { fs, folder, store } = this;
    const { scanThread: script, onNotice } = this.options;
    const onFailure = (error: Error): void =>
      onNotice(`Scans go on without their second thread: ${error.message}`);
    return (this.loadedScanner ??= new FolderScanner({
      fs,
      folder,
      git: this.git,
      thread: script === undefined ? undefined : { script, onFailure },
      cache: store.exists ? readCache(fs, store.pathOf("statCache")) : undefined,
    }));
  }

  /** Read afresh each time: it is small, and anyone may have edited it. */
  readDefinition(): WorkflowDefinition {
    return readDefinition(this.fs, this.folder);
  }

  get isIdle(): boolean {
    return this.running === 0;
  }

  /** Runs one operation on an up-to-date store. */
  async run<T>(work: () => Promise<T> | T, activity = new Activity()): Promise<T> {
    this.running++;
    try {
      if (this.store.exists)
        await migrateIfOlder(this.fs, this.store.path, activity, this.options.migrations);
      this.store.refresh();
      return await this.store.reading(work);
    } finally {
      if (--this.running === 0) this.store.attempt("close the packs", () => this.store.packs.rest());
      if (this.isClosed) this.discard();
    }
  }

  /** Scans and writes take turns within a process. Reads of the history do not wait for them. */
  inTurn<T>(activity: Activity, work: () => Promise<T>): Promise<T> {
    return activity.waitInQueue(this.queue, work);
  }

  /** Writes the catalog and the stat cache, which only save time. */
  saveCaches(): void {
    const { store, loadedScanner } = this;
    if (!this.isIdle) return;
    this.catalog.save();
    if (!loadedScanner) return;
    store.whenFree("save the stat cache", () => {
      store.refresh();
      if (this.capturedAfterPurge !== store.history.purgedAt) return;
      const cache = loadedScanner.serializeIfChanged();
      if (cache) replaceFile(this.fs, store.pathOf("statCache"), cache, { durable: false });
    });
  }

  close(): void {
    this.saveCaches();
    this.discard();
  }

  /** Closes without writing, since the store may have moved. Operations that are running finish first. */
  discard(): void {
    this.isClosed = true;
    if (!this.isIdle) return;
    this.loadedScanner?.close();
    this.catalog.close();
  }
}
