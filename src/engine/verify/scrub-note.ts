// How far the scrub has got, so that any process can take its next slice, and when that is due.
import * as z from "zod";
import { readConfig } from "../../store/directory/config-file";
import { isSettled } from "../lookup/folder-state";
import type { Store } from "../../store/store";
import { countShape, parseStored } from "../../store/encoding/stored-json";
import { readDisposable, writeDisposable } from "../../store/disk/whole-files";
import { readExamination } from "../lookup/known-damage";

const HOUR_MS = 3_600_000;
const BETWEEN_STEPS_MS = 5 * 60_000;
/** A round is followed by an hour's rest for each slice that it took, up to this many. */
const MAX_REST_HOURS = 24;

const cursorShape = z.union([
  z.strictObject({ path: z.array(z.string()), piece: countShape }),
  z.strictObject({ pack: countShape, offset: countShape }),
]);
/** A piece of a file in the newest checkpoint, or the start of a block. */
export type ScrubCursor = z.output<typeof cursorShape>;

const noteShape = z.object({
  triedAt: z.number(),
  /** Null between rounds. */
  next: cursorShape.nullable(),
  /** Of the round that is under way, or else of the last. */
  slices: countShape,
  finishedAt: z.number().nullable(),
  /** The store's `touchedAt` when the round began. */
  touchedAt: z.number(),
  failure: z.string().nullable(),
});
type Note = z.output<typeof noteShape>;

const NO_NOTE: Note = { triedAt: 0, next: null, slices: 0, finishedAt: null, touchedAt: 0, failure: null };

export function readScrubNote(store: Store): Note {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("scrub")) : undefined;
  return (bytes && parseStored(bytes, noteShape)) ?? NO_NOTE;
}

export function noteScrub(store: Store, note: Omit<Note, "triedAt">): void {
  store.amendNotes("note the scrub's progress", () =>
    writeDisposable(
      store.fs,
      store.pathOf("scrub"),
      Buffer.from(JSON.stringify({ ...note, triedAt: Date.now() })),
    ),
  );
}

/** A read has met damage. While some is known to be left, reads will go on meeting it, and that is no news. */
export function isExaminationOwed(store: Store): boolean {
  return store.damage.isUnexamined && readExamination(store)?.isWhole !== false;
}

/** It reads only small files. A new store counts as just scrubbed. */
export function isScrubDue(store: Store): boolean {
  if (!store.exists || !readConfig(store)["auto.enabled"] || !isSettled(store)) return false;
  const { triedAt, next, slices, touchedAt } = readScrubNote(store);
  const since = (time: number): number => Math.abs(Date.now() - time);
  if (next || touchedAt !== store.damage.touchedAt || isExaminationOwed(store))
    return since(triedAt) > BETWEEN_STEPS_MS;
  const restingSince = triedAt || (store.fs.lstat(store.pathOf("manifest"))?.mtimeMs ?? 0);
  return since(restingSince) > HOUR_MS * Math.min(Math.max(slices, 1), MAX_REST_HOURS);
}
