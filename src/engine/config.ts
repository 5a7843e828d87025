import type { Activity } from "../model/activity";
import { DEFAULT_CONFIG, type Config } from "../model/config";
import { parseSetting } from "../model/config-values";
import type { ParsedInputOf } from "../model/operations";
import { readConfig, readConfigOverrides, writeConfigOverrides } from "../store/config-file";
import type { Engine } from "./engine";

export function getConfig({ store }: Engine): Config {
  return readConfig(store);
}

export function setConfig(
  engine: Engine,
  input: ParsedInputOf<"setConfig">,
  activity: Activity,
): Promise<Config> {
  const setting = parseSetting(input);
  return updateConfig(engine, activity, () => setting);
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
