// Which settings a folder's store takes from an earlier or a related one. A default must never undo a user's choice,
// such as that of not storing prompts.
import { join } from "node:path";
import type { Activity } from "../../model/activity";
import type { Config } from "../../model/config";
import { toConfigFile } from "../../model/config-values";
import type { FileSystem } from "../../model/file-system";
import { readConfigFile } from "../../store/directory/config-file";
import { migrateIfOlder } from "../../store/directory/migration";
import { STORE_FILES } from "../../store/directory/store-directory";
import { makeDirectories, replaceJsonFile } from "../../store/disk/whole-files";

/** What the user has set in a store, less the lists of paths, which are about one folder's files. */
export async function portableSettings(
  fs: FileSystem,
  store: string,
  activity: Activity,
): Promise<Partial<Config>> {
  await migrateIfOlder(fs, store, activity);
  const {
    include: _include,
    offered: _offered,
    ...rest
  } = readConfigFile(fs, join(store, STORE_FILES.config));
  return rest;
}

/** Adds those that the store does not set itself. Call it before the store is registered, while nothing uses it. */
export function inheritSettings(fs: FileSystem, store: string, settings: Partial<Config>): void {
  if (Object.keys(settings).length === 0) return;
  const file = join(store, STORE_FILES.config);
  makeDirectories(fs, store);
  replaceJsonFile(fs, file, toConfigFile({ ...settings, ...readConfigFile(fs, file) }));
}
