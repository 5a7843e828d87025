import { setTimeout as pause } from "node:timers/promises";

/** The workbench tells the host of a change a moment later: repeats `check` until it passes or time is up. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<T> {
  for (const timeUp = AbortSignal.timeout(timeoutMs); !timeUp.aborted; await pause(50)) {
    const [result] = await Promise.allSettled([Promise.resolve().then(check)]);
    if (result.status === "fulfilled") return result.value;
  }
  return check();
}
