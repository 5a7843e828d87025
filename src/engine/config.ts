import type { Activity } from "../model/activity";
import { DEFAULT_CONFIG, type Config } from "../model/config";
import { parseSetting } from "../model/config-values";
import type { ParsedInputOf } from "../model/operations";
import { readConfig, readConfigOverrides, writeConfigOverrides } from "../store/config-file";
import type { Engine } from "./engine";
import { reviewLimits } from "./upkeep/lowered-limits";

export function getConfig({ store }: Engine): Config {
  return readConfig(store);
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

/** A key that `change` sets to `undefined` goes back to its default. */
export function updateConfig(
  { store }: Engine,
  activity: Activity,
  change: (config: Config) => Partial<Config>,
): Promise<Config> {
  return store.withLock(activity, () => {
    const old = readConfigOverrides(store);
    const entries = Object.entries({ ...old, ...change({ ...DEFAULT_CONFIG, ...old }) });
    const overrides: Partial<Config> = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    writeConfigOverrides(store, overrides);
    return { ...DEFAULT_CONFIG, ...overrides };
  });
}
