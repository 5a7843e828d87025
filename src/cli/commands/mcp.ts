import { version } from "../../../package.json";
import type { CommandDefinition } from "../command";
import { warningLine } from "../text/session";

export const mcp: CommandDefinition<[]> = {
  name: "mcp",
  summary: "serve Checkpoint's tools to an agent, over MCP on standard input and output",
  details:
    "An agent starts this itself; `checkpoint connect AGENT` sets that up.\n`checkpoint config agents.writeTools off` leaves only the tools that read.",
  async run(invocation) {
    const { options, signal, stderr } = invocation;
    // Loaded only now, so that other commands and hooks do not wait for the SDK.
    const { serveMcp } = await import("../../agents/mcp/server");
    await serveMcp({
      version,
      folder: options.C === undefined ? undefined : invocation.folder,
      environment: process.env,
      signal,
      // If standard error cannot be written there is nowhere to say so, and the agent still needs its tools.
      onNotice: (notice) => void stderr.writeLines([warningLine(notice)]).catch(() => undefined),
    });
    return { json: undefined, text: [] };
  },
};
