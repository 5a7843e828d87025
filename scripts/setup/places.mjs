import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(fileURLToPath(import.meta.url), "../../..");

export function packageFile(path) {
  return join(root, "node_modules", path);
}

/** Downloads that outlive a clone. */
export function userCache() {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "session-checkpoints");
}
