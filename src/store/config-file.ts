import { DEFAULT_CONFIG, type Config } from "../model/config";
import { storedConfigSchema } from "../model/config-values";
import { CheckpointError, hasCode, messageOf } from "../model/errors";
import { readFileIfPresent } from "../model/file-system";
import { parseOrExplain } from "../model/parse-input";
import type { Store } from "./store";
import { replaceJsonFile } from "./whole-files";

/** Only what the user has set. Keys of a later version are kept as they are. */
export function readConfigOverrides(store: Store): Partial<Config> {
  const path = store.pathOf("config");
  const bytes = store.exists ? readFileIfPresent(store.fs, path) : undefined;
  if (!bytes) return {};
  try {
    return parseOrExplain(storedConfigSchema, JSON.parse(bytes.toString().replace(/^\ufeff/, "")), "setting");
  } catch (error) {
    if (!(error instanceof SyntaxError) && !hasCode(error, "INVALID_INPUT")) throw error;
    throw new CheckpointError(
      "STORE_DAMAGED",
      `The settings in ${path} cannot be read: ${messageOf(error)}`,
      "Correct that file, or delete it to go back to the defaults.",
    );
  }
}

export function readConfig(store: Store): Config {
  return { ...DEFAULT_CONFIG, ...readConfigOverrides(store) };
}

/** The caller holds the lock. */
export function writeConfigOverrides(store: Store, overrides: Partial<Config>): void {
  replaceJsonFile(store.fs, store.pathOf("config"), overrides);
}
