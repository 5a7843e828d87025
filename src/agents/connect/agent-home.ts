import { join, resolve } from "node:path";
import type { AgentName } from "../../model/agents";
import { userHome } from "../../service/stores/places";

/** The directory of an agent's settings and state, for all projects. */
export function agentHome(agent: AgentName, environment: NodeJS.ProcessEnv): string {
  const home = userHome(environment);
  const moved = {
    claude: environment.CLAUDE_CONFIG_DIR,
    codex: environment.CODEX_HOME,
    gemini: environment.GEMINI_CLI_HOME && join(environment.GEMINI_CLI_HOME, ".gemini"),
    cursor: undefined,
    copilot: environment.COPILOT_HOME,
    opencode:
      environment.OPENCODE_CONFIG_DIR ||
      join(environment.XDG_CONFIG_HOME || join(home, ".config"), "opencode"),
  };
  return resolve(moved[agent] || join(home, `.${agent}`));
}
