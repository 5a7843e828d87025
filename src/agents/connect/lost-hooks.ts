// Whether the hooks that `connect` installed are still there. `git clean`, a stash or a restore can take them out.
// They are never put back unasked: a file in their place would stop `git stash pop`, and the user may have removed them.
import { AGENT_TITLES, type AgentName } from "../../model/agents";
import { advise, type Advice } from "../../model/remedy";
import { SUBSCRIPTIONS } from "../hooks/subscriptions";
import { fieldOf, hookCommands } from "./commands";
import { readText } from "./files";
import { isCurrent, missingHooks, ownHandlers } from "./hook-entries";
import { isPlugin, stateOfPlugin } from "./plugin-file";
import type { Site } from "./sites";

/** With `outdated`, turns are saved, and only what a later release added or changed is missing. */
export function stateOfHooks(
  agent: AgentName,
  home: string,
  { isShared }: Site,
  hooks: unknown,
): "whole" | "outdated" | "lost" {
  const commands = hookCommands(home, agent, isShared);
  const present = ownHandlers(hooks, commands);
  const missing = missingHooks(present, SUBSCRIPTIONS[agent]);
  if (missing.length === 0 && present.every((entry) => isCurrent(entry, commands))) return "whole";
  return missing.every(({ isOptional }) => isOptional) ? "outdated" : "lost";
}

/** For a hook process. */
export function areLost(agent: AgentName, home: string, site: Site): boolean {
  const text = readText(site.path) ?? "{}";
  if (isPlugin(site)) return stateOfPlugin(home, text) === "lost";
  try {
    return stateOfHooks(agent, home, site, fieldOf(JSON.parse(text), "hooks")) === "lost";
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // It may have comments. A hook must start fast, so it has no parser for those, and only looks for its command.
    return !text.includes(JSON.stringify(hookCommands(home, agent, site.isShared).full));
  }
}

export function describeLoss(agent: AgentName, site: Site): string {
  const undo =
    agent === "claude"
      ? " If a turn removed that file, undo the turn first, which brings it back with your own settings."
      : "";
  const subject = isPlugin(site) ? "plugin is" : "hooks are";
  return `Checkpoint's ${subject} missing from ${site.path}, so turns of ${AGENT_TITLES[agent]} will not be saved.${undo}`;
}

export function reconnectAdvice(agent: AgentName): Advice {
  return advise`Run ${{ kind: "connect", agent }} again, or ${{ kind: "disconnect", agent }}.`;
}
