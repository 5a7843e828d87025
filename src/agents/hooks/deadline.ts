import { CheckpointError } from "../../model/errors";
import { HOOK_TIMEOUT_SECONDS, SESSION_END_TIMEOUT_SECONDS } from "./subscriptions";

/** The shares of the agent's time-out for the work, and then for reporting a failure. */
const WORK_SHARE = 0.4;
const REPORT_SHARE = 0.25;

export function outOfTime(cause: string): CheckpointError {
  const message = "The hook ran out of time, and let the agent go on without a checkpoint.";
  return new CheckpointError("CANCELLED", message, cause);
}

/** Counts from the start of the process, as the agent does. */
export class Deadline {
  private readonly controller = new AbortController();
  private timers: NodeJS.Timeout[] = [];
  readonly signal = this.controller.signal;

  constructor(
    private readonly environment: NodeJS.ProcessEnv,
    /** Called when even the time for reporting has run out. */
    private readonly giveUp: () => void,
  ) {
    this.fitInto(HOOK_TIMEOUT_SECONDS);
  }

  shortenForSessionEnd(): void {
    if (this.chosenSeconds === undefined) this.fitInto(SESSION_END_TIMEOUT_SECONDS);
  }

  expire(): void {
    this.controller.abort();
  }

  /** For when the hook has its reply. */
  cancel(): void {
    this.timers.forEach(clearTimeout);
  }

  /** Rejects at the deadline, whether or not the work heeds the signal. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const stop = (): void => reject(outOfTime("A long save or restore may have been running."));
      if (this.signal.aborted) stop();
      this.signal.addEventListener("abort", stop);
      work.then(resolve, reject).finally(() => this.signal.removeEventListener("abort", stop));
    });
  }

  /** The user's own limit, which takes the place of every other. */
  get chosenSeconds(): number | undefined {
    const chosen = Number(this.environment.CHECKPOINT_HOOK_SECONDS);
    return chosen > 0 ? Math.min(chosen, 3600) : undefined;
  }

  private fitInto(timeoutSeconds: number): void {
    const workSeconds = this.chosenSeconds ?? timeoutSeconds * WORK_SHARE;
    const after = (seconds: number, act: () => void): NodeJS.Timeout =>
      setTimeout(act, Math.max(0, seconds * 1000 - performance.now()));
    this.cancel();
    this.timers = [
      after(workSeconds, () => this.expire()),
      after(workSeconds + timeoutSeconds * REPORT_SHARE, this.giveUp),
    ];
  }
}
