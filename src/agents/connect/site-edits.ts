// Puts Checkpoint's entries into the text of one settings file, and takes them out.
import type { AgentName } from "../../model/agents";
import { LOOKOUT_SUBSCRIPTIONS } from "../hooks/subscriptions";
import { hookCommands, isOwnServer, lookoutCommands, SERVER_NAME, serverCommand } from "./commands";
import { addHooks, removeHooks } from "./hook-entries";
import { JsonDocument, type Scaffolding } from "./json-document";
import { addPlugin, isPlugin, removePlugin } from "./plugin-file";
import type { Site } from "./sites";
import { addTomlServer, removeTomlServer, tomlServer } from "./toml-server";

export interface SiteEdit {
  agent: AgentName;
  /** CHECKPOINT_HOME. */
  home: string;
  site: Site;
  text: string;
  /** Updated in place. */
  scaffolding: Scaffolding;
}

const SERVER_FIELDS: Partial<Record<AgentName, object>> = {
  claude: { type: "stdio" },
  cursor: { type: "stdio" },
  copilot: { type: "stdio", tools: ["*"] },
};

const OPENCODE_SCHEMA = "https://opencode.ai/config.json";

const isToml = ({ path }: Site): boolean => path.endsWith(".toml");

export function addEntries({ agent, home, site, text, scaffolding }: SiteEdit): string {
  if (isPlugin(site)) return addPlugin(site.path, text, home);
  if (isToml(site)) return addTomlServer(site.path, text, serverCommand(home));
  const document = new JsonDocument(site.path, text, scaffolding);
  if (site.holds === "hooks") addHooks(document, agent, hookCommands(home, agent, site.isShared));
  else if (site.holds === "lookout")
    addHooks(document, agent, lookoutCommands(home, agent), LOOKOUT_SUBSCRIPTIONS);
  else if (document.valueAt([...site.keys, SERVER_NAME]) === undefined) {
    // opencode would add this key itself, and then a file that was made here could not go again.
    if (agent === "opencode" && text === "") document.provide(["$schema"], OPENCODE_SCHEMA);
    document.add(site.keys, serverEntry(agent, home), SERVER_NAME);
  }
  return document.text;
}

function serverEntry(agent: AgentName, home: string): object {
  const { command, args } = serverCommand(home);
  return agent === "opencode"
    ? { type: "local", command: [command, ...args] }
    : { ...SERVER_FIELDS[agent], command, args };
}

export function removeEntries({ agent, home, site, text, scaffolding }: SiteEdit): string {
  if (isPlugin(site)) return removePlugin(text, home);
  if (isToml(site)) return removeTomlServer(site.path, text, serverCommand(home));
  const document = new JsonDocument(site.path, text, scaffolding);
  const server = [...site.keys, SERVER_NAME];
  if (site.holds === "hooks") removeHooks(document, hookCommands(home, agent, site.isShared));
  else if (site.holds === "lookout") removeHooks(document, lookoutCommands(home, agent));
  else if (isOwnServer(document.valueAt(server), serverCommand(home))) document.remove(server);
  if (document.wasMade(["$schema"]) && Object.keys(document.valueAt([]) ?? {}).length === 1)
    document.remove(["$schema"]);
  return document.text;
}

/** The user's own server has Checkpoint's name. */
export function hasRivalServer({ home, site, text }: SiteEdit): boolean {
  if (site.holds !== "server") return false;
  const entry = isToml(site)
    ? tomlServer(site.path, text)
    : new JsonDocument(site.path, text).valueAt([...site.keys, SERVER_NAME]);
  return entry !== undefined && !isOwnServer(entry, serverCommand(home));
}
