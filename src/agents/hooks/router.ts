// An edit belongs to the worktree that holds it. A turn is recorded in the folder that got its prompt, its origin, and
// visits each other work tree of the repository that its tools write in. That one gets a turn with the same prompt.
import type { AgentEventInput, RemovedWorktree, SessionTurn } from "../../model/agent-event";
import { BEFORE_REMOVAL } from "../../model/wording/removed-worktrees";
import { Checkouts, type CommandPart } from "../../service/stores/checkouts";
import type { Happening } from "./dialect";
import type { Deliveries, Journey, Routes } from "./routes";
import { SessionNotes } from "./session-notes";

type Call = Extract<
  Happening,
  { kind: "command-start" | "command-end" | "tool-start" | "tool-end" | "edit" }
>;

export async function routeAmongWorktrees(
  events: AgentEventInput[],
  journey: Journey,
  notes: SessionNotes,
): Promise<Routes> {
  const router = new Router(journey, notes);
  for (const event of events) await router.add(event);
  return router;
}

class Router implements Routes {
  readonly deliveries: Deliveries = new Map();
  readonly unsaved: string[] = [];
  private origins: string[] = [];
  private readonly turns = new Map<string, Promise<SessionTurn | undefined>>();

  constructor(
    private readonly journey: Journey,
    private readonly notes: SessionNotes,
  ) {}

  async add(event: AgentEventInput): Promise<void> {
    const { what } = event;
    this.origins = what.kind === "session-start" ? this.journey.folders : await this.findOrigins(event);
    switch (what.kind) {
      case "command-start":
      case "command-end":
      case "tool-start":
      case "tool-end":
      case "edit":
        return this.call(event, what);
      case "session-start":
        this.notes.expire();
        break;
      case "activity":
        if (what.isOwnTool && event.id !== undefined) this.pointToolAtWorktree(event.id);
        break;
      case "prompt":
        await this.prompt(event);
        break;
      case "turn-end":
      case "session-end":
        await this.endVisits(event, () => true);
        if (what.kind === "session-end") this.notes.clear();
        break;
      case "subagent-end":
        await this.endVisits(event, ({ subagent }) => subagent !== undefined && subagent === event.subagent);
        break;
      default:
    }
    for (const origin of this.origins) this.deliver(origin, event);
  }

  /** With no note, the prompt went to no linked worktree. If the agent is in one now, it has gone there since. */
  private async findOrigins(event: AgentEventInput): Promise<string[]> {
    const { folders, projects, environment } = this.journey;
    const [noted] = this.notes.list("origin");
    if (noted) return noted.folders;
    const checkouts = folders
      .map((folder) => Checkouts.of(folder, environment))
      .find((each) => each?.isLinked);
    if (!checkouts) return folders;
    const started = projects();
    const candidates = started.length > 0 ? started : [checkouts.main ?? []].flat();
    const [candidate] = candidates;
    if (candidate === undefined || candidates.every((each) => folders.includes(each))) return folders;
    return (await this.turnIn(candidate, event))?.turn ? candidates : folders;
  }

  private async prompt(event: AgentEventInput): Promise<void> {
    const { folders, environment } = this.journey;
    const left = this.origins.filter((origin) => !folders.includes(origin));
    const open =
      this.origins[0] !== undefined && (left.length > 0 || this.notes.list("visit").length > 0)
        ? (await this.turnIn(this.origins[0], event))?.turn
        : undefined;
    // A message during the turn belongs to it, wherever the agent has gone.
    if (open?.isOpen && event.agentTurn !== undefined && open.agentTurn === event.agentTurn) return;
    // Not every interruption is reported.
    await this.endVisits(event, ({ folder }) => !folders.includes(folder));
    if (open?.isOpen)
      for (const origin of left) this.deliver(origin, { ...bare(event), what: { kind: "turn-end" } });
    this.notes.remove("visit");
    this.notes.remove("call");
    this.origins = folders;
    if (folders.some((folder) => Checkouts.of(folder, environment)?.isLinked))
      this.notes.put("origin", "", { folders });
    else this.notes.remove("origin");
  }

