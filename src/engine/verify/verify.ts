import type { Activity } from "../../model/activity";
import type { Verification } from "../../model/health";
import type { ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { inspect, type Inspection } from "./inspect";
import { knownDamage, noteDamage } from "./known-damage";
import { repair } from "./repair";

/** The long reads take no lock, so saves go on meanwhile. */
export async function verify(
  engine: Engine,
  input: ParsedInputOf<"verify">,
  activity: Activity,
): Promise<Verification> {
  const found = await inspect(engine, activity);
  if (!engine.store.exists) return found.result;
  if (!input.repair) return remembered(engine, found.result);
  const repairs = await engine.inTurn(activity, () => repair(engine, found, activity));
  const after = found.result.ok ? found : await inspect(engine, activity);
  if (after.result.ok && engine.store.isSuspect) await trustAgain(engine, after, activity);
  const isWhole = (id: string): boolean =>
    after.history.checkpoints.has(id) && !after.result.damaged.includes(id);
  return remembered(engine, { ...after.result, healed: found.result.damaged.filter(isWhole), repairs });
}

function remembered({ store }: Engine, result: Verification): Verification {
  if (result.damaged.length > 0 || knownDamage(store).length > 0) {
    store.whenFree("note the damaged checkpoints", () => noteDamage(store, result.damaged));
  }
  return result;
}

/** A save takes only the most recent tree on trust, so damage is no longer news once that was read back whole. */
function trustAgain({ store }: Engine, { history }: Inspection, activity: Activity): Promise<void> {
  return store.withLock(activity, () => {
    const wasRead = [...history.checkpoints.values()].some(
      ({ id, tree }) => tree === store.ledger.recentTree && !history.deleted.has(id),
    );
    if (wasRead) store.clearSuspicion();
  });
}
