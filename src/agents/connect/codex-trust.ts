// Codex runs a hook only if the user has trusted it as it is now. It keeps that in config.toml, under the hook's
// position, as a hash of its definition. Checkpoint only reads this: trust is the user's to give.
import { createHash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { fieldOf } from "./commands";
import { targetOf } from "./files";
import type { OwnHandler } from "./hook-entries";

/** Codex gives their hooks only a few seconds. */
const BRIEF_EVENTS = ["session_end", "interrupt"];

/** `settings` is the parsed config.toml, and `file` the path of hooks.json. */
export function trustIn(
  settings: unknown,
  file: string,
  own: OwnHandler,
): "trusted" | "untrusted" | "disabled" {
  const event = own.event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  const states = fieldOf(fieldOf(settings, "hooks"), "state");
  // Codex follows the links in CODEX_HOME, and not those in HOME.
  const found = [file, join(targetOf(dirname(file)), basename(file))].map((path) =>
    fieldOf(states, [path, event, ...own.position].join(":")),
  );
  if (found.some((state) => fieldOf(state, "enabled") === false)) return "disabled";
  const hash = hashOf(event, own);
  return found.some((state) => fieldOf(state, "trusted_hash") === hash) ? "trusted" : "untrusted";
}

/** Of compact JSON with sorted keys, in which defaults are filled in and the time-out is within its limits. */
function hashOf(event: string, { matcher, handler }: OwnHandler): string {
  const [usual, most] = BRIEF_EVENTS.includes(event) ? [1, 3] : [600, Infinity];
  const definition = {
    additionalContextLimit: fieldOf(handler, "additionalContextLimit"),
    async: fieldOf(handler, "async") ?? false,
    command: fieldOf(handler, "command"),
    statusMessage: fieldOf(handler, "statusMessage"),
    timeout: Math.max(1, Math.min(Number(fieldOf(handler, "timeout") ?? usual), most)),
    type: "command",
  };
  const text = JSON.stringify({ event_name: event, hooks: [definition], matcher });
  return `sha256:${createHash("sha256").update(text).digest("hex")}`;
}
