// How long saves and restores took. A line each, unlocked and unsynced: losing some costs only a statistic.
import { CheckpointError, hasCode, warning } from "../../model/errors";
import { withFile, writeAt } from "../../model/file-system";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { Timing, TimingSummary } from "../../model/storage";
import { formatDuration } from "../../model/wording";
import type { Store } from "../../store/store";
import { readCache, replaceFile } from "../../store/disk/whole-files";

const MAX_BYTES = 16 * 1024;
const SLOW_MS = 5000;

/** A refusal or a cancellation says nothing about the store, and is not counted. Nor is work that says it was none. */
export async function timed<T>(
  store: Store,
  kind: Timing["kind"],
  work: () => Promise<T>,
  wasWork: (result: T) => boolean,
): Promise<T> {
  const started = performance.now();
  const note = (ok: boolean): void => {
    const line = Buffer.from(
      `${Date.now()} ${kind} ${(performance.now() - started).toFixed(1)} ${ok ? "ok" : "failed"}\n`,
    );
    if (store.exists) store.attempt("note how long it took", () => append(store, line));
  };
  try {
    const result = await work();
    if (wasWork(result)) note(true);
    return result;
  } catch (error) {
    if (
      !(error instanceof CheckpointError) ||
      hasCode(error, "STORE_DAMAGED", "LOCKED", "DISK_FULL", "IO_ERROR", "RULES_UNREADABLE", "FOLDER_REFUSED")
    )
      note(false);
    throw error;
  }
}

function append(store: Store, line: Buffer): void {
  const { fs } = store;
  const path = store.pathOf("timings");
  const size = fs.lstat(path)?.size;
  if (size !== undefined && size < MAX_BYTES)
    return withFile(fs, path, "update", (file) => writeAt(fs, file, size, line));
  store.whenFree("trim the timings", () => {
    const newer = readCache(fs, path)?.subarray(MAX_BYTES / 2) ?? Buffer.alloc(0);
    replaceFile(fs, path, Buffer.concat([newer.subarray(newer.indexOf("\n") + 1), line]), { durable: false });
  });
}

/** Oldest first. */
export function readTimings(store: Store): Timing[] {
  const text =
    (store.exists ? readCache(store.fs, store.pathOf("timings")) : undefined)?.toString("latin1") ?? "";
  return Array.from(
    text.matchAll(/^(\d{13}) (save|restore) (\d+\.\d) (ok|failed)$/gm),
    ([, at, kind, ms, result]) => ({
      at: Number(at),
      kind: kind as Timing["kind"],
      ms: Number(ms),
      ok: result === "ok",
    }),
  );
}

export function summarizeTimings(timings: readonly Timing[]): TimingSummary {
  const times = timings.flatMap(({ ok, ms }) => (ok ? ms : [])).sort((a, b) => a - b);
  return {
    count: timings.length,
    failures: timings.length - times.length,
    medianMs: times[times.length >> 1] ?? null,
    slowestMs: times.at(-1) ?? null,
  };
}

/** From the last ten saves. */
export function timingWarnings(timings: readonly Timing[]): Warning[] {
  const { count, failures, medianMs } = summarizeTimings(
    timings.filter(({ kind }) => kind === "save").slice(-10),
  );
  const warnings: Warning[] = [];
  if (failures >= 3) {
    const cause = `${failures} of the last ${count} saves failed.`;
    warnings.push(warning("REPEATED_FAILURES", cause, advise`Run ${{ kind: "doctor" }} to find the cause.`));
  }
  if (count - failures >= 5 && medianMs !== null && medianMs > SLOW_MS) {
    const advice = advise`List large or generated folders in .checkpointignore. ${{ kind: "showStorage" }} shows what uses most.`;
    const cause = `Saves take about ${formatDuration(medianMs)}.`;
    warnings.push(warning("SLOW_SAVES", cause, advice));
  }
  return warnings;
}
