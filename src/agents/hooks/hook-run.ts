// One event, from standard input to the engines of the folders that it is about.
import { existsSync } from "node:fs";
import type { AgentEventInput } from "../../model/agent-event";
import { AGENTS, type AgentName } from "../../model/agents";
import { isOn } from "../../model/config";
import { CheckpointError, hasCode, messageOf, withoutRemedies } from "../../model/errors";
import { withCommands } from "../../model/wording/remedy-commands";
import { clip } from "../../model/wording";
import { describeUnsavedWorktree } from "../../model/wording/removed-worktrees";
import { needsBaseline } from "../../model/results";
import type { FolderClient } from "../../service/client";
import type * as coldEngine from "../../service/clients/cold-engine";
import { connectWarm } from "../../service/clients/connect-warm";
import { isConnected } from "../connect/connected";
import { reconnecting } from "../reconnecting-client";
import { agentNamed, identifyCaller } from "./caller";
import type { Deadline } from "./deadline";
import type { Happening } from "./dialect";
import { DIALECTS } from "./dialects";
import { logFailure } from "./hook-log";
import { takeLossNotice } from "./loss-notice";
import { findMemory } from "./memory";
import { outsidePlaces } from "./outside-places";
import { Payload } from "./payload";
import { readPayload } from "./read-payload";
import { ReplyContext } from "./reply-context";
import { route, toOwnFolders, type Router, type Routes } from "./routes";
import { sendEvent } from "./send-event";
import { translate } from "./translate";
import { Whereabouts } from "./whereabouts";

const MAX_NOTE = 1000;
/** After this long, the hook starts no further save of a worktree that the event is not about. */
const OTHER_WORKTREES_MS = 3000;
/** A tool may just have removed the hooks, or the user is there to read of it. No reply before a tool is risked. */
const CHECKS_HOOKS: readonly Happening["kind"][] = ["prompt", "command-end", "edit", "tool-end", "turn-end"];

export type ColdEngine = typeof coldEngine;

export interface HookOptions {
  /** The AGENT of the command line. */
  named: string | undefined;
  /** Set by `-C`, in place of the folder that the payload leads to. */
  folder?: string;
  /** For a hook in the user's settings, which the agent runs in every project. */
  connectedOnly?: boolean;
  /** For the lookout, which saves nothing and only reports that the folder's own hooks are gone. */
  checkOnly?: boolean;
  /** Called only when no warm engine answers. */
  loadEngine: () => Promise<ColdEngine>;
  /** Called only in a repository with several work trees. */
  loadRouter: () => Promise<Router>;
  /** The path of the command line's script. */
  script: string;
  environment: NodeJS.ProcessEnv;
}

export class HookRun {
  /** Valid for the caller at every moment. Every agent takes `{}` to mean "go on". */
  reply: object = {};
  /** The session is closing, and the agent allows the hook very little time. */
  isEnding = false;
  private agent: AgentName | undefined;
  private loadedEngine: Promise<ColdEngine> | undefined;
  private payload = new Payload(undefined);

  constructor(
    private readonly options: HookOptions,
    private readonly deadline: Deadline,
  ) {
    this.agent = agentNamed(options.named);
  }

  async run(input: AsyncIterable<Buffer>): Promise<void> {
    try {
      this.payload = await this.deadline.race(readPayload(input));
      await this.handle();
    } catch (error) {
      this.log(error);
      if (this.options.checkOnly) return;
      await Promise.all(
        this.folders(false).map((folder) => this.withClient(folder, (client) => this.note(client, error))),
      );
    }
  }

  log(error: unknown, folder?: string): void {
    const message = folder === undefined ? explain(error) : `${folder}: ${explain(error)}`;
    logFailure(this.options.environment, this.agent ?? "unknown", message);
  }

