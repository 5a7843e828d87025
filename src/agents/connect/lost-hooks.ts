// Whether the hooks that `connect` installed are still there. `git clean`, a stash or a restore can take them out.
// They are never put back unasked: a file in their place would stop `git stash pop`, and the user may have removed them.
import { AGENT_TITLES, type AgentName } from "../../model/agents";
import { advise, type Advice } from "../../model/remedy";
import { SUBSCRIPTIONS } from "../hooks/subscriptions";
import { hookCommand } from "./commands";
import { missingHooks } from "./hook-entries";
import type { Site } from "./sites";

/** With `outdated`, turns are saved, and only hooks that a later release added are missing. */
export function stateOfHooks(
  agent: AgentName,
  home: string,
  { isShared }: Site,
  hooks: unknown,
): "whole" | "outdated" | "lost" {
  const missing = missingHooks(hooks, hookCommand(home, agent, isShared), SUBSCRIPTIONS[agent]);
  if (missing.length === 0) return "whole";
  return missing.every(({ isOptional }) => isOptional) ? "outdated" : "lost";
}

export function describeLoss(agent: AgentName, { path }: Site): string {
  const undo =
    agent === "claude"
      ? " If a turn removed that file, undo the turn first, which brings it back with your own settings."
      : "";
  return `Checkpoint's hooks are missing from ${path}, so turns of ${AGENT_TITLES[agent]} will not be saved.${undo}`;
}

export function reconnectAdvice(agent: AgentName): Advice {
  return advise`Run ${{ kind: "connect", agent }} again, or ${{ kind: "disconnect", agent }}.`;
}
