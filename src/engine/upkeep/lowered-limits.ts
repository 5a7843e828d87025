// A limit that was lowered may be a slip. The background leaves it to a prune that the user asks for.
import type { Activity } from "../../model/activity";
import { DEFAULT_CONFIG, type Config } from "../../model/config";
import { parseSetting } from "../../model/config-values";
import type { ParsedInputOf } from "../../model/operations";
import { readConfig } from "../../store/directory/config-file";
import type { Store } from "../../store/store";
import type { Engine } from "../engine";
import { updateConfig } from "../record/config";
import { noteLimits, readCleanUpNote, type Limits } from "./clean-up-note";
import { isNearALimit } from "./prune-plan";

export function limitsOf(config: Config): Limits {
  return {
    amounts: [config["retention.maxAge"], config["retention.maxPerThread"], config["retention.maxSize"]],
    overrides: JSON.stringify(config["retention.overrides"]),
  };
}

/** Than the limits that were last accepted. Any other overrides may be lower ones. */
export function isLower(store: Store, { amounts, overrides }: Limits): boolean {
  const old = readCleanUpNote(store)?.accepted ?? limitsOf(DEFAULT_CONFIG);
  const isLess = (amount: number, index: number): boolean =>
    (amount || Infinity) < (old.amounts[index] || Infinity);
  return amounts.some(isLess) || overrides !== old.overrides;
}

export async function setConfig(
  engine: Engine,
  input: ParsedInputOf<"setConfig">,
  activity: Activity,
): Promise<Config> {
  const setting = parseSetting(input);
  const config = await updateConfig(engine, activity, () => setting);
  if (input.key.startsWith("retention.")) await reviewLimits(engine, activity);
  return config;
}

/** After a limit was set. One that would remove nothing needs no second look. */
async function reviewLimits(engine: Engine, activity: Activity): Promise<void> {
  const { store } = engine;
  const limits = limitsOf(readConfig(store));
  const mustWait = isLower(store, limits) && (await isNearALimit(engine, activity));
  await store.withLock(activity, () => noteLimits(store, mustWait ? "waiting" : limits));
}
