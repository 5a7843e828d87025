// A real agent in a scratch project, with an empty environment, a dummy key and a scripted model.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { connectWarm } from "../../src/service/clients/connect-warm";
import { Cli } from "../support/cli";
import type { Scratch } from "../support/scratch";
import type { Driver } from "./drivers/driver";
import { ScriptedModel, type Step } from "./model/scripted-model";
import { Terminal } from "./terminal";

const TIMEOUT_MS = 180_000;

export class LiveAgent {
  readonly cli: Cli;
  private readonly terminals: Terminal[] = [];

  private constructor(
    readonly driver: Driver,
    readonly scratch: Scratch,
    readonly model: ScriptedModel,
    /** All that the agent's process gets. */
    readonly env: Record<string, string>,
  ) {
    this.cli = new Cli(scratch);
  }

  /** The scratch folder becomes a git repository. The agent is not connected yet. */
  static async prepare(driver: Driver, scratch: Scratch) {
    const { CHECKPOINT_TEST_AGENTS: programs } = process.env;
    assert.ok(programs, "Run this through scripts/test.mjs, which installs the agents.");
    assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "An agent must have no network but loopback.");
    const model = new ScriptedModel();
    const TMPDIR = join(scratch.root, "tmp");
    mkdirSync(TMPDIR, { recursive: true });
    const PATH = [programs, dirname(process.execPath), "/usr/bin", "/bin"].join(":");
    Object.assign(scratch.env, { PATH, TMPDIR, CHECKPOINT_WARM_SECONDS: "60" });
    const env = { ...scratch.env, ...driver.prepare(scratch, await model.start()) };
    execFileSync("git", ["init", "-q"], { cwd: scratch.folder, env });
    return new LiveAgent(driver, scratch, model, env);
  }

  start(args: string[], cwd = this.scratch.folder) {
    const { driver, env } = this;
    return spawn(driver.name, args, { cwd, env, timeout: TIMEOUT_MS });
  }

  /** One turn, in which the model takes these steps. It gives the first request of the turn, and what the agent printed. */
  async ask(prompt: string, steps: (Step | Step[])[], opening: string[] = [], cwd?: string) {
    this.model.answer(prompt, ...steps);
    const child = this.start(this.driver.headless(prompt, opening), cwd);
    child.stdin.end();
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    const printed = stdout + stderr;
    assert.equal(status, 0, printed);
    const [request] = this.model.requestsFor(prompt);
    assert.ok(request, `The model never got "${prompt}":\n${printed}`);
    return { request, printed };
  }

  /** Starts its terminal interface, and waits until that takes input. */
  async open(opening: string[] = []) {
    const { driver, scratch, env, terminals } = this;
    const socket = join(scratch.root, `tmux-${terminals.length}`);
    const terminal = new Terminal(socket, [driver.name, ...driver.interactive(opening)], {
      cwd: scratch.folder,
      env,
    });
    terminals.push(terminal);
    await terminal.shows(driver.screens.ready);
    await this.idle(terminal);
    return terminal;
  }

  idle(terminal: Terminal) {
    return terminal.until("the agent to stop", () => !this.driver.screens.busy.test(terminal.screen));
  }

  /** Like `stop`, and also waits for the engine that the hooks left running, which ends once its folder is gone. */
  async end(worktrees: string[] = []) {
    const { folder: main, env } = this.scratch;
    this.stop();
    for (const folder of [main, ...worktrees]) rmSync(folder, { recursive: true, force: true });
    for (const folder of [main, ...worktrees])
      for (let warm; (warm = await connectWarm(folder, env)); await pause(100)) await warm.close();
  }

  stop() {
    for (const terminal of this.terminals.splice(0)) terminal.close();
    this.model.stop();
  }
}
