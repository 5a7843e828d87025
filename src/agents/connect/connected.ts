// Whether an agent is connected. A hook asks this, so it loads no schema library.
import { join } from "node:path";
import type { AgentName } from "../../model/agents";
import { CheckpointError, messageOf } from "../../model/errors";
import { checkpointHome } from "../../service/stores/places";
import { identityOfProject, projectScope, type ProjectScope } from "../../service/stores/project-scope";
import { readText } from "./files";
import type { Site } from "./sites";
import type { ConnectPlace } from "./types";

interface Covering {
  agent: string;
  key: string;
  folder: string;
  identity?: string;
  sites?: Site[];
}

/** Reads connections.json. `understand` gives `undefined` for JSON of the wrong shape. */
export function readConnections<T>(
  environment: NodeJS.ProcessEnv,
  understand: (json: unknown) => T | undefined,
): { path: string; text: string | null; record: T } {
  const path = join(checkpointHome(environment), "connections.json");
  try {
    const text = readText(path);
    const record = understand(text === null ? { connections: [], files: {} } : JSON.parse(text));
    if (record === undefined) throw new Error("it has the wrong shape");
    return { path, text, record };
  } catch (error) {
    throw new CheckpointError(
      "IO_ERROR",
      `The record of connected agents, ${path}, cannot be read (${messageOf(error)}).`,
      "Delete it, then connect each agent again.",
    );
  }
}

/** The path counts as well as the key, so that `git init`, or deleting the folder, loses no connection. */
export function covers({ key, folder, identity }: Covering, scope: ProjectScope): boolean {
  if (key === scope.key || key === scope.root || folder === scope.folder) return true;
  return identity !== undefined && identity === identityOfProject(scope);
}

export function isConnected(place: ConnectPlace, agent: AgentName): boolean {
  return connectionsTo(place, agent).length > 0;
}

/** Where `connect` last put the agent's hooks for this folder. */
export function hookSiteOf(place: ConnectPlace, agent: AgentName): Site | undefined {
  return connectionsTo(place, agent)
    .flatMap(({ sites = [] }) => sites)
    .findLast(({ holds }) => holds === "hooks");
}

function connectionsTo({ folder, environment }: ConnectPlace, agent: AgentName): Covering[] {
  const { record } = readConnections(environment, (json) => {
    const { connections } = Object(json) as { connections?: unknown };
    return Array.isArray(connections) ? connections.map((each) => Object(each) as Covering) : undefined;
  });
  const own = record.filter((connection) => connection.agent === agent);
  const scope = own.length > 0 ? projectScope(folder, environment) : undefined;
  return scope ? own.filter((connection) => covers(connection, scope)) : [];
}
