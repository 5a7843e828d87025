import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { clip } from "../../model/wording";
import { checkpointHome } from "../../service/stores/places";

const MAX_LOG_BYTES = 256 * 1024;
const MAX_ENTRY = 1000;

/** One line in `hooks.log`. A full log becomes `hooks.log.1`, in place of the one before. */
export function logFailure(environment: NodeJS.ProcessEnv, agent: string, message: string): void {
  try {
    const home = checkpointHome(environment);
    const path = join(home, "hooks.log");
    mkdirSync(home, { recursive: true, mode: 0o700 });
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.1`);
    appendFileSync(path, `${new Date().toISOString()} ${agent} ${clip(message, MAX_ENTRY)}\n`, {
      mode: 0o600,
    });
  } catch {
    // Nowhere is left to say it: agents show what a hook prints on stderr, or take it for a refusal.
  }
}
