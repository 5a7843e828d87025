// An agent that keeps a log as Claude Code does. The live suite checks the same against the real one.
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Rewinding, type RewindInput } from "../../src/agents/rewind/rewinding";
import type { Session } from "../support/engine";
import { Agent } from "./rig";

export function logsOf(session: Session) {
  return join(session.env.HOME, ".claude/projects", session.folder.replace(/[^a-z0-9]/gi, "-"));
}

export class LoggedAgent extends Agent {
  readonly path: string;
  /** The entry that the next one follows. */
  leaf: string | null = null;

  constructor(
    private readonly project: Session,
    id: string = randomUUID(),
  ) {
    super(project, id);
    this.path = join(logsOf(project), `${id}.jsonl`);
    mkdirSync(dirname(this.path), { recursive: true });
  }

  /** The copy that a rewind has made. */
  static resuming(project: Session, { resume }: { resume: { argv: string[] } }) {
    const agent = new LoggedAgent(project, resume.argv.at(-1));
    agent.leaf = agent.entries.at(-1).uuid;
    return agent;
  }

  get entries() {
    return readFileSync(this.path, "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  }

  /** What the user and the model said, as far as it is plain text. */
  get texts() {
    return this.entries.flatMap(({ message }) =>
      typeof message?.content === "string" ? message.content : [],
    );
  }

  override send(event: string, fields = {}) {
    return super.send(event, { transcript_path: this.path, ...fields });
  }

  append(line: object | string) {
    appendFileSync(this.path, `${typeof line === "string" ? line : JSON.stringify(line)}\n`);
  }

  log(type: "user" | "assistant", content: unknown) {
    const [parentUuid, uuid] = [this.leaf, (this.leaf = randomUUID())];
    const place = { cwd: this.project.folder, sessionId: this.id, timestamp: new Date().toISOString() };
    const promptId = type === "user" ? this.promptId : undefined;
    this.append({ parentUuid, promptId, type, message: { role: type, content }, uuid, ...place });
  }

  /** A whole turn. With `isLate`, its reply reaches the log only after the last hook. */
  async answers(prompt: string, reply: string, files: Record<string, string> = {}, { isLate = false } = {}) {
    this.append({ type: "queue-operation", operation: "enqueue", content: prompt });
    const turn = await this.prompt(prompt);
    this.log("user", prompt);
    for (const [file_path, content] of Object.entries(files)) {
      const id = randomUUID();
      this.log("assistant", [{ type: "tool_use", id, name: "Write", input: { file_path, content } }]);
      await this.write(file_path, content);
      this.log("user", [{ type: "tool_result", tool_use_id: id, content: `Wrote ${file_path}` }]);
    }
    if (!isLate) this.log("assistant", reply);
    await this.stop({ last_assistant_message: reply, prompt_id: this.promptId });
    if (isLate) this.log("assistant", reply);
    return turn;
  }
}

export async function rewind(session: Session, ref: string, input: RewindInput = {}) {
  const place = { folder: session.folder, environment: session.env };
  const rewinding = await Rewinding.prepare((name, given) => session.call(name, given), ref, place);
  return rewinding.write({ stage: "apply", ...input }, (given) => session.call("rewind", given));
}

export function logCount(session: Session) {
  return readdirSync(logsOf(session)).length;
}