  private async handle(): Promise<void> {
    const agent = (this.agent = identifyCaller(this.payload, this.agent));
    if (!agent) throw new Error(`The hook's command names no agent. Use one of: ${AGENTS.join(", ")}.`);
    const { directory } = this.whereabouts;
    const { events, contextReply } = translate(agent, this.payload, directory, this.options.environment);
    if (events.length === 0) return;
    this.isEnding = events.some(({ what }) => what.kind === "session-end");
    if (this.isEnding) this.deadline.shortenForSessionEnd();

    const own = this.folders(events.some(isOpening));
    const context = new ReplyContext((text) => (this.reply = { ...this.reply, ...contextReply?.(text) }));
    // First, so that it is said even if the save then fails or runs out of time.
    const notices: string[] = [];
    const warn = (notice: string): void => {
      notices.push(notice);
      if (DIALECTS[agent].showsMessages) this.reply = { ...this.reply, systemMessage: notices.join("\n") };
      context.add(`Checkpoint has a warning for the user: "${notice}"`);
    };
    this.lossNotices(agent, events, own).forEach(warn);
    if (this.options.checkOnly) return;
    const { deliveries, toSave, unsaved } = await this.route(agent, events, own);
    unsaved.map(describeUnsavedWorktree).forEach(warn);
    const folders = [...deliveries.keys()];
    await Promise.all(
      [...deliveries].map(([folder, events]) =>
        this.withClient(folder, async (client, isWarm) => {
          try {
            for (const event of events) {
              const memory = isOpening(event)
                ? findMemory(DIALECTS[agent].memory, folder, this.options.environment)
                : undefined;
              const outside = outsidePlaces(event.what, {
                agent,
                folder,
                folders,
                environment: this.options.environment,
              });
              const answer = await sendEvent(client, { ...event, memory, outside }, this.deadline);
              const heading = folders.length > 1 ? `In ${folder}:\n` : "";
              if (answer.context !== null) context.add(heading + answer.context);
              if (answer.hasFeedback)
                await context.addWhole(heading, (room) => this.takeFeedback(client, event, room));
            }
            // A worktree that is only saved, or whose turn is over, may never be heard of again.
            const goesOn = own.includes(folder) || events.some(({ visiting }) => visiting);
            if (!isWarm && !this.isEnding && goesOn && existsSync(folder)) await this.keepWarm(client);
          } catch (error) {
            await this.recover(client, error, events);
          }
        }),
      ),
    );
    await this.saveWorktrees(toSave, { agent, session: events[0]?.session ?? "", what: { kind: "keep" } });
  }

  private async saveWorktrees(worktrees: string[], event: AgentEventInput): Promise<void> {
    const { deadline } = this;
    const end = deadline.chosenSeconds === undefined ? performance.now() + OTHER_WORKTREES_MS : Infinity;
    for (const worktree of worktrees) {
      if (deadline.signal.aborted || performance.now() > end) return;
      await this.withClient(worktree, async (client) => {
        await sendEvent(client, event, deadline).catch((error: unknown) =>
          this.recover(client, error, [event]),
        );
      });
    }
  }

  /** If the worktrees cannot be told apart, the agent's own folders must still get the event. */
  private async route(caller: AgentName, events: AgentEventInput[], folders: string[]): Promise<Routes> {
    const { whereabouts, deadline, options } = this;
    const ask = async <T>(
      folder: string,
      work: (client: FolderClient) => Promise<T>,
    ): Promise<T | undefined> => {
      let answer: T | undefined;
      await this.withClient(folder, async (client) => void (answer = await work(client)));
      return answer;
    };
    try {
      return await route(
        events,
        {
          folders,
          projects: () => (options.folder === undefined ? whereabouts.startingFolders() : folders),
          directory: whereabouts.directory,
          reportsLate: DIALECTS[caller].reportsLate === true,
          environment: options.environment,
          onNotice: (notice) => this.log(notice),
          turnIn: (folder, { agent, session, subagent }) =>
            ask(folder, (client) =>
              deadline.race(
                client.call("sessionTurn", { agent, session, subagent }, { signal: deadline.signal }),
              ),
            ),
          keep: async (folder, event) =>
            (await ask(folder, (client) => sendEvent(client, event, deadline))) !== undefined,
        },
        options.loadRouter,
      );
    } catch (error) {
      this.log(error);
      return toOwnFolders(events, folders);
    }
  }

  private async takeFeedback(
    client: FolderClient,
    { agent, session }: AgentEventInput,
    room: number,
  ): Promise<string | null> {
    const { deadline } = this;
    const taken = client.call("takeFeedback", { agent, session, room }, { signal: deadline.signal });
    return (await deadline.race(taken)).context;
  }

