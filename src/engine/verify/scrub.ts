// Reads the store back in the background, a slice at a time, so that damage is mended while the folder has the bytes.
import type { Activity } from "../../model/activity";
import { hasCode, toCheckpointError, withoutRemedies } from "../../model/errors";
import type { Scrubbed, SpotCheck } from "../../model/health";
import type { ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { updateSearchIndex } from "../view/search/indexing";
import { inspect, readingFromDisk, type Inspection } from "./inspect";
import { readExamination } from "../lookup/known-damage";
import { deriveAgain, storeFolderAgain } from "./mend";
import { readRecordedHistory } from "./recorded-history";
import { isExaminationOwed, isScrubDue, noteScrub, readScrubNote } from "./scrub-note";
import { ROUND_START, checkSlice } from "./scrub-slice";
import { remember } from "./verify";

const SLICE_BYTES = 128 * 1024 * 1024;

export async function scrub(
  engine: Engine,
  { ifDue, maxBytes = SLICE_BYTES }: ParsedInputOf<"scrub">,
  activity: Activity,
): Promise<Scrubbed> {
  const { store } = engine;
  if (!store.exists || (ifDue && !isScrubDue(store))) return { isRoundOver: false, damaged: null };
  const old = readScrubNote(store);
  const { touchedAt } = store.damage;
  const resumed = touchedAt === old.touchedAt ? old.next : null;
  try {
    const slice = await readingFromDisk(engine, async (reader) => {
      if (isExaminationOwed(reader)) return { next: null, foundDamage: true };
      const { next, foundDamage } = await checkSlice(reader, resumed ?? ROUND_START, maxBytes, activity);
      if (next || foundDamage) return { next, foundDamage };
      // What could not be mended last time may be in the folder now.
      const isAnyLeft = readExamination(reader)?.isWhole === false;
      return {
        next,
        foundDamage: isAnyLeft || (await readRecordedHistory(reader, activity)).lostRecords > 0,
      };
    });
    // An examination reads everything, and so ends the round.
    const found = slice.foundDamage ? await mendAndExamine(engine, activity) : undefined;
    const slices = Math.max((resumed ? old.slices : 0) + 1, (found?.result.checked.bytes ?? 0) / SLICE_BYTES);
    const finishedAt = slice.next ? old.finishedAt : Date.now();
    noteScrub(store, { next: slice.next, slices: Math.ceil(slices), finishedAt, touchedAt, failure: null });
    await updateSearchIndex(engine, activity);
    return { isRoundOver: !slice.next, damaged: found?.result.damaged ?? null };
  } catch (error) {
    const failure = withoutRemedies(toCheckpointError(error));
    const next = resumed ?? ROUND_START;
    if (!hasCode(error, "CANCELLED")) noteScrub(store, { ...old, next, touchedAt, failure });
    throw error;
  }
}

/** A round's first slice, for `doctor`. It mends nothing itself, and leaves the background's place as it is. */
export async function spotCheck(engine: Engine, _input: unknown, activity: Activity): Promise<SpotCheck> {
  const { store } = engine;
  const { next, foundDamage } = await readingFromDisk(engine, (reader) =>
    checkSlice(reader, ROUND_START, SLICE_BYTES, activity),
  );
  if (foundDamage) store.damage.markSuspect();
  const { finishedAt, failure } = readScrubNote(store);
  return {
    isDamaged: store.damage.isUnexamined,
    read: !next ? "everything" : "pack" in next ? "newest" : "part",
    scrubbedAt: finishedAt === null ? null : new Date(finishedAt).toISOString(),
    scrubFailure: failure,
  };
}

/** Unlike a repair, it asks no remote and gives up on nothing: those are for the user to ask for. */
async function mendAndExamine(engine: Engine, activity: Activity): Promise<Inspection> {
  const { store } = engine;
  // First, because the folder may change at any moment, and an inspection of a large store takes a while.
  await engine.inTurn(activity, () =>
    store.transact(activity, async ({ objects, commit }) => {
      store.damage.markSuspect();
      await storeFolderAgain(engine, objects, activity);
      if (objects.flushAndMeasure() > 0) commit([]);
    }),
  );
  let found = await inspect(engine, activity);
  const wasMendedFurther = await engine.inTurn(activity, () =>
    store.transact(activity, ({ objects, commit }) => {
      deriveAgain(objects, found);
      const hasDerived = objects.flushAndMeasure() > 0;
      const hasRenewed = objects.renewSpares(found.doubled) > 0;
      const { damagedBytes, history } = found;
      // The event says that these damaged bytes were seen to. It would also write off lost records.
      if (damagedBytes !== history.repairedBytes && history.lostRecords + store.lostRecords === 0)
        commit([{ kind: "repair", lost: [], clearsUndo: false, damagedBytes }]);
      else if (hasDerived || hasRenewed) commit([]);
      return hasDerived;
    }),
  );
  if (wasMendedFurther) found = await inspect(engine, activity);
  await remember(engine, found, activity, { isFromScrub: true });
  return found;
}
