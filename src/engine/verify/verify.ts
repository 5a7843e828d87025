import type { Activity } from "../../model/activity";
import type { Verification } from "../../model/health";
import type { ParsedInputOf } from "../../model/operations";
import { remakeEssentialFiles } from "../../store/directory/essential-files";
import type { Engine } from "../engine";
import { healFromRemotes } from "../sharing/heal";
import { inspect, type Inspection } from "./inspect";
import { hasNotesOfDamage, noteDamage, noteExamination } from "../lookup/known-damage";
import { repair } from "./repair";

/** Opens the store itself, since a repair may have to make that possible. The long reads take no lock. */
export async function verify(
  engine: Engine,
  input: ParsedInputOf<"verify">,
  activity: Activity,
): Promise<Verification> {
  const remade = input.repair ? await remakeEssentialFiles(engine.store, engine.folder, activity) : [];
  return engine.run(async () => {
    const found = await inspect(engine, activity);
    if (!engine.store.exists) return found.result;
    if (!input.repair) return remember(engine, found, activity);
    const damaged = found.result.damaged.flatMap((id) => found.history.checkpoints.get(id) ?? []);
    const fetched = await healFromRemotes(engine, damaged, input, activity);
    const repairs = [
      ...remade,
      ...fetched,
      ...(await engine.inTurn(activity, () => repair(engine, found, activity))),
    ];
    const after = found.result.problems.length === 0 ? found : await inspect(engine, activity);
    const isWhole = (id: string): boolean =>
      after.history.checkpoints.has(id) && !after.result.damaged.includes(id);
    const healed = found.result.damaged.filter(isWhole);
    return { ...(await remember(engine, after, activity)), healed, repairs };
  }, activity);
}

/** Keeps what an inspection found, for warnings, for `doctor` and for the next save. */
export async function remember(
  engine: Engine,
  found: Inspection,
  activity: Activity,
  { isFromScrub = false } = {},
): Promise<Verification> {
  const { store } = engine;
  const { result, spots, isWhole, history } = found;
  const needsRepair = history.lostRecords > 0 || found.hasDamagedWrites || found.hasDamagedHolds;
  const note = (): void => {
    noteDamage(store, result.damaged);
    noteExamination(store, { spots, isWhole, needsRepair, isFromScrub });
  };
  const hasNews = !isWhole || spots.length > 0 || result.damaged.length > 0 || hasNotesOfDamage(store);
  const tryToNote = (): boolean => store.amendNotes("note the damage that was found", note);
  if (hasNews && !tryToNote()) await store.withLock(activity, tryToNote);
  // After a verify, a pull or a save may still heal what is left. A scrub comes too often to slow the next save.
  if ((isWhole || isFromScrub) && store.damage.isSuspect) await trustAgain(engine, found, activity);
  return result;
}

/** A save takes only the most recent tree on trust, so damage is no longer news once that was read back whole. */
function trustAgain({ store }: Engine, { history, result }: Inspection, activity: Activity): Promise<void> {
  return store.withLock(activity, () => {
    const wasRead = [...history.checkpoints.values()].some(
      ({ id, tree }) =>
        tree === store.history.recentTree && !history.deleted.has(id) && !result.damaged.includes(id),
    );
    if (wasRead) store.damage.clearSuspicion();
    else store.damage.lowerSuspicion();
  });
}
