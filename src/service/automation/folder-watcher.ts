import type { Engine } from "../../engine/engine";
import { messageOf, systemCode } from "../../model/errors";
import type { ChangeFeed, Heard } from "../../workspace/scan/heard";
import type { DirectoryNode } from "../../workspace/scan/nodes";
import { Barrier } from "./barrier";
import { DirectoryWatches, type Watch } from "./directory-watches";

/** Past this, a scan is quicker. */
const MAX_PATHS = 5000;

export interface WatcherOptions {
  /** Outside the folder. */
  barrierDirectory: string;
  onNotice: (message: string) => void;
  watch?: Watch;
}

/** Listens to a folder. It tells a burst of what it hears, and stands in for a scan when it can prove it heard all. */
export class FolderWatcher implements ChangeFeed {
  /** Watching has failed, for good. */
  isBlind = false;
  onEvent: ((path: string) => void) | undefined;
  private readonly watches: DirectoryWatches;
  private barrier: Barrier | undefined;
  private paths = new Set<string>();
  private directories = new Set<string>();
  /** Set until the next scan begins. */
  private hasGap = true;
  private syncedWith: number | undefined;

  constructor(
    readonly engine: Engine,
    private readonly options: WatcherOptions,
  ) {
    const onFailure = (error: unknown): void => this.goBlind(error);
    this.watches = new DirectoryWatches({
      folder: engine.folder,
      watch: options.watch,
      onEvent: (path) => this.hear(path),
      onFailure,
    });
    try {
      if (Barrier.isPossibleIn(engine.folder))
        this.barrier = new Barrier(options.barrierDirectory, onFailure);
    } catch (error) {
      options.onNotice(`Every checkpoint of ${engine.folder} needs a full scan: ${messageOf(error)}`);
    }
    engine.scanner.feed = this;
  }

  /** Follows the last scan, and gives the directories that were not being watched until now. */
  sync(): Map<string, DirectoryNode> {
    const { engine } = this;
    if (this.isBlind || !engine.isIdle || this.isInSync) return new Map();
    try {
      const added = this.watches.sync(engine.scanner.lastScan);
      this.syncedWith = engine.scanner.directoryChanges;
      for (const directory of added.keys()) this.directories.add(directory);
      return added;
    } catch (error) {
      this.goBlind(error);
      return new Map();
    }
  }

  take(isWanted: boolean): Promise<Heard | undefined> | undefined {
    const { barrier } = this;
    if (!isWanted || !barrier || this.isBlind) return void this.startAfresh();
    return barrier.pass().then(
      (isPassed) => {
        const heard = this.startAfresh();
        return isPassed ? heard : undefined;
      },
      // The scan that follows needs no barrier.
      (error: unknown) =>
        void (this.startAfresh(), this.options.onNotice(`The watcher's barrier failed: ${messageOf(error)}`)),
    );
  }

  close(): void {
    this.engine.scanner.feed = undefined;
    this.watches.close();
    this.barrier?.close();
    this.barrier = undefined;
  }

  private get isInSync(): boolean {
    return this.syncedWith === this.engine.scanner.directoryChanges && !this.watches.needsSync;
  }

  private hear(path: string): void {
    if (path === "" || this.paths.size >= MAX_PATHS) this.hasGap = true;
    else this.paths.add(path);
    this.onEvent?.(path);
  }

  private startAfresh(): Heard | undefined {
    const { paths, directories, hasGap } = this;
    [this.paths, this.directories, this.hasGap] = [new Set(), new Set(), false];
    // A lost event may have been the only word that a directory was made again.
    if (this.barrier?.wasFlooded) this.watches.suspectAll();
    const isSound = this.barrier?.mayHaveOverflowed() === false && !hasGap && !this.isBlind && this.isInSync;
    return isSound && directories.size < MAX_PATHS
      ? { paths, directories: [...directories, ...this.watches.unwatched] }
      : undefined;
  }

  /** The watches are given back, since other programs are short of them too. */
  private goBlind(error: unknown): void {
    if (this.isBlind) return;
    this.isBlind = true;
    this.close();
    const remedy =
      systemCode(error) === "ENOSPC"
        ? " Raise fs.inotify.max_user_watches, or list large folders in .checkpointignore, then start again."
        : "";
    this.options.onNotice(
      `Cannot watch ${this.engine.folder} (${messageOf(error)}), so it is scanned for changes at intervals instead.${remedy}`,
    );
  }
}
