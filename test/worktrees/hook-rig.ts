// Agents at work in a repository's worktrees. Their payloads go through the real hook, which runs in this process.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Readable } from "node:stream";
import { Deadline } from "../../src/agents/hooks/deadline";
import { HookRun } from "../../src/agents/hooks/hook-run";
import { routeAmongWorktrees } from "../../src/agents/hooks/router";
import * as coldEngine from "../../src/service/clients/cold-engine";
import type { Session } from "../support/engine";
import { shell } from "../turns/rig";

export function makeRepository(session: Session) {
  shell(session, "git init -q -b main; git add .; git commit -qm first");
  return session;
}

/** Claude Code, which reports the directory that its shell is in. */
export class Traveller {
  cwd: string;
  /** It reports no start of a tool call, as Cursor and Copilot do not. */
  isLate = false;
  /** The agent that the hook's command names. Copilot's payloads have the same form. */
  named = "claude";
  /** What the user was shown. */
  readonly messages: string[] = [];
  private calls = 0;
  private promptId = "";

  constructor(
    private readonly session: Session,
    readonly id = "one",
    private readonly project = session.folder,
  ) {
    this.cwd = project;
  }

  async send(hook_event_name: string, fields: object = {}) {
    const { env } = this.session;
    const environment = {
      ...env,
      CLAUDE_PROJECT_DIR: this.project,
      CHECKPOINT_WARM_SECONDS: "0",
      CHECKPOINT_HOOK_SECONDS: "3600",
    };
    const deadline = new Deadline(environment, assert.fail);
    const options = {
      named: this.named,
      loadEngine: async () => coldEngine,
      loadRouter: async () => routeAmongWorktrees,
      script: "",
      environment,
    };
    const hook = new HookRun(options, deadline);
    const payload = {
      hook_event_name,
      session_id: this.id,
      cwd: this.cwd,
      prompt_id: this.promptId,
      ...fields,
    };
    await hook.run(Readable.from([Buffer.from(JSON.stringify(payload))])).finally(() => deadline.cancel());
    const log = join(env.CHECKPOINT_HOME, "hooks.log");
    assert.equal(existsSync(log) ? readFileSync(log, "utf8") : "", "");
    if ("systemMessage" in hook.reply) this.messages.push(String(hook.reply.systemMessage));
  }

  prompt(prompt: string) {
    this.promptId = `prompt-${this.calls++}`;
    return this.send("UserPromptSubmit", { prompt });
  }

  stop() {
    return this.send("Stop", { prompt_id: `stop-${this.calls++}`, last_assistant_message: "Done" });
  }

  /** Gives the function that ends the call. */
  async start(tool_name: string, tool_input: object, fields = {}) {
    const call = { tool_name, tool_input, tool_use_id: `call-${this.calls++}`, ...fields };
    if (!this.isLate) await this.send("PreToolUse", call);
    return () => this.send("PostToolUse", call);
  }

  async write(file_path: string, content: string, fields: { cwd?: string; agent_id?: string } = {}) {
    const end = await this.start("Write", { file_path, content }, fields);
    const path = resolve(fields.cwd ?? this.cwd, file_path);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    await end();
  }

  /** With `stays`, the shell is left where the command took it. */
  async run(command: string, { stays = false, meanwhile = async () => {} } = {}) {
    const end = await this.start("Bash", { command });
    const options = { cwd: this.cwd, env: this.session.env, stdio: "pipe", encoding: "utf8" } as const;
    const output = execFileSync("sh", ["-ec", `${command}\necho "$PWD"`], options);
    if (stays) this.cwd = output.trim().split("\n").at(-1);
    await meanwhile();
    await end();
  }
}

/** A folder's turns, oldest first, as "prompt: path path". What is in doubt has a question mark, and so has an open turn. */
export async function turnsIn(session: Session, path: string) {
  const client = session.connect({ folder: resolve(session.folder, path) });
  const turns = (await client.call("turns", {})).reverse();
  const { sessions } = await client.call("overview", {});
  await client.close();
  return [
    ...turns.map(({ prompt, changes, unsure }) =>
      [
        `${prompt}:`,
        ...changes.flatMap((each) =>
          each.after?.kind === "directory" || each.before?.kind === "directory" ? [] : each.path,
        ),
        ...unsure.map((each) => `${each.path ?? each}?`),
      ].join(" "),
    ),
    ...sessions.flatMap(({ session, isWorking }) => (isWorking ? `${session} is at work` : [])),
  ];
}
