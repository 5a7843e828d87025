// An edit belongs to the worktree that holds it. A turn is recorded in the folder that got its prompt, its origin, and
// visits each other work tree of the repository that its tools write in. That one gets a turn with the same prompt.
import type { AgentEventInput, RemovedWorktree, SessionTurn } from "../../model/agent-event";
import { BEFORE_REMOVAL } from "../../model/wording/removed-worktrees";
import { Checkouts, type CommandPart, type CommandReach } from "../../service/stores/checkouts";
import type { Happening } from "./dialect";
import type { Deliveries, Journey, Routes } from "./routes";
import { SessionNotes, type Notes } from "./session-notes";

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
  toSave: string[] = [];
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
        // It may remove one without notice, with what the user has done there.
        if (this.journey.reportsLate) await this.saveLater(event, this.recent);
        break;
      case "turn-end":
        await this.endVisits(event, () => true);
        // A script may have written in any of them, and the user may remove that one next.
        await this.saveLater(event, this.recent);
        break;
      case "session-end":
        await this.endVisits(event, () => true);
        this.notes.clear();
        break;
      case "subagent-end":
        await this.endVisits(event, ({ subagent }) => subagent !== undefined && subagent === event.subagent);
        break;
      default:
    }
    for (const origin of this.origins) this.deliver(origin, event);
  }

  /** The repositories of the agent's folders. An origin may be a worktree that has been removed since. */
  private get checkouts(): Checkouts[] {
    const { folders, environment } = this.journey;
    return [...new Set([...this.origins, ...folders])].flatMap(
      (each) => Checkouts.of(each, environment) ?? [],
    );
  }

  private get recent(): string[] {
    return this.checkouts.flatMap(({ recent }) => recent);
  }

  /** A folder that gets the event itself is saved by that. */
  private async saveLater(event: AgentEventInput, worktrees: string[]): Promise<void> {
    const others = worktrees.filter(
      (each) =>
        !this.origins.includes(each) && !this.deliveries.has(each) && Checkouts.identityOf(each) !== null,
    );
    if (others.length > 0 && (await this.originTurn(event))?.isOn !== false)
      this.toSave = [...new Set([...this.toSave, ...others])];
  }

  /** The folders that got the latest prompt. Without a note, none of them is a linked worktree. */
  private async findOrigins(event: AgentEventInput): Promise<string[]> {
    const { folders, projects, environment } = this.journey;
    const [noted] = this.notes.list("origin");
    if (noted)
      return Promise.all(noted.folders.map((each, at) => this.nameNow(each, noted.identities[at], event)));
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

  /** If another worktree has taken an origin's path, the turn is in the history that was set aside. */
  private async nameNow(
    origin: string,
    identity: string | null | undefined,
    event: AgentEventInput,
  ): Promise<string> {
    const now = Checkouts.identityOf(origin);
    if (now === identity) return origin;
    // Opening the new worktree is what sets the old one's history aside.
    if (now !== null) await this.turnIn(origin, event);
    const { environment, onNotice } = this.journey;
    return (identity && Checkouts.registeredAs(identity, environment, onNotice)) || origin;
  }

  private async prompt(event: AgentEventInput): Promise<void> {
    const { folders, environment } = this.journey;
    const left = this.origins.filter((origin) => !folders.includes(origin));
    const hasTravelled = left.length > 0 || this.notes.list("visit").length > 0;
    const open = hasTravelled ? (await this.originTurn(event))?.turn : undefined;
    // A message during the turn belongs to it, wherever the agent has gone.
    if (open?.isOpen && event.agentTurn !== undefined && open.agentTurn === event.agentTurn) return;
    // Not every interruption is reported.
    await this.endVisits(event, ({ folder }) => !folders.includes(folder));
    if (open?.isOpen)
      for (const origin of left) this.deliver(origin, { ...bare(event), what: { kind: "turn-end" } });
    for (const kind of ["visit", "call", "made"] as const) this.notes.remove(kind);
    this.origins = folders;
    if (folders.some((folder) => Checkouts.of(folder, environment)?.isLinked))
      this.notes.put("origin", "", {
        folders,
        identities: folders.map((each) => Checkouts.identityOf(each)),
      });
    else this.notes.remove("origin");
  }

  /** Tells the MCP server which worktree the agent is in. It would otherwise restore files where the agent was started. */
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
    const keepsWords = (await this.originTurn(event))?.keepsWords;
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
    const { journey, notes, origins, checkouts } = this;
    const isStart = what.kind === "command-start" || what.kind === "tool-start";
    const key = event.id ?? `${event.subagent} ${"command" in what ? what.command : ""}`;
    const paths = "paths" in what ? what.paths : undefined;
    const [started] = isStart || paths ? [] : notes.list("call", key);
    if (started) notes.remove("call", key);
    const directory = started?.directory ?? ("command" in what ? what.directory : journey.directory);
    const reaches = "command" in what ? checkouts.map((each) => each.reachOf(what.command, directory)) : [];
    /** `undefined` for a path that is an origin's, or is in no work tree. */
    const ownerOf = (path: string): string | undefined =>
      checkouts.map((each) => each.ownerOf(path)).find((owner) => owner && !origins.includes(owner));

    // The folders that the call may write in.
    const parts = new Map<string, CommandPart | undefined>(reaches.flatMap((reach) => [...reach.parts]));
    const reach = (folder: string): unknown => parts.has(folder) || parts.set(folder, undefined);
    for (const path of paths ?? (parts.size === 0 ? [directory] : []))
      [ownerOf(path) ?? origins].flat().forEach(reach);
    if (reaches.some(({ isUnsure }) => isUnsure))
      for (const folder of [...origins, ...notes.list("visit").map((visit) => visit.folder)])
        if (!parts.has(folder)) parts.set(folder, { directory: folder, elsewhere: "all" });
    started?.folders.forEach(reach);
    const folders = [...parts.keys()];
    const visited = folders.filter((folder) => !origins.includes(folder));

    if (isStart && !paths)
      notes.put("call", key, {
        directory,
        folders,
        threatened: await this.saveThreatened(event, reaches, folders),
      });
    const removed = isStart ? [] : this.removedBy(what, reaches, started);
    this.unsaved.push(...removed.flatMap(({ folder, isSaved }) => (isSaved ? [] : folder)));

    const within = (folder: string): Call => {
      if ("command" in what) return { ...what, directory, ...parts.get(folder) };
      if (origins.includes(folder) || !what.paths) return what;
      return { ...what, paths: what.paths.filter((path) => ownerOf(path) === folder) };
    };
    for (const origin of origins) {
      // An origin that the call does not write in is still saved around it, but the call gets no credit there.
      const passing: Call = { kind: isStart ? "tool-start" : "tool-end", paths: [] };
      const isReached = paths !== undefined || parts.has(origin) || visited.length === 0;
      this.deliver(origin, {
        ...event,
        what: isReached ? within(origin) : passing,
        ...(removed.length > 0 && { removed }),
      });
    }
    const added = isStart ? [] : reaches.flatMap((each) => each.added);
    for (const folder of visited) await this.visit(event, folder, within(folder), added.includes(folder));
    if (isStart) return;

    // Nothing more will happen in a worktree that has gone, and its path may be used again.
    const gone = removed.map(({ folder }) => folder).filter((each) => Checkouts.identityOf(each) === null);
    await this.endVisits(event, ({ folder }) => gone.includes(folder));
    for (const folder of added) notes.put("made", folder, { folder });
    if (paths || (reaches.length > 0 && !reaches.some(({ runsProgram }) => runsProgram))) return;
    // It may have written in worktrees that it does not name. This is also a new worktree's first save.
    const visits = notes.list("visit");
    const used = [...notes.list("made"), ...visits]
      .map(({ folder }) => folder)
      // Subagents in worktrees of their own would otherwise all scan each other's after every command.
      .filter((folder) => !visits.some((each) => each.folder === folder && each.subagent !== event.subagent));
    await this.saveLater(event, [...used, ...(journey.reportsLate ? this.recent : [])]);
  }

  /** Gives the call to a work tree other than the origin, with the turn that it is part of. */
  private async visit(
    event: AgentEventInput,
    folder: string,
    what: Call,
    isNewWorktree: boolean,
  ): Promise<void> {
    const { isOn, turn } = (await this.originTurn(event)) ?? {};
    const isKnown =
      Checkouts.identityOf(folder) !== null || Checkouts.hasStore(folder, this.journey.environment);
    if (isOn === false || !isKnown) return;
    const { id, sentAt, subagent, takesContext, model = turn?.model } = event;
    const key = keyOfVisit({ folder, subagent });
    if (this.notes.list("visit", key).length === 0) this.notes.put("visit", key, { folder, subagent });
    const visiting = turn && { turn: turn.id, prompt: turn.prompt, followUps: turn.followUps };
    this.deliver(folder, {
      ...bare(event),
      id,
      sentAt,
      subagent,
      takesContext,
      model,
      what,
      visiting,
      isNewWorktree,
    });
  }

  /** Saves the worktrees that a command may remove. Those that get the call are saved by that, and may go too. */
  private async saveThreatened(
    event: AgentEventInput,
    reaches: CommandReach[],
    reached: string[],
  ): Promise<Notes["call"]["threatened"]> {
    const { keep, environment } = this.journey;
    const named = reaches.flatMap(({ threatened }) => threatened);
    const all = [
      ...new Set([...named, ...reached.filter((each) => Checkouts.of(each, environment)?.isLinked)]),
    ];
    const isOn =
      all.every((each) => this.origins.includes(each)) || (await this.originTurn(event))?.isOn !== false;
    const what = { kind: "keep", label: BEFORE_REMOVAL, isUrgent: true } as const;
    return Promise.all(
      all.map(async (folder) => ({
        folder,
        identity: Checkouts.identityOf(folder),
        isSaved: isOn && (!named.includes(folder) || (await keep(folder, { ...bare(event), what }))),
      })),
    );
  }

  /** The worktrees that a call which has ended has removed. */
  private removedBy(
    what: Call,
    reaches: CommandReach[],
    started: Notes["call"] | undefined,
  ): RemovedWorktree[] {
    // With no event at its start, all that is known is that the command succeeded.
    const isReported = !started && what.kind === "command-end" && what.exitCode === 0;
    const { environment, onNotice } = this.journey;
    const removed = new Map<string, boolean>();
    for (const { folder, wasAdded } of reaches.flatMap(({ gone }) => gone))
      if (wasAdded || isReported) removed.set(folder, !wasAdded && Checkouts.hasStore(folder, environment));
    for (const { folder, identity, isSaved } of started?.threatened ?? []) {
      if (identity === null || Checkouts.identityOf(folder) === identity) continue;
      // Its history has another name if a new worktree has taken its path.
      const hasHistory =
        Checkouts.hasStore(folder, environment) || !!Checkouts.registeredAs(identity, environment, onNotice);
      removed.set(folder, isSaved && hasHistory);
    }
    return [...removed].map(([folder, isSaved]) => ({ folder, isSaved }));
  }

  private async originTurn(event: AgentEventInput): Promise<SessionTurn | undefined> {
    const [origin] = this.origins;
    return origin === undefined ? undefined : this.turnIn(origin, event);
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
