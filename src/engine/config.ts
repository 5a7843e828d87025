import type { Activity } from "../model/activity";
import { DEFAULT_CONFIG, type Config } from "../model/config";
import { configKey, parseConfigValue } from "../model/config-values";
import type { ParsedInputOf } from "../model/operations";
import { readConfig, readConfigOverrides, writeConfigOverrides } from "../store/config-file";
import type { Engine } from "./engine";

export function getConfig({ store }: Engine): Config {
  return readConfig(store);
}

export function setConfig(
  { store }: Engine,
  input: ParsedInputOf<"setConfig">,
  activity: Activity,
): Promise<Config> {
  const key = configKey(input.key);
  const value = input.value === null ? undefined : parseConfigValue(key, input.value);
  return store.withLock(activity, () => {
    const others = Object.entries(readConfigOverrides(store)).filter(([name]) => name !== key);
    const overrides: Partial<Config> = Object.fromEntries(
      value === undefined ? others : [...others, [key, value]],
    );
    writeConfigOverrides(store, overrides);
    return { ...DEFAULT_CONFIG, ...overrides };
  });
}