  private lossNotices(agent: AgentName, events: AgentEventInput[], folders: string[]): string[] {
    const { named, environment } = this.options;
    const event = events.find(
      ({ what, subagent, takesContext }) =>
        CHECKS_HOOKS.includes(what.kind) &&
        subagent === undefined &&
        (takesContext || DIALECTS[agent].showsMessages),
    );
    // An agent that runs another's hooks has nothing to say about them.
    if (!event || agent !== agentNamed(named)) return [];
    return folders.flatMap((folder) => {
      try {
        return takeLossNotice({ folder, environment }, agent, event.session) ?? [];
      } catch (error) {
        // The save must go ahead all the same.
        this.log(error, folder);
        return [];
      }
    });
  }

  private async recover(client: FolderClient, error: unknown, events: AgentEventInput[]): Promise<void> {
    const isOutOfTime = hasCode(error, "CANCELLED");
    if (isOutOfTime && this.isEnding && !(await hasOpenTurn(client, events))) return;
    this.log(error, client.folder);
    await this.note(client, error).catch((another: unknown) => this.log(another, client.folder));
    if (isOutOfTime && needsBaseline(await client.call("overview", {})))
      await (await this.engine()).startWarmEngine({ ...this.options, folder: client.folder });
  }

  /** So that the next hook need not open the store and scan the folder. Failing to is no failure to protect. */
  private async keepWarm(client: FolderClient): Promise<void> {
    const { startWarmEngine, warmSecondsOf } = await this.engine();
    if (
      warmSecondsOf(this.options.environment) === 0 ||
      !isOn(await client.call("getConfig", {}), "auto.agents")
    )
      return;
    await startWarmEngine({ ...this.options, folder: client.folder }).catch((error: unknown) =>
      this.log(error, client.folder),
    );
  }

  private engine(): Promise<ColdEngine> {
    return (this.loadedEngine ??= this.options.loadEngine());
  }

  private async note(client: FolderClient, error: unknown): Promise<void> {
    await client.call("noteHookFailure", {
      agent: this.agent ?? "unknown",
      message: clip(explain(error), MAX_NOTE),
    });
  }

  /** One folder's failure is no reason to stop another's work. */
  private async withClient(
    folder: string,
    work: (client: FolderClient, isWarm: boolean) => Promise<void>,
  ): Promise<void> {
    const log = (error: unknown): void => this.log(error, folder);
    try {
      const { environment } = this.options;
      const warm = await connectWarm(folder, environment, { passesRefs: false });
      const connect = async (): Promise<FolderClient> =>
        (await this.engine()).connectFolder({
          folder,
          environment,
          onNotice: (notice) => log(withCommands(notice)),
        });
      // An event that arrives twice counts once, so any call may be repeated.
      const client = warm ? reconnecting(warm, connect, () => true) : await connect();
      await work(client, warm !== undefined).finally(() => client.close());
    } catch (error) {
      log(error);
    }
  }

  private get whereabouts(): Whereabouts {
    return new Whereabouts(this.agent, this.payload, this.options.environment);
  }

  private folders(isOpening: boolean): string[] {
    const { folder: given, named, connectedOnly, environment } = this.options;
    const folders = given === undefined ? this.whereabouts.folders(isOpening) : [given];
    if (!connectedOnly) return folders;
    const agent = agentNamed(named);
    return folders.filter((folder) => agent && isConnected({ folder, environment }, agent));
  }
}

/** The end of a session saves a checkpoint only if it also ends a turn. Otherwise, missing it loses nothing. */
async function hasOpenTurn(client: FolderClient, events: AgentEventInput[]): Promise<boolean> {
  const { sessions } = await client.call("overview", {});
  return sessions.some(
    ({ agent, session, isWorking }) =>
      isWorking && events.some((each) => each.agent === agent && each.session === session),
  );
}

function isOpening({ what }: AgentEventInput): boolean {
  return what.kind === "session-start" || what.kind === "prompt";
}

function explain(error: unknown): string {
  return error instanceof CheckpointError ? withoutRemedies(error) : messageOf(error);
}
