import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Tests assert exact lists of checkpoints, so the triggers that depend on the clock are off unless asked for. */
export const withoutTimedCheckpoints = { "checkpoint.auto.burst": false, "checkpoint.auto.interval": "off" };

/** Checkpoint's settings belong to the machine, so code-server takes them only from its remote settings. */
export function ownSettings(settings: Record<string, unknown>) {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => key.startsWith("checkpoint.")));
}

/** A running code-server notices edits to its remote settings, but not to its user settings. `undefined` removes one. */
export function changeRemoteSettings(profile: string, changes: Record<string, unknown>) {
  const file = join(profile, "data/Machine/settings.json");
  const old = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify({ ...old, ...changes }));
}
