// Damage to a checkpoint stays visible until a verify finds it gone, though new saves are whole again.
import * as z from "zod";
import { hasCode, warning } from "../../model/errors";
import { unlinkIfPresent } from "../../model/file-system";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import { plural } from "../../model/wording";
import type { Store } from "../../store/store";
import { parseStored, pathsShape } from "../../store/encoding/stored-json";
import { readDisposable, writeDisposable } from "../../store/disk/whole-files";

export function knownDamage(store: Store): string[] {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("damaged")) : undefined;
  return (bytes && parseStored(bytes, pathsShape)) ?? [];
}

/** The caller holds the lock. */
export function noteDamage(store: Store, ids: readonly string[]): void {
  if (ids.length === 0) unlinkIfPresent(store.fs, store.pathOf("damaged"));
  else writeDisposable(store.fs, store.pathOf("damaged"), Buffer.from(JSON.stringify(ids)));
}

export function noteDamageOf(store: Store, id: string): void {
  store.amendNotes("note the damaged checkpoint", () => {
    const known = knownDamage(store);
    if (!known.includes(id)) noteDamage(store, [...known, id]);
  });
}

/** Runs a read of one checkpoint's objects, and notes the checkpoint if one of them is lost. */
export function readingFrom<T>(store: Store, id: string | undefined, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (id && hasCode(error, "STORE_DAMAGED") && error.data?.hash) noteDamageOf(store, id);
    throw error;
  }
}

/** For a checkpoint that was deleted. */
export function forgetDamageOf(store: Store, ids: readonly string[]): void {
  if (!store.fs.lstat(store.pathOf("damaged"))) return;
  store.amendNotes("update the list of damaged checkpoints", () => {
    const known = knownDamage(store);
    const left = known.filter((each) => !ids.includes(each));
    if (left.length < known.length) noteDamage(store, left);
  });
}

const examinationShape = z.object({
  /** The damaged stretches of the packs. */
  spots: z.array(z.string()),
  /** All that the history needs could be read. */
  isWhole: z.boolean(),
  /** Something other than a checkpoint's objects is lost, and only a repair may give up on it. */
  needsRepair: z.boolean(),
  /** No one was there to see the result. */
  isFromScrub: z.boolean(),
});
type Examination = z.output<typeof examinationShape>;

/** What the last reading of the whole store found, if any has found damage. */
export function readExamination(store: Store): Examination | undefined {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("examined")) : undefined;
  return bytes && parseStored(bytes, examinationShape);
}

export function hasNotesOfDamage(store: Store): boolean {
  return store.damage.isUnexamined || knownDamage(store).length > 0 || readExamination(store) !== undefined;
}

/** The caller holds the lock. */
export function noteExamination(store: Store, found: Examination): void {
  if (!found.isWhole || found.spots.length > 0 || readExamination(store))
    writeDisposable(store.fs, store.pathOf("examined"), Buffer.from(JSON.stringify(found)));
  unlinkIfPresent(store.fs, store.pathOf("unexamined"));
}

export function damageWarnings(store: Store): Warning[] {
  const causes: string[] = [];
  const damagedCount = knownDamage(store).length;
  if (damagedCount > 0) causes.push(`Damage was found in ${plural(damagedCount, "checkpoint")}.`);
  else if (store.damage.isUnexplained)
    causes.push("Some stored content is damaged. New saves do not build on it.");
  if (store.lostRecords > 0)
    causes.push(
      `The journal has lost ${plural(store.lostRecords, "record")} to damage, and with that any earlier undo or redo.`,
    );
  const examination = readExamination(store);
  if (causes.length === 0 && examination?.needsRepair)
    causes.push("Some of the history's records cannot be read.");
  const isLeftByScrub = examination?.isFromScrub && (damagedCount > 0 || examination.needsRepair);
  const what = damagedCount > 0 ? plural(damagedCount, "checkpoint") : "the history's records";
  const news = `A background check found damage in ${what}, and could not mend it from the folder.`;
  const advice = advise`Run ${{ kind: "repair" }}, which heals what it can and names what is left.`;
  return causes.map((cause) => ({
    ...warning("STORE_DAMAGED", cause, advice),
    ...(isLeftByScrub && { news }),
  }));
}
