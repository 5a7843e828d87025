// Works out what connecting or disconnecting would change, and changes nothing.
import { AGENT_TITLES, type AgentName } from "../../model/agents";
import { hasCode, toCheckpointError } from "../../model/errors";
import { isIgnoredByGit } from "../../service/stores/git-ignores";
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
import { readRecord, sitesIn, type Connection, type StoredRecord } from "./record";
import { isPlugin } from "./plugin-file";
import { addEntries, hasRivalServer, removeEntries, type SiteEdit } from "./site-edits";
import { isSameSite, sitesOf, type Site } from "./sites";
import { whySkipped } from "./skipped-hooks";
import type { ConfigChange, ConnectPlace, ConnectPlan } from "./types";

const NEXT_STEPS: Record<AgentName, string> = {
  claude: "Restart Claude Code, and trust the folder if it asks.",
  codex: "Restart Codex.",
  gemini: "Restart Gemini CLI, and trust the folder if it asks.",
  cursor: "Start a new chat in Cursor.",
  copilot: "Start a new Copilot session.",
  opencode:
    "Restart opencode. With any plugin, it first installs a package of its own from npm, and waits about a minute for that if it is offline.",
};

const NOUNS: Record<Site["holds"], string> = {
  hooks: "hooks",
  server: "MCP server",
  lookout: "check for lost hooks",
};

export function planConnect(place: ConnectPlace, agent: AgentName): ConnectPlan {
  return new Planner(place, agent).connect();
}

export function planDisconnect(place: ConnectPlace, agent: AgentName): ConnectPlan {
  return new Planner(place, agent).disconnect();
}

function addNew(known: Site[], sites: readonly Site[]): void {
  known.push(...sites.filter((site) => !known.some((other) => isSameSite(site, other))));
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
    const { agent, scope } = this;
    const sites = this.sites.filter(({ holds }) => holds !== "lookout");
    requireSavable(scope.folder, this.place.environment);
    const notes: string[] = [];
    for (const site of sites) {
      if (hasRivalServer(this.edit(site, addEntries)))
        notes.push(`${site.path} already has an MCP server called "${SERVER_NAME}". It is left as it is.`);
      if (site.holds !== "hooks") continue;
      if (site.isShared)
        notes.push(
          `${AGENT_TITLES[agent]} reads ${site.path} in every project. Checkpoint saves only folders that you connect.`,
        );
      else if (!isIgnoredByGit(site.path, this.place.environment))
        notes.push(
          `${site.path} names paths of this machine. Have git ignore it, so that it is not committed.`,
        );
    }
    notes.unshift(this.nextStep());
    let [connection] = this.own;
    if (!connection) {
      connection = { agent, key: scope.key, folder: scope.folder, sites: [] };
      this.stored.record.connections.push(connection);
    }
    // Hooks in the folder move with it. Shared ones have only this record to tell them that it is the same project.
    if (sites.every(({ isShared }) => isShared)) connection.identity = identityOfProject(scope);
    addNew(connection.sites, sites);
    const lookout = this.sites.find(({ holds }) => holds === "lookout");
    if (lookout) notes.push(this.postLookout(connection, lookout));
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
    for (const site of own.length > 0 ? own.flatMap(sitesIn) : this.sites) {
      const others = record.connections.filter((other) =>
        sitesIn(other).some((one) => isSameSite(one, site)),
      );
      for (const { folder } of others) needers.add(folder);
      // Settings that cannot be used never got a lookout, and must not stop the rest from being removed.
      const isGuess = own.length === 0 && site.holds === "lookout";
      if (others.length === 0) this[isGuess ? "editIfUsable" : "edit"](site, removeEntries);
    }
    // The user may have renamed opencode.json to opencode.jsonc since connecting.
    if (agent === "opencode" && !record.connections.some((other) => other.agent === agent))
      for (const site of this.sites) this.editIfUsable(site, removeEntries);
    const changes = this.changes("Remove");
    const inUse = new Set(record.connections.flatMap(sitesIn).map(({ path }) => path));
    for (const path of Object.keys(record.files)) if (!inUse.has(path)) delete record.files[path];
    changes.push(...this.recordChange(`Record that ${this.scope.folder} is no longer connected`));
    const stay = `The entries in ${AGENT_TITLES[agent]}'s settings stay, for: ${[...needers].join(", ")}.`;
    return { agent, changes, notes: needers.size > 0 && own.length > 0 ? [stay] : [] };
  }

  private nextStep(): string {
    const { place, agent, sites, files } = this;
    const hooks = sites.find(({ holds }) => holds === "hooks");
    const skipped =
      hooks && whySkipped(place, agent, hooks, (path) => files.get(path)?.text ?? readText(path));
    return skipped ? `${skipped.message} ${skipped.advice}` : NEXT_STEPS[agent];
  }

  /** Turns are saved without it, so settings that cannot be changed do not stop the connection. Gives a note. */
  private postLookout(connection: Connection, site: Site): string {
    const obstacle = this.editIfUsable(site, addEntries);
    if (obstacle)
      return `${obstacle} So ${AGENT_TITLES[this.agent]} may not tell you if its hooks are removed.`;
    addNew((connection.lookouts ??= []), [site]);
    return `A check in ${site.path} tells you if the hooks are removed.`;
  }

  /** Gives the reason if the file cannot be used. */
  private editIfUsable(site: Site, change: (edit: SiteEdit) => string): string | undefined {
    const { files } = this.stored.record;
    const wasKnown = site.path in files;
    try {
      this.edit(site, change);
      return undefined;
    } catch (error) {
      if (!hasCode(error, "INVALID_INPUT", "IO_ERROR")) throw error;
      if (!wasKnown) delete files[site.path];
      return error.message;
    }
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
      file.nouns.add(isPlugin(site) ? "plugin" : NOUNS[site.holds]);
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
