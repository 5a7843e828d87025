// Where each agent reads hooks and MCP servers, in every work tree of a repository.
import { existsSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import * as z from "zod";
import { CLAUDE_HOOK_FILE, type AgentName } from "../../model/agents";
import { userHome } from "../../service/stores/places";
import type { ProjectScope } from "../../service/stores/project-scope";
import { agentHome } from "./agent-home";
import { SERVER_NAME } from "./commands";
import { readText } from "./files";
import { JsonDocument } from "./json-document";

export const siteSchema = z.object({
  /** A lookout is a hook in the user's settings that saves nothing, and reports that those in the folder are gone. */
  holds: z.enum(["hooks", "server", "lookout"]),
  path: z.string(),
  /** The keys that lead to the entries. */
  keys: z.array(z.string()),
  /** The agent reads it in every project. */
  isShared: z.boolean(),
});
export type Site = z.infer<typeof siteSchema>;

export function isSameSite(one: Site, other: Site): boolean {
  return (
    one.holds === other.holds && one.path === other.path && one.keys.join("\0") === other.keys.join("\0")
  );
}

export function sitesOf(agent: AgentName, { root }: ProjectScope, environment: NodeJS.ProcessEnv): Site[] {
  const base = agentHome(agent, environment);
  const shared = (hooks: string, server: string, key = "mcpServers"): Site[] => [
    { holds: "hooks", path: join(base, hooks), keys: ["hooks"], isShared: true },
    { holds: "server", path: join(base, server), keys: [key], isShared: true },
  ];

  switch (agent) {
    case "claude": {
      const state = resolve(environment.CLAUDE_CONFIG_DIR || userHome(environment), ".claude.json");
      // Claude Code looks for a work tree's personal settings in the main one, which a bare repository lacks.
      // On Windows it looks only where it was started.
      const isShared = root === null || process.platform === "win32";
      const userSettings = join(base, "settings.json");
      const settings = isShared ? userSettings : join(root, CLAUDE_HOOK_FILE);
      const lookout: Site = { holds: "lookout", path: userSettings, keys: ["hooks"], isShared: true };
      const project = isShared ? [] : ["projects", root.replaceAll(sep, "/")];
      return [
        { holds: "hooks", path: settings, keys: ["hooks"], isShared },
        { holds: "server", path: state, keys: [...project, "mcpServers"], isShared },
        ...(isShared ? [] : [lookout]),
      ];
    }
    case "codex":
      return shared("hooks.json", "config.toml", "mcp_servers");
    case "gemini":
      return shared("settings.json", "settings.json");
    case "cursor":
      return shared("hooks.json", "mcp.json");
    case "copilot":
      return shared("hooks/checkpoint.json", "mcp-config.json");
    case "opencode":
      return [
        { holds: "hooks", path: join(base, "plugins", "checkpoint.js"), keys: [], isShared: true },
        { holds: "server", path: opencodeSettings(base), keys: ["mcp"], isShared: true },
      ];
  }
}

/** opencode merges both files. A server of Checkpoint's name in one must not be overridden from the other. */
function opencodeSettings(base: string): string {
  const plain = join(base, "opencode.json");
  const present = [`${plain}c`, plain].filter((path) => existsSync(path));
  const hasServer = (path: string): boolean =>
    new JsonDocument(path, readText(path) ?? "").valueAt(["mcp", SERVER_NAME]) !== undefined;
  return (present.length > 1 ? present.find(hasServer) : undefined) ?? present[0] ?? plain;
}
