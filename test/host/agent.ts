// An agent at work in the window's folder. Its payloads go to the real command line.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Speaker } from "../agents/hook-payloads";
import type { Folder } from "./window";

export class Agent<Dialect extends Speaker = Speaker> {
  constructor(
    readonly folder: Folder,
    readonly says: Dialect,
  ) {}

  async send(payload: object | string) {
    const { CHECKPOINT_TEST_NODE: node, CHECKPOINT_TEST_CLI: cli } = process.env;
    const env = { ...process.env, ...this.says.env, CHECKPOINT_HOOK_SECONDS: "50" };
    const running = promisify(execFile)(node, [cli, "hook", this.says.agent], { cwd: this.folder.root, env });
    running.child.stdin.end(typeof payload === "string" ? payload : JSON.stringify(payload));
    assert.equal((await running).stderr, "");
  }

  prompt(text: string, more: object = {}) {
    return this.send({ ...this.says.prompt(text), ...more });
  }

  edit(path: string, text: string) {
    this.folder.write({ [path]: text });
    return this.send(this.says.edited(path));
  }

  async stop(message = "Done.", more: object = {}) {
    for (const payload of this.says.stop(message)) await this.send({ ...payload, ...more });
  }
}
