import { CheckpointError } from "./errors";

/** As p-limit makes one. The library's declarations must not need that package. */
interface Queue {
  <T>(work: () => Promise<T>): Promise<T>;
  readonly activeCount: number;
}

export interface Progress {
  stage:
    | "waiting"
    | "scanning"
    | "reading"
    | "verifying"
    | "writing"
    | "indexing"
    | "measuring"
    | "compacting"
    | "sending"
    | "receiving";
  done: number;
  /** Absent while it is not known. */
  total?: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

const SLICE_MS = 50;

/**
 * The engine's file calls are synchronous, so long work has to step aside now and then: that is when
 * progress is sent, cancellation is seen and other requests are answered. In a hot loop:
 * `if (activity.isDue()) await activity.pause({ stage, done })`.
 */
export class Activity {
  private nextPause = performance.now() + SLICE_MS;

  constructor(readonly options: CallOptions = {}) {}

  get signal(): AbortSignal | undefined {
    return this.options.signal;
  }

  isDue(): boolean {
    return performance.now() >= this.nextPause;
  }

  async pause(progress?: Progress, waitMs = 0): Promise<void> {
    if (progress) this.options.onProgress?.(progress);
    await new Promise((resume) => (waitMs > 0 ? setTimeout(resume, waitMs) : setImmediate(resume)));
    this.nextPause = performance.now() + SLICE_MS;
    this.throwIfCancelled();
  }

  /** Runs `work` when the queue reaches it. If cancelled before then, fails at once and never runs it. */
  async waitInQueue<T>(queue: Queue, work: () => Promise<T>): Promise<T> {
    if (queue.activeCount === 0) return queue(work);
    const { signal, onProgress } = this.options;
    this.throwIfCancelled();
    onProgress?.({ stage: "waiting", done: 0 });
    return new Promise((resolve, reject) => {
      const cancel = (): void => reject(cancelled());
      signal?.addEventListener("abort", cancel);
      queue(() => {
        signal?.removeEventListener("abort", cancel);
        this.throwIfCancelled();
        return work();
      }).then(resolve, reject);
    });
  }

  throwIfCancelled(): void {
    if (this.options.signal?.aborted) throw cancelled();
  }

  /** For work that must finish once it has begun. It still reports progress. */
  uncancellable(): Activity {
    return new Activity({ onProgress: this.options.onProgress });
  }
}

function cancelled(): CheckpointError {
  return new CheckpointError("CANCELLED", "Cancelled.", "Nothing was changed.");
}
