// Agents and a user at work in one folder. An agent's events are Claude Code's payloads, read by the real dialect.
import { execFileSync } from "node:child_process";
import { Payload } from "../../src/agents/hooks/payload";
import { translate } from "../../src/agents/hooks/translate";
import type { AgentName } from "../../src/model/agents";
import type { Session } from "../support/engine";

export function shell(session: Session, command: string) {
  const options = { cwd: session.folder, env: session.env, stdio: "pipe", encoding: "utf8" } as const;
  return execFileSync("sh", ["-ec", command], options);
}

export class Agent {
  /** Events for which this is true never arrive. */
  loses: (event: string, tool?: string) => boolean = () => false;
  /** The agent's own id for its latest turn. */
  promptId = "";
  private calls = 0;

  constructor(
    private readonly session: Session,
    readonly id = "one",
    private readonly name: AgentName = "claude",
  ) {}

  /** Gives what the agent is told in return. */
  async send(hook_event_name: string, fields: Record<string, unknown> = {}) {
    const { session } = this;
    if (this.loses(hook_event_name, fields.tool_name as string)) return;
    const payload = new Payload({ hook_event_name, session_id: this.id, ...fields });
    let told: string | undefined;
    for (const event of translate(this.name, payload, session.folder, {}).events) {
      const { context, hasFeedback } = await session.call("agentEvent", event);
      const request = { agent: event.agent, session: event.session, room: 9500 - (context?.length ?? 0) };
      const feedback = hasFeedback && (await session.call("takeFeedback", request)).context;
      told = [context, feedback].filter(Boolean).join("\n\n") || told;
    }
    return told;
  }

  /** Gives the turn's id. */
  async prompt(prompt: string) {
    this.promptId = `prompt-${this.calls++}`;
    await this.followUp(prompt);
    return (await this.session.call("turns", { session: this.id, limit: 1 }))[0].id;
  }

  /** A message that the user sends while it works. */
  followUp(prompt: string) {
    return this.send("UserPromptSubmit", { prompt, prompt_id: this.promptId });
  }

  /** As when a task in the background has ended. */
  wake() {
    const prompt = "<task-notification>\n<status>completed</status>\n</task-notification>";
    this.promptId = `wake-${this.calls++}`;
    return this.followUp(prompt);
  }

  stop(fields = {}) {
    return this.send("Stop", { prompt_id: `stop-${this.calls++}`, ...fields });
  }

  /** Gives the function that ends the call. */
  async start(tool_name: string, tool_input: object, fields = {}) {
    const call = { tool_name, tool_input, tool_use_id: `call-${this.calls++}`, ...fields };
    await this.send("PreToolUse", call);
    return (result = {}, event = "PostToolUse") => this.send(event, { ...call, ...result });
  }

  async write(path: string, content: string, fields = {}) {
    const end = await this.start("Write", { file_path: path, content }, fields);
    this.session.write({ [path]: content });
    await end();
  }

  async edit(path: string, old_string: string, new_string: string) {
    const end = await this.start("Edit", { file_path: path, old_string, new_string });
    this.session.write({ [path]: this.session.read(path).replace(old_string, () => new_string) });
    await end();
  }

  async run(command: string, input = {}) {
    const end = await this.start("Bash", { command, ...input });
    shell(this.session, command);
    await end();
  }

  async turn(prompt: string, work: () => Promise<unknown>) {
    const id = await this.prompt(prompt);
    await work();
    await this.stop();
    return id;
  }
}

/** As the extension reports a save. */
export async function saveInEditor(session: Session, path: string, text: string) {
  await session.call("editorWrite", { action: "save", paths: [path] });
  const startedAt = Date.now();
  session.write({ [path]: text });
  await session.call("editorWrite", { action: "save", paths: [path], startedAt });
}

export function undoTurn(session: Session, ref: string, options = {}) {
  return session.call("revert", { what: { kind: "turn", ref }, ...options });
}

/** The added and removed lines of a turn's own diff. */
export async function linesOfTurn(session: Session, ref: string) {
  const { bytes } = await session.call("patch", {
    from: { kind: "beforeTurn", ref },
    to: { kind: "afterTurn", ref },
  });
  return Buffer.from(bytes)
    .toString()
    .split("\n")
    .filter((line) => /^[-+](?![-+]{2} )/.test(line));
}

export const numbered = (count: number) =>
  Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join("");
