import { CheckpointError } from "./errors";
import type { SearchHit } from "./search";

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
    | "searching"
    | "sending"
    | "receiving";
  done: number;
  /** Absent while it is not known. */
  total?: number;
  /** What a search has found since its last report. Its result has these again, and any that came after them. */
  hits?: SearchHit[];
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
  private nextPause: number;

  constructor(
    readonly options: CallOptions = {},
    private readonly sliceMs: number = SLICE_MS,
  ) {
    this.nextPause = performance.now() + sliceMs;
  }

  get signal(): AbortSignal | undefined {
    return this.options.signal;
  }

  isDue(): boolean {
    return performance.now() >= this.nextPause;
  }

  async pause(progress?: Progress, waitMs = 0): Promise<void> {
    if (progress) this.options.onProgress?.(progress);
    await new Promise((resume) => (waitMs > 0 ? setTimeout(resume, waitMs) : setImmediate(resume)));
    this.nextPause = performance.now() + this.sliceMs;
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
