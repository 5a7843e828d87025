import type { Activity } from "../../model/activity";
import type { Verification } from "../../model/health";
import type { ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { inspect } from "./inspect";
import { repair } from "./repair";

/** The long reads take no lock, so saves go on meanwhile. */
export async function verify(
  engine: Engine,
  input: ParsedInputOf<"verify">,
  activity: Activity,
): Promise<Verification> {
  const found = await inspect(engine, activity);
  if (!input.repair || !engine.store.exists) return found.result;
  const repairs = await engine.inTurn(activity, () => repair(engine, found, activity));
  if (found.result.ok) return { ...found.result, repairs };
  const after = await inspect(engine, activity);
  const isWhole = (id: string): boolean =>
    after.history.checkpoints.has(id) && !after.result.damaged.includes(id);
  return { ...after.result, healed: found.result.damaged.filter(isWhole), repairs };
}
