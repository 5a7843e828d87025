import { CheckpointError } from "./errors";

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

  constructor(private readonly options: CallOptions = {}) {}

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

  /** Waits for other work in this process, unless cancelled first. */
  async waitFor(other: Promise<void>): Promise<void> {
    const { signal, onProgress } = this.options;
    this.throwIfCancelled();
    onProgress?.({ stage: "waiting", done: 0 });
    await new Promise<void>((resume) => {
      const done = (): void => {
        signal?.removeEventListener("abort", done);
        resume();
      };
      signal?.addEventListener("abort", done);
      void other.then(done);
    });
    this.throwIfCancelled();
  }

  throwIfCancelled(): void {
    if (this.options.signal?.aborted) {
      throw new CheckpointError("CANCELLED", "Cancelled.", "Nothing was changed.");
    }
  }

  /** For work that must finish once it has begun. It still reports progress. */
  uncancellable(): Activity {
    return new Activity({ onProgress: this.options.onProgress });
  }
}
