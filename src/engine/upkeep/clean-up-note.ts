// What the last clean-up found, so that its warnings cost nothing to repeat and the next one knows when it is due.
import * as z from "zod";
import { isOn } from "../../model/config";
import { warning, withoutRemedies, type CheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { CleanUp } from "../../model/storage";
import { formatBytes } from "../../model/wording";
import { readConfig } from "../../store/directory/config-file";
import { isSettled } from "../lookup/folder-state";
import type { Store } from "../../store/store";
import { countShape, parseStored, timeShape } from "../../store/encoding/stored-json";
import { readDisposable, writeDisposable } from "../../store/disk/whole-files";

/** From this share of its budget, a store is nearly full. */
export const FULL_SHARE = 0.9;
const USUAL_WAIT_MS = 6 * 3_600_000;
const WAIT_WHEN_FULL_MS = 5 * 60_000;

const limitsShape = z.object({ amounts: z.array(z.number()), overrides: z.string() });
export type Limits = z.output<typeof limitsShape>;

const noteShape = z.object({
  triedAt: z.number().optional(),
  /** The size with only what is never removed, if it was measured. */
  leastBytes: z.number(),
  packBytes: z.number().optional(),
  /** The ledger's count, as of the last compaction. */
  removals: countShape,
  last: z
    .object({
      at: timeShape,
      removed: countShape,
      versions: countShape.default(0),
      transcripts: countShape.default(0),
      freedBytes: countShape,
    })
    .nullable(),
  failure: z.string().nullable(),
  /** The limits that the background may apply, and whether lower ones wait for the user. */
  accepted: limitsShape.optional(),
  isWaiting: z.boolean().optional(),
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
  const last = done && { last: { ...done, at: new Date().toISOString() } };
  amend(store, { ...rest, ...last, ...tried(store), failure: null });
}

export function noteCleanUpFailure(store: Store, error: CheckpointError): void {
  amend(store, { ...tried(store), failure: withoutRemedies(error) });
}

export function noteLimits(store: Store, limits: Limits | "waiting"): void {
  amend(store, limits === "waiting" ? { isWaiting: true } : { accepted: limits, isWaiting: false });
}

function tried(store: Store): Partial<Note> {
  return { triedAt: Date.now(), packBytes: packBytesOf(store) };
}

/** If another process has the lock, nothing is noted, and the clean-up stays due. */
function amend(store: Store, facts: Partial<Note>): void {
  store.amendNotes("note the clean-up", () => {
    const old = readCleanUpNote(store) ?? { leastBytes: 0, removals: 0, last: null, failure: null };
    const note: Note = { ...old, ...facts };
    writeDisposable(store.fs, store.pathOf("cleanUp"), Buffer.from(JSON.stringify(note)));
  });
}

/** It reads two small files. A new store counts as just cleaned. */
export function isCleanUpDue(store: Store): boolean {
  const config = readConfig(store);
  if (!store.exists || !isOn(config, "auto.prune") || !isSettled(store)) return false;
  const note = readCleanUpNote(store);
  const waited = Math.abs(
    Date.now() - (note?.triedAt ?? store.fs.lstat(store.pathOf("manifest"))?.mtimeMs ?? 0),
  );
  const budget = config["retention.maxSize"] || Infinity;
  const packBytes = packBytesOf(store);
  const hasFilled = packBytes > budget * FULL_SHARE && packBytes - (note?.packBytes ?? 0) > budget / 20;
  return waited > (hasFilled ? WAIT_WHEN_FULL_MS : USUAL_WAIT_MS);
}

/** Whether the store would still not count as nearly full. */
export function hasRoomFor(store: Store, bytes: number): boolean {
  return packBytesOf(store) + bytes <= (readConfig(store)["retention.maxSize"] || Infinity) * FULL_SHARE;
}

export function budgetWarnings(store: Store, leastBytes: number): Warning[] {
  const budget = readConfig(store)["retention.maxSize"] || Infinity;
  if (leastBytes < budget * FULL_SHARE) return [];
  const cause = `History that is never removed by itself takes ${formatBytes(leastBytes)}, and the budget is ${formatBytes(budget)}. Saving goes on.`;
  const advice = advise`Delete large checkpoints that you saved or pinned, or raise the budget with ${{ kind: "changeSetting", key: "retention.maxSize", value: "SIZE" }}. ${{ kind: "showStorage" }} shows what uses most.`;
  return [warning("OVER_BUDGET", cause, advice)];
}

export function cleanUpWarnings(store: Store): Warning[] {
  const note = readCleanUpNote(store);
  const failed: Warning[] = note?.failure
    ? [
        warning(
          "CLEAN_UP_FAILED",
          `The last clean-up failed. ${note.failure}`,
          advise`Once that is put right, run ${{ kind: "prune" }}.`,
        ),
      ]
    : [];
  return [...limitWarnings(store), ...budgetWarnings(store, note?.leastBytes ?? 0), ...failed];
}

function limitWarnings(store: Store): Warning[] {
  if (!readCleanUpNote(store)?.isWaiting) return [];
  const cause = "A retention limit was lowered. Nothing is removed until you have seen what would go.";
  const advice = advise`See it with ${{ kind: "previewPrune" }}, then prune or raise the limit again.`;
  return [warning("LIMIT_LOWERED", cause, advice)];
}

function packBytesOf({ history }: Store): number {
  return Object.values(history.packs).reduce((sum, length) => sum + length, 0);
}
