// Proves that every file event up to now has been heard. On Linux a thread's watches share one ordered queue, so the
// event of a file that is made now comes after all earlier ones, wherever that file is.
import {
  closeSync,
  mkdirSync,
  openSync,
  readFileSync,
  statfsSync,
  unlinkSync,
  watch,
  type FSWatcher,
} from "node:fs";
import { join } from "node:path";
import { threadId } from "node:worker_threads";
import { isMissing } from "../../model/errors";

const PATIENCE_MS = 250;
/** Those on which every change goes through this kernel: ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS. */
const LOCAL_FILE_SYSTEMS = new Set([
  0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010,
]);

/** The queue is the thread's, so what fills it is counted for the thread. */
export const queue = { events: 0, closedWatches: 0 };
let lastCookie = 0;

export class Barrier {
  private watcher: FSWatcher;
  private readonly capacity = Number(readFileSync("/proc/sys/fs/inotify/max_queued_events", "latin1"));
  private readonly waiting = new Map<string, () => void>();
  private counted = { ...queue };
  private isClosed = false;

  static isPossibleIn(folder: string): boolean {
    return process.platform === "linux" && LOCAL_FILE_SYSTEMS.has(statfsSync(folder).type >>> 0);
  }

  /** `directory` is outside the user's folder. Throws if it cannot be watched. */
  constructor(
    private readonly directory: string,
    private readonly onFailure: (error: unknown) => void,
  ) {
    this.watcher = this.watchDirectory();
  }

  /** False if the cookie's own event was lost. */
  async pass(): Promise<boolean> {
    if (await this.hearCookie()) return true;
    if (this.isClosed) return false;
    // The directory may have been deleted, and its watch with it.
    queue.closedWatches++;
    this.watcher.close();
    this.watcher = this.watchDirectory();
    return false;
  }

  private watchDirectory(): FSWatcher {
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    return watch(this.directory, (_event, name) => {
      queue.events++;
      this.waiting.get(name ?? "")?.();
    }).on("error", this.onFailure);
  }

  private async hearCookie(): Promise<boolean> {
    const name = `${process.pid}-${threadId}-${++lastCookie}`;
    const path = join(this.directory, name);
    try {
      closeSync(openSync(path, "w", 0o600));
      unlinkSync(path);
    } catch (error) {
      if (isMissing(error)) return false;
      throw error;
    }
    let timer: NodeJS.Timeout | undefined;
    const isHeard = await new Promise<boolean>((resolve) => {
      this.waiting.set(name, () => resolve(true));
      timer = setTimeout(resolve, PATIENCE_MS, false);
    });
    clearTimeout(timer);
    this.waiting.delete(name);
    return isHeard;
  }

  /** Enough events to fill the queue have come since `mayHaveOverflowed` was last asked. */
  get wasFlooded(): boolean {
    return !(queue.events - this.counted.events < this.capacity / 2);
  }

  /**
   * Since this was last asked. A full queue drops events without a word, but all that it held are then delivered,
   * unless their watch was closed first.
   */
  mayHaveOverflowed(): boolean {
    const { counted, wasFlooded } = this;
    this.counted = { ...queue };
    return wasFlooded || queue.closedWatches !== counted.closedWatches;
  }

  close(): void {
    this.isClosed = true;
    queue.closedWatches++;
    this.watcher.close();
  }
}
