import { explain, hasCode, toCheckpointError } from "../../model/errors";
import { advise, type Advice } from "../../model/remedy";

const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 5 * 60_000;

/** Keeps work that fails from being retried in a hot loop, or from filling the log. */
export class Setbacks {
  private failures = 0;
  private retryAt = 0;
  private readonly told = new Set<string>();

  constructor(
    private readonly what: string,
    private readonly onNotice: (notice: Advice) => void,
  ) {}

  get mustWait(): boolean {
    return performance.now() < this.retryAt;
  }

  get isFailing(): boolean {
    return this.failures > 0;
  }

  retryNow(): void {
    this.failures = this.retryAt = 0;
  }

  succeeded(): void {
    this.retryNow();
    this.told.clear();
  }

  failed(thrown: unknown): void {
    if (hasCode(thrown, "CANCELLED")) return;
    this.retryAt = performance.now() + Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** this.failures++);
    // By code, because a message may name another temporary file each time.
    const error = toCheckpointError(thrown);
    if (!this.told.has(error.code)) this.onNotice(advise`${this.what}. ${explain(error)}`);
    this.told.add(error.code);
  }
}