  /** The server stays where the agent was started. A restore there would replace files that the agent does not mean. */
  private pointToolAtWorktree(id: string): void {
    const { projects, directory, environment } = this.journey;
    const [project] = projects();
    const folder = project === undefined ? undefined : Checkouts.of(project, environment)?.ownerOf(directory);
    if (folder !== undefined && folder !== project)
      SessionNotes.ofTools(environment).put("tool", id, { folder });
  }

  private async endVisits(
    event: AgentEventInput,
    isOver: (visit: { folder: string; subagent: string | undefined }) => boolean,
  ): Promise<void> {
    const over = this.notes.list("visit").filter(isOver);
    if (over.length === 0) return;
    const keepsWords =
      this.origins[0] !== undefined && (await this.turnIn(this.origins[0], event))?.keepsWords;
    const ending = event.what.kind === "turn-end" ? event.what : undefined;
    const what = {
      kind: "turn-end",
      message: keepsWords ? ending?.message : undefined,
      isIdle: ending?.isIdle,
    } as const;
    for (const folder of new Set(over.map((visit) => visit.folder)))
      if (Checkouts.hasStore(folder, this.journey.environment))
        this.deliver(folder, { ...bare(event), what });
    for (const visit of over) this.notes.remove("visit", keyOfVisit(visit));
  }

