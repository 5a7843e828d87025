import { Option } from "commander";
import { runHookProcess } from "../../agents/hooks/hook-process";
import { AGENTS } from "../../model/agents";
import type { CommandDefinition } from "../command";

/** `main.ts` goes straight to the hook. This serves the help, and a line that starts with an option. */
export const hook: CommandDefinition<[agent?: string], { connectedOnly?: boolean; checkOnly?: boolean }> = {
  name: "hook",
  operands: "[AGENT]",
  usage: "AGENT",
  summary: "take in one event from a coding agent, as JSON on standard input",
  details: `Agents run this once \`checkpoint connect\` has set them up. It always exits 0.\nAGENT is one of: ${AGENTS.join(", ")}.`,
  options: [
    new Option("--connected-only", "do nothing in a folder that the agent is not connected to"),
    new Option("--check-only", "save nothing, and only tell the user if the folder's hooks are gone"),
  ],
  run: ({ options }, [named], { connectedOnly, checkOnly }) =>
    runHookProcess({
      named,
      connectedOnly,
      checkOnly,
      folder: options.C || undefined,
      loadEngine: () => import("../../service/clients/cold-engine"),
      loadRouter: async () => (await import("../../agents/hooks/router")).routeAmongWorktrees,
    }),
};
