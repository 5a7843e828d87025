// Makes a hook's payload of each opencode event, and puts the context that the hook returns where the model reads it.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../model/errors";
import { logFailure } from "../hooks/hook-log";
import type { Message, MessageInfo, Part, PluginInput, SessionInfo, ToolCall, ToolResult } from "./api";
import { callHook } from "./call-hook";
import { finishedMessages, isAnswering, withTranscriptFile } from "./transcript-file";

/** These write nothing, and are not worth a process. The work of `task` and `execute` is reported by its own events. */
const UNREPORTED_TOOLS =
  /^(read|glob|grep|list|lsp|webfetch|websearch|codesearch|skill|question|todoread|invalid|task|execute)$/;
const SETTLE_POLL_MS = 50;
const SETTLE_POLLS = 40;

interface Session {
  info: SessionInfo;
  /** The id of the user's conversation. A subagent has a session of its own, and reports under this one. */
  rootId: string;
  /** The message that it is working on, from that message until it is idle. */
  openMessage?: string;
  hasHadMessage?: true;
  /** A slash command as typed. The message that follows holds only its expansion. */
  command?: { name: string; arguments: string };
}

interface OpenCall extends ToolCall {
  args: unknown;
  /** The model's provider chooses `callID`. Some use one again, and the call would be taken for a repeated event. */
  id: string;
}
type CallKey = Pick<Part, "sessionID" | "callID">;

export class Forwarder {
  private readonly sessions = new Map<string, Session>();
  private readonly openCalls = new Map<string, OpenCall>();

  constructor(
    private readonly input: PluginInput,
    private readonly environment: NodeJS.ProcessEnv,
  ) {}

  async command(typed: { sessionID: string; command: string; arguments: string }): Promise<void> {
    (await this.session(typed.sessionID)).command = { name: typed.command, arguments: typed.arguments };
  }

  async message(message: MessageInfo, parts: Part[], signal: AbortSignal): Promise<void> {
    const session = await this.session(message.sessionID);
    // opencode stores this message only after its plugins have seen it.
    const stored = await this.messagesOf(session);
    // The user can type during a turn. In an idle session, an unfinished answer was cut off and stays as it is.
    const earlier = stored && session.openMessage !== undefined ? finishedMessages(stored) : stored;
    const source = stored?.length ? "resume" : "new";
    const fields = {
      hook_event_name: "chat.message",
      source: session.hasHadMessage ? undefined : source,
      // opencode takes a message into the turn that is running, so that keeps the id of the turn's first message.
      prompt_id: session.openMessage ?? message.id,
      parts: parts.map(({ type, text, synthetic }) => ({ type, text, synthetic })),
      command: session.command,
      argv: process.argv.slice(2),
      model: message.model?.modelID,
      agent_type: message.agent,
      permission_mode: message.agent,
    };
    session.openMessage ??= message.id;
    session.hasHadMessage = true;
    delete session.command;
    const text = await this.send(session, fields, signal, earlier);
    const last = parts.at(-1);
    if (text === undefined || !last) return;
    // Parts are ordered by id, so this one stays last.
    const id = `${last.id}c`;
    parts.push({ id, sessionID: last.sessionID, messageID: message.id, type: "text", text, synthetic: true });
  }

  async beforeTool(call: ToolCall, args: unknown, signal: AbortSignal): Promise<void> {
    if (UNREPORTED_TOOLS.test(call.tool)) return;
    const open = { ...call, args, id: randomUUID() };
    this.openCalls.set(keyOf(call), open);
    await this.send(await this.session(call.sessionID), toolFields("before", open), signal);
  }

  async afterTool(
    call: ToolCall & { args: unknown },
    result: ToolResult | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const open = this.close(call);
    if (!open) return;
    const fields = {
      ...toolFields("after", { ...open, args: call.args }),
      tool_response: { exit: result?.metadata?.exit },
    };
    const text = await this.send(await this.session(call.sessionID), fields, signal);
    if (text === undefined || !result) return;
    if (Array.isArray(result.content)) result.content.push({ type: "text", text });
    else result.output = `${result.output ?? ""}\n\n${text}`;
  }

  async failedTool(call: CallKey, signal: AbortSignal): Promise<void> {
    const open = this.close(call);
    if (open) await this.send(await this.session(call.sessionID), toolFields("error", open), signal);
  }

