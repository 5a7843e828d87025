// Virus scanners and indexers on Windows hold a file open for a moment, and renames fail until they let go.
import { systemCode } from "./errors";

const WAITS_MS = [10, 30, 100, 300, 600];

/** Tries `attempt`, and while Windows refuses it, yields how long to wait before the next try. */
export function* waitsUntilAllowed(platform: NodeJS.Platform, attempt: () => void): Generator<number> {
  for (const waitMs of platform === "win32" ? WAITS_MS : []) {
    try {
      return attempt();
    } catch (error) {
      if (!["EPERM", "EACCES", "EBUSY"].includes(systemCode(error) ?? "")) throw error;
    }
    yield waitMs;
  }
  attempt();
}

/** For code that cannot step aside. The engine has a thread of its own, so only the engine waits. */
export function blockUntilAllowed(platform: NodeJS.Platform, attempt: () => void): void {
  for (const waitMs of waitsUntilAllowed(platform, attempt))
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
}
