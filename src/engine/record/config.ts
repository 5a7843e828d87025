import type { Activity } from "../../model/activity";
import { DEFAULT_CONFIG, type Config } from "../../model/config";
import { readConfig, readConfigOverrides, writeConfigOverrides } from "../../store/directory/config-file";
import type { Engine } from "../engine";

export function getConfig({ store }: Engine): Config {
  return readConfig(store);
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