  async compacting(id: string, signal: AbortSignal): Promise<void> {
    const session = await this.session(id);
    const messages = await this.messagesOf(session);
    if (session.info.parentID === undefined)
      await this.send(session, { hook_event_name: "session.compacting" }, signal, messages);
  }

  async idle(id: string, signal: AbortSignal): Promise<void> {
    const session = this.sessions.get(id);
    // A session is also idle after a compaction or the user's own command, and twice after an interruption.
    if (session?.openMessage === undefined) return;
    let messages = await this.messagesOf(session);
    // After an interruption, opencode is idle before it has stored the end of its answer.
    for (let poll = 0; poll < SETTLE_POLLS && messages && isAnswering(messages); poll++) {
      await sleep(SETTLE_POLL_MS);
      messages = await this.messagesOf(session);
    }
    // opencode reports the end of an interrupted call only after this event, but its work belongs to the turn.
    for (const call of [...this.openCalls.values()])
      if (call.sessionID === id) await this.failedTool(call, signal);
    await this.finish(session, "session.idle", signal, messages);
  }

  async dispose(signal: AbortSignal): Promise<void> {
    for (const session of this.sessions.values())
      if (session.openMessage !== undefined && session.info.parentID === undefined)
        await this.finish(session, "dispose", signal, await this.messagesOf(session));
  }

  private close(call: CallKey): OpenCall | undefined {
    const open = this.openCalls.get(keyOf(call));
    this.openCalls.delete(keyOf(call));
    return open;
  }

  private async finish(
    session: Session,
    event: string,
    signal: AbortSignal,
    messages: Message[] | undefined,
  ): Promise<void> {
    const fields = {
      hook_event_name: event,
      prompt_id: session.openMessage,
      agent_type: session.info.agent,
      ...closingFields(messages ?? [], session.openMessage),
    };
    await this.send(session, fields, signal, messages).finally(() => delete session.openMessage);
  }

  private send(
    { info, rootId, openMessage }: Session,
    fields: object,
    signal: AbortSignal,
    messages?: Message[],
  ): Promise<string | undefined> {
    // A subagent's session can be taken up again, so each run of it has an id of its own.
    const agent_id = info.id === rootId ? undefined : (openMessage ?? info.id);
    const payload = { session_id: rootId, agent_id, cwd: this.input.directory, ...fields };
    if (!messages) return callHook(payload, this.environment, signal);
    return withTranscriptFile(
      { directory: this.input.directory, environment: this.environment },
      info,
      messages,
      (transcript_path) => callHook({ ...payload, transcript_path }, this.environment, signal),
    );
  }

  private async session(id: string): Promise<Session> {
    const known = this.sessions.get(id);
    if (known) return known;
    const { data: info } = await this.input.client.session.get({ path: { id }, throwOnError: true });
    const rootId = info.parentID === undefined ? id : (await this.session(info.parentID)).rootId;
    const session = { info, rootId };
    this.sessions.set(id, session);
    return session;
  }

  /** `undefined` for a subagent, whose conversation is not kept, and on a failure, which must not stop the checkpoint. */
  private async messagesOf({ info: { id, parentID } }: Session): Promise<Message[] | undefined> {
    if (parentID !== undefined) return undefined;
    try {
      return (await this.input.client.session.messages({ path: { id }, throwOnError: true })).data;
    } catch (error) {
      logFailure(this.environment, "opencode", `The conversation could not be read: ${messageOf(error)}`);
      return undefined;
    }
  }
}

function keyOf({ sessionID, callID }: CallKey): string {
  return `${sessionID} ${callID}`;
}

function toolFields(moment: "before" | "after" | "error", { tool, id, args }: OpenCall): object {
  return {
    hook_event_name: `tool.execute.${moment}`,
    tool_name: tool,
    tool_use_id: id,
    tool_input: args,
  };
}

/** The text of the last answer since `prompt`, apart from the summary of a compaction. */
function closingFields(messages: Message[], prompt: string | undefined): object {
  const answers = messages
    .slice(messages.findLastIndex(({ info }) => info.id === prompt) + 1)
    .filter(({ info }) => info.role === "assistant" && info.summary !== true);
  const last = answers.at(-1);
  // What the model said before it was interrupted or failed closes nothing.
  if (!last || last.info.error !== undefined) return {};
  const texts = last.parts.flatMap(({ type, text }) => (type === "text" && text) || []);
  return { last_assistant_message: texts.join("\n\n"), answered_by: last.info.agent };
}
