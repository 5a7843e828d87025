import { parse as parseJsonc, type ParseError } from "jsonc-parser";
import { DEFAULT_CONFIG, type Config } from "../../model/config";
import { fromConfigFile, toConfigFile } from "../../model/config-values";
import { CheckpointError, hasCode, withoutRemedies } from "../../model/errors";
import { readFileIfPresent, type FileSystem } from "../../model/file-system";
import { decodeText } from "../../model/decode-text";
import type { Store } from "../store";
import { replaceJsonFile } from "../disk/whole-files";

/** Only what the user has set. Keys of a later version are kept as they are. */
export function readConfigOverrides(store: Store): Partial<Config> {
  return store.exists ? readConfigFile(store.fs, store.pathOf("config")) : {};
}

export function readConfigFile(fs: FileSystem, path: string): Partial<Config> {
  const bytes = readFileIfPresent(fs, path);
  if (!bytes) return {};
  const unreadable = (why: string): CheckpointError =>
    new CheckpointError(
      "STORE_DAMAGED",
      `The settings in ${path} cannot be read. ${why}`,
      "Correct that file, or delete it to go back to the defaults.",
    );
  const { text } = decodeText(bytes);
  const errors: ParseError[] = [];
  const json: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
  if (errors[0])
    throw unreadable(`Line ${text.slice(0, errors[0].offset).split("\n").length} is not valid JSON.`);
  try {
    return fromConfigFile(json);
  } catch (error) {
    if (!hasCode(error, "INVALID_INPUT")) throw error;
    throw unreadable(withoutRemedies(error));
  }
}

export function readConfig(store: Store): Config {
  return { ...DEFAULT_CONFIG, ...readConfigOverrides(store) };
}

/** The caller holds the lock. */
export function writeConfigOverrides(store: Store, overrides: Partial<Config>): void {
  replaceJsonFile(store.fs, store.pathOf("config"), toConfigFile(overrides));
}
