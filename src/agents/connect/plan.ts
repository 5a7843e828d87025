// Works out what connecting or disconnecting would change, and changes nothing.
import { AGENT_TITLES, type AgentName } from "../../model/agents";
import { toCheckpointError } from "../../model/errors";
import { checkpointHome } from "../../service/stores/places";
import {
  identityOfProject,
  projectScope,
  requireSavable,
  type ProjectScope,
} from "../../service/stores/project-scope";
import { requireWritable } from "./apply";
import { SERVER_NAME } from "./commands";
import { missingDirectories, readText } from "./files";
import { covers } from "./connected";
import { readRecord, type Connection, type StoredRecord } from "./record";
import { addEntries, hasRivalServer, removeEntries, type SiteEdit } from "./site-edits";
import { isSameSite, sitesOf, type Site } from "./sites";
import type { ConfigChange, ConnectPlace, ConnectPlan } from "./types";

const NEXT_STEPS: Record<AgentName, string> = {
  claude: "Restart Claude Code, and trust the folder if it asks.",
  codex: "Restart Codex and trust the new hooks with /hooks. It skips them until you do.",
  gemini: "Restart Gemini CLI, and trust the folder if it asks.",
  cursor: "Start a new chat in Cursor.",
  copilot: "Start a new Copilot session.",
};

const NOUNS: Record<Site["holds"], string> = { hooks: "hooks", server: "MCP server" };

export function planConnect(place: ConnectPlace, agent: AgentName): ConnectPlan {
  return new Planner(place, agent).connect();
}

export function planDisconnect(place: ConnectPlace, agent: AgentName): ConnectPlan {
  return new Planner(place, agent).disconnect();
}

class Planner {
  private readonly scope: ProjectScope;
  private readonly stored: StoredRecord;
  private readonly own: Connection[];
  private readonly sites: Site[];
  private readonly files = new Map<string, { before: string | null; text: string; nouns: Set<string> }>();

  constructor(
    private readonly place: ConnectPlace,
    private readonly agent: AgentName,
  ) {
    this.scope = projectScope(place.folder, place.environment);
    this.stored = readRecord(place.environment);
    this.own = this.stored.record.connections.filter((one) => one.agent === agent && covers(one, this.scope));
    this.sites = sitesOf(agent, this.scope, place.environment);
  }

  connect(): ConnectPlan {
    const { agent, sites, scope } = this;
    requireSavable(scope.folder, this.place.environment);
    const notes = [NEXT_STEPS[agent]];
    for (const site of sites) {
      if (hasRivalServer(this.edit(site, addEntries)))
        notes.push(`${site.path} already has an MCP server called "${SERVER_NAME}". It is left as it is.`);
      if (site.holds !== "hooks") continue;
      notes.push(
        site.isShared
          ? `${AGENT_TITLES[agent]} reads ${site.path} in every project. The hooks save only folders that you connect.`
          : `${site.path} names paths of this machine. Have git ignore it, so that it is not committed.`,
      );
    }
    let [connection] = this.own;
    if (!connection) {
      connection = { agent, key: scope.key, folder: scope.folder, sites: [] };
      this.stored.record.connections.push(connection);
    }
    // Hooks in the folder move with it. Shared ones have only this record to tell them that it is the same project.
    if (sites.every(({ isShared }) => isShared)) connection.identity = identityOfProject(scope);
    const known = connection.sites;
    known.push(...sites.filter((site) => !known.some((other) => isSameSite(site, other))));
    // The record goes first: if the rest is cut short, `disconnect` still knows what to take out.
    const changes = [
      ...this.recordChange(`Record that ${scope.folder} is connected`),
      ...this.changes("Add"),
    ];
    return { agent, changes, notes };
  }

  disconnect(): ConnectPlan {
    const { agent, own } = this;
    const { record } = this.stored;
    record.connections = record.connections.filter((connection) => !own.includes(connection));
    const needers = new Set<string>();
    // Without a record, entries may still be there: the folder was moved, or the record was lost.
    for (const site of own.length > 0 ? own.flatMap(({ sites }) => sites) : this.sites) {
      const others = record.connections.filter(({ sites }) => sites.some((one) => isSameSite(one, site)));
      for (const { folder } of others) needers.add(folder);
      if (others.length === 0) this.edit(site, removeEntries);
    }
    const changes = this.changes("Remove");
    const inUse = new Set(record.connections.flatMap(({ sites }) => sites.map(({ path }) => path)));
    for (const path of Object.keys(record.files)) if (!inUse.has(path)) delete record.files[path];
    changes.push(...this.recordChange(`Record that ${this.scope.folder} is no longer connected`));
    const stay = `The entries in ${AGENT_TITLES[agent]}'s settings stay, for: ${[...needers].join(", ")}.`;
    return { agent, changes, notes: needers.size > 0 && own.length > 0 ? [stay] : [] };
  }

  private edit(site: Site, change: (edit: SiteEdit) => string): SiteEdit {
    try {
      const { path } = site;
      const before = readText(path);
      const file = this.files.get(path) ?? { before, text: before ?? "", nouns: new Set<string>() };
      this.files.set(path, file);
      const { scaffolding } = (this.stored.record.files[path] ??= {
        isMade: before === null,
        directories: missingDirectories(path),
        scaffolding: {},
      });
      const home = checkpointHome(this.place.environment);
      const edit = { agent: this.agent, home, site, text: file.text, scaffolding };
      file.text = change(edit);
      if (file.text === edit.text) return edit;
      requireWritable(path);
      file.nouns.add(NOUNS[site.holds]);
      return edit;
    } catch (error) {
      throw toCheckpointError(error);
    }
  }

  private changes(verb: "Add" | "Remove"): ConfigChange[] {
    return [...this.files].flatMap(([path, { before, text, nouns }]) => {
      if (nouns.size === 0) return [];
      const summary = `${verb} Checkpoint's ${[...nouns].join(" and ")}`;
      const footprint = this.stored.record.files[path];
      return text === "" && footprint?.isMade
        ? { path, before, after: null, summary, directories: footprint.directories }
        : { path, before, after: text, summary };
    });
  }

  private recordChange(summary: string): ConfigChange[] {
    const { path, text: before, record } = this.stored;
    const after = record.connections.length > 0 ? `${JSON.stringify(record, null, 2)}\n` : null;
    return after === before ? [] : [{ path, before, after, summary, isRecord: true }];
  }
}
