import { join } from "node:path";
import { messageOf } from "../model/errors";
import { STORE_FILES } from "../store/store-directory";
import type { LocalClient } from "./local-client";

/** A few stats twice a second work on every file system, which a watcher does not. */
export const POLL_MS = 500;

/**
 * Changes whenever the history or the state of protection does, through any process. A failure is a stamp too:
 * listeners then call the engine, and get the error with its way out.
 */
export function stampOf(local: LocalClient): string {
  const { fs, registry, folder } = local;
  try {
    const store = registry.find(folder)?.store;
    if (store === undefined) return "no store";
    const { journal, config, saveFailure, hookFailure, suspect, damaged, cleanUp } = STORE_FILES;
    const stats = [journal, config, saveFailure, hookFailure, suspect, damaged, cleanUp].map((file) =>
      fs.lstat(join(store, file)),
    );
    return [store, local.isWriteRunning, ...stats.map((each) => `${each?.size} ${each?.mtimeMs}`)].join();
  } catch (error) {
    return messageOf(error);
  }
}
