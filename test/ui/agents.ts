// What an agent does from outside the editor.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Speaker } from "../agents/hook-payloads";
import type { Scratch } from "../support/scratch";

/** Through the launcher that the extension installed. */
export function sendHooks(
  scratch: Pick<Scratch, "folder" | "env">,
  speaker: Speaker,
  ...payloads: (object | string)[]
) {
  for (const payload of payloads) {
    execFileSync(join(scratch.env.CHECKPOINT_HOME, "bin/checkpoint"), ["hook", speaker.agent], {
      cwd: scratch.folder,
      env: { ...scratch.env, ...speaker.env, CHECKPOINT_HOOK_SECONDS: "50" },
      input: typeof payload === "string" ? payload : JSON.stringify(payload),
    });
  }
}
