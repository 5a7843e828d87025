// What the last clean-up found, so that its warnings cost nothing to repeat and the next one knows when it is due.
import * as z from "zod";
import { isOn } from "../../model/config";
import type { CheckpointError } from "../../model/errors";
import type { Warning } from "../../model/results";
import type { CleanUp } from "../../model/storage";
import { formatBytes } from "../../model/wording";
import { readConfig } from "../../store/config-file";
import { isFolderInFlux } from "../../store/journal/ledger";
import type { Store } from "../../store/store";
import { countShape, parseStored, timeShape } from "../../store/stored-json";
import { readDisposable, writeDisposable } from "../../store/whole-files";

/** From this share of its budget, a store is nearly full. */
export const FULL_SHARE = 0.9;
const USUAL_WAIT_MS = 6 * 3_600_000;
const WAIT_WHEN_FULL_MS = 5 * 60_000;

const noteShape = z.object({
  triedAt: z.number(),
  /** The size with only what is never removed, if it was measured. */
  leastBytes: z.number(),
  packBytes: z.number(),
  /** The ledger's count, as of the last compaction. */
  removals: countShape,
  last: z.object({ at: timeShape, removed: countShape, freedBytes: countShape }).nullable(),
  failure: z.string().nullable(),
});
type Note = z.output<typeof noteShape>;

export function readCleanUpNote(store: Store): Note | undefined {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("cleanUp")) : undefined;
  return bytes && parseStored(bytes, noteShape);
}

export function noteCleanUp(
  store: Store,
  facts: { leastBytes: number; removals?: number; done?: Omit<CleanUp, "at"> },
): void {
  const { done, ...rest } = facts;
  amend(store, { ...rest, failure: null, ...(done && { last: { ...done, at: new Date().toISOString() } }) });
}

export function noteCleanUpFailure(store: Store, { message, hint }: CheckpointError): void {
  amend(store, { failure: `${message} ${hint}` });
}

function amend(store: Store, facts: Partial<Note>): void {
  store.attempt("note the clean-up", () => {
    const old = readCleanUpNote(store) ?? { leastBytes: 0, removals: 0, last: null, failure: null };
    const note: Note = { ...old, ...facts, triedAt: Date.now(), packBytes: packBytesOf(store) };
    writeDisposable(store.fs, store.pathOf("cleanUp"), Buffer.from(JSON.stringify(note)));
  });
}

/** It reads two small files. A new store counts as just cleaned. */
export function isCleanUpDue(store: Store): boolean {
  const config = readConfig(store);
  if (!store.exists || !isOn(config, "auto.prune") || isFolderInFlux(store.ledger)) return false;
  const note = readCleanUpNote(store);
  const waited = Math.abs(
    Date.now() - (note?.triedAt ?? store.fs.lstat(store.pathOf("manifest"))?.mtimeMs ?? 0),
  );
  const budget = config["retention.maxSize"] || Infinity;
  const packBytes = packBytesOf(store);
  const hasFilled = packBytes > budget * FULL_SHARE && packBytes - (note?.packBytes ?? 0) > budget / 20;
  return waited > (hasFilled ? WAIT_WHEN_FULL_MS : USUAL_WAIT_MS);
}

export function budgetWarnings(store: Store, leastBytes: number): Warning[] {
  const budget = readConfig(store)["retention.maxSize"] || Infinity;
  if (leastBytes < budget * FULL_SHARE) return [];
  const cause = `History that is never removed by itself takes ${formatBytes(leastBytes)}, and the budget is ${formatBytes(budget)}. Saving goes on.`;
  const remedy =
    "Delete large checkpoints that you saved or pinned, or raise `retention.maxSize`. `checkpoint stats` shows what uses most.";
  return [{ code: "OVER_BUDGET", message: `${cause} ${remedy}`, cause }];
}

export function cleanUpWarnings(store: Store): Warning[] {
  const note = readCleanUpNote(store);
  const failed: Warning[] = note?.failure
    ? [{ code: "CLEAN_UP_FAILED", message: `The last clean-up failed. ${note.failure}` }]
    : [];
  return [...budgetWarnings(store, note?.leastBytes ?? 0), ...failed];
}

function packBytesOf({ ledger }: Store): number {
  return Object.values(ledger.packs).reduce((sum, length) => sum + length, 0);
}
