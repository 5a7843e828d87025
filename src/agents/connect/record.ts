// CHECKPOINT_HOME/connections.json: which folders are connected, and what connecting had to make.
import * as z from "zod";
import { AGENTS, type AgentName } from "../../model/agents";
import { hasCode } from "../../model/errors";
import { projectScope } from "../../service/stores/project-scope";
import { covers, readConnections } from "./connected";
import { siteSchema, type Site } from "./sites";
import { filesThatCanSkip } from "./skipped-hooks";
import type { ConnectPlace } from "./types";

// Loose, so that what a later release adds is carried along.
const connectionSchema = z.looseObject({
  agent: z.string(),
  key: z.string(),
  folder: z.string(),
  sites: z.array(siteSchema),
  /** Not among `sites`, since the first release cannot read a record that has one there. */
  lookouts: z.array(siteSchema).optional(),
  identity: z.string().optional(),
});
const footprintSchema = z.looseObject({
  isMade: z.boolean(),
  directories: z.array(z.string()),
  scaffolding: z.record(z.string(), z.string().nullable()),
});
const recordSchema = z.looseObject({
  connections: z.array(connectionSchema),
  files: z.record(z.string(), footprintSchema),
});

export type Connection = z.infer<typeof connectionSchema>;
export type ConnectionRecord = z.infer<typeof recordSchema>;

export interface StoredRecord {
  path: string;
  text: string | null;
  record: ConnectionRecord;
}

export function sitesIn({ sites, lookouts = [] }: Connection): Site[] {
  return [...sites, ...lookouts];
}

export function readRecord(environment: NodeJS.ProcessEnv): StoredRecord {
  return readConnections(environment, (json) => recordSchema.safeParse(json).data);
}

export function connectionsOf({ folder, environment }: ConnectPlace): Connection[] {
  const { connections } = readRecord(environment).record;
  if (connections.length === 0) return [];
  const scope = projectScope(folder, environment);
  return connections.filter((connection) => covers(connection, scope));
}

export function connectedAgents(place: ConnectPlace): AgentName[] {
  const connections = readableConnectionsOf(place);
  return AGENTS.filter((name) => connections.some(({ agent }) => agent === name));
}

/** The files that hold the hooks, and those that can switch them off. */
export function hookFilesOf(place: ConnectPlace): string[] {
  const connections = readableConnectionsOf(place);
  const paths = AGENTS.flatMap((name) =>
    connections
      .flatMap(({ agent, sites }) => (agent === name ? sites : []))
      .flatMap((site) => (site.holds === "hooks" ? [site.path, ...filesThatCanSkip(place, name, site)] : [])),
  );
  return [...new Set(paths)];
}

/** None if the record cannot be read, which `connectionWarnings` reports. */
function readableConnectionsOf(place: ConnectPlace): Connection[] {
  try {
    return connectionsOf(place);
  } catch (error) {
    if (hasCode(error, "IO_ERROR")) return [];
    throw error;
  }
}
