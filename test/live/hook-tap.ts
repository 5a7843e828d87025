// Keeps each payload that an agent sends, by putting a script in front of the launcher that `connect` installed.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launcherPath } from "../../src/agents/connect/commands";
import type { Scratch } from "../support/scratch";

const TAP = `#!/bin/sh
[ "$1" = hook ] || exec "$0.real" "$@"
tee "$0.payloads/$(date +%s%N)-$$" | "$0.real" "$@"
`;

/** Gives a function that lists the payloads so far, oldest first. */
export function tapHooks({ env }: Scratch) {
  const launcher = launcherPath(env.CHECKPOINT_HOME);
  const directory = `${launcher}.payloads`;
  mkdirSync(directory);
  renameSync(launcher, `${launcher}.real`);
  writeFileSync(launcher, TAP, { mode: 0o755 });
  return () =>
    readdirSync(directory)
      .sort()
      .map((name) => readFileSync(join(directory, name), "utf8"))
      // An agent that is exiting may start a hook and send it nothing.
      .filter(Boolean)
      .map((text) => JSON.parse(text));
}