  private async call(event: AgentEventInput, what: Call): Promise<void> {
    const { journey, notes, origins } = this;
    const { environment } = journey;
    const isStart = what.kind === "command-start" || what.kind === "tool-start";
    const key = event.id ?? `${event.subagent} ${"command" in what ? what.command : ""}`;
    const hasPaths = "paths" in what && what.paths !== undefined;
    const [started] = isStart || hasPaths ? [] : notes.list("call", key);
    const directory = started?.directory ?? ("command" in what ? what.directory : journey.directory);
    // The origin may be a worktree that has been removed since.
    const homes = [...new Set([...origins, ...journey.folders])];
    const all = homes.flatMap((home) => Checkouts.of(home, environment) ?? []);
    const ownerOf = (path: string): string | undefined =>
      all.map((each) => each.ownerOf(path)).find((owner) => owner !== undefined && !origins.includes(owner));
    const reaches = "command" in what ? all.map((each) => each.reachOf(what.command, directory)) : [];

    const parts = new Map<string, CommandPart | undefined>(reaches.flatMap((reach) => [...reach.parts]));
    const reach = (folder: string): unknown => parts.has(folder) || parts.set(folder, undefined);
    if ("paths" in what && what.paths)
      for (const path of what.paths) [ownerOf(path) ?? origins].flat().forEach(reach);
    else if (parts.size === 0) [ownerOf(directory) ?? origins].flat().forEach(reach);
    if (reaches.some(({ isUnsure }) => isUnsure))
      for (const folder of [...origins, ...notes.list("visit").map((visit) => visit.folder)])
        if (!parts.has(folder)) parts.set(folder, { directory: folder, elsewhere: "all" });
    started?.folders.forEach(reach);

    const visited = [...parts.keys()].filter((folder) => !origins.includes(folder));
    const threatened = isStart ? [...new Set(reaches.flatMap((each) => each.threatened))] : [];
    const added = isStart ? [] : reaches.flatMap((each) => each.added).filter((folder) => !parts.has(folder));
    const source =
      visited.length + threatened.length + added.length > 0 && origins[0] !== undefined
        ? await this.turnIn(origins[0], event)
        : undefined;
    const isOn = source?.isOn !== false;

    const keep = (label: string, isUrgent?: true): AgentEventInput => ({
      ...bare(event),
      what: { kind: "keep", label, isUrgent },
    });
    for (const folder of isOn ? added : []) this.deliver(folder, keep("Baseline"));
    if (isStart && !hasPaths) {
      // One that gets the call itself is saved by that. A tool of the agent's own may remove it.
      const atRisk = [
        ...new Set([
          ...threatened,
          ...[...parts.keys()].filter((folder) => Checkouts.of(folder, environment)?.isLinked),
        ]),
      ];
      const saved = atRisk.map(async (folder) => ({
        folder,
        identity: Checkouts.identityOf(folder),
        isSaved:
          isOn && (!threatened.includes(folder) || (await journey.keep(folder, keep(BEFORE_REMOVAL, true)))),
      }));
      notes.put("call", key, { directory, folders: [...parts.keys()], threatened: await Promise.all(saved) });
    } else if (started) notes.remove("call", key);

    const removed = new Map<string, RemovedWorktree>();
    for (const { folder, identity, isSaved } of started?.threatened ?? [])
      if (Checkouts.identityOf(folder) !== identity)
        removed.set(folder, { folder, isSaved: isSaved && Checkouts.hasStore(folder, environment) });
    for (const { folder, wasAdded } of isStart ? [] : reaches.flatMap((each) => each.gone)) {
      // With no word of its start, all that is known is that the command says it worked.
      const isReported = !started && what.kind === "command-end" && what.exitCode === 0;
      if (!removed.has(folder) && (wasAdded || isReported))
        removed.set(folder, { folder, isSaved: !wasAdded && Checkouts.hasStore(folder, environment) });
    }
    this.unsaved.push(...[...removed.values()].flatMap(({ folder, isSaved }) => (isSaved ? [] : folder)));

    const within = (folder: string): Call => {
      if ("command" in what) return { ...what, directory, ...parts.get(folder) };
      if (origins.includes(folder) || !what.paths) return what;
      const paths = what.paths.filter((path) => ownerOf(path) === folder);
      return { ...what, paths };
    };
    for (const origin of origins) {
      // It is still saved around the call, but the call is no suspect for what changes there.
      const passing: Call = { kind: isStart ? "tool-start" : "tool-end", paths: [] };
      const isReached = hasPaths || parts.has(origin) || visited.length === 0;
      this.deliver(origin, {
        ...event,
        what: isReached ? within(origin) : passing,
        ...(removed.size > 0 && { removed: [...removed.values()] }),
      });
    }
    for (const folder of isOn ? visited : []) {
      if (Checkouts.identityOf(folder) === null && !Checkouts.hasStore(folder, environment)) continue;
      const visit = { folder, subagent: event.subagent };
      if (notes.list("visit", keyOfVisit(visit)).length === 0) notes.put("visit", keyOfVisit(visit), visit);
      const { id, sentAt, subagent, takesContext } = event;
      const turn = source?.turn;
      const visiting = turn && { turn: turn.id, prompt: turn.prompt, followUps: turn.followUps };
      this.deliver(folder, {
        ...bare(event),
        id,
        sentAt,
        subagent,
        takesContext,
        model: event.model ?? turn?.model,
        what: within(folder),
        visiting,
      });
    }
    // Nothing more will happen in a worktree that has gone, and its path may be used again.
    await this.endVisits(event, ({ folder }) => removed.has(folder) && Checkouts.identityOf(folder) === null);
  }

  private turnIn(folder: string, event: AgentEventInput): Promise<SessionTurn | undefined> {
    const turn = this.turns.get(folder) ?? this.journey.turnIn(folder, event);
    this.turns.set(folder, turn);
    return turn;
  }

  private deliver(folder: string, event: AgentEventInput): void {
    this.deliveries.set(folder, [...(this.deliveries.get(folder) ?? []), event]);
  }
}

/** The conversation's log stays with the origin, whose settings say whether it may be kept. */
function bare({ agent, session }: AgentEventInput): Omit<AgentEventInput, "what"> {
  return { agent, session };
}

function keyOfVisit({ folder, subagent }: { folder: string; subagent: string | undefined }): string {
  return `${subagent} ${folder}`;
}
