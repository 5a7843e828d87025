// Sends payloads to the real executable, and looks at the store through an engine in this process.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Actor } from "../../src/model/agents";
import { Cli, type RunOptions } from "../support/cli";
import { useEngine, type Session } from "../support/engine";
import type { Declared } from "../support/scratch";
import type { Speaker } from "./hook-payloads";

interface HookOptions extends RunOptions {
  args?: string[];
  keepOpen?: boolean;
}

export class Rig {
  readonly cli: Cli;

  constructor(readonly scratch: Session) {
    this.cli = new Cli(scratch);
  }

  /** Gives the reply, having checked what every run of a hook owes its caller. */
  async hook(input: string | Buffer, { args = ["hook", "claude"], keepOpen, ...options }: HookOptions = {}) {
    // A busy machine must not turn a test of something else into one of the deadline.
    const child = this.cli.start(args, {
      ...options,
      env: { CHECKPOINT_HOOK_SECONDS: "50", ...options.env },
    });
    child.stdin.on("error", (error: NodeJS.ErrnoException) => assert.equal(error.code, "EPIPE"));
    child.stdin[keepOpen ? "write" : "end"](input);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
    return JSON.parse(stdout);
  }

  send(speaker: Speaker, payload: object, options: HookOptions = {}) {
    const env = { ...speaker.env, ...options.env };
    return this.hook(JSON.stringify(payload), { args: ["hook", speaker.agent], ...options, env });
  }

  /** For events that must get no context. */
  async say(speaker: Speaker, ...payloads: (object | undefined)[]) {
    for (const payload of payloads) if (payload) assert.deepEqual(await this.send(speaker, payload), {});
  }

  shell(command: string) {
    execFileSync("sh", ["-c", command], { cwd: this.scratch.folder, env: this.scratch.env, stdio: "pipe" });
  }

  async timeline() {
    return (await this.scratch.call("list")).reverse();
  }

  /** Who made the latest change to each path since the first checkpoint. */
  async actors() {
    const actors: Record<string, string> = {};
    for (const { id } of (await this.timeline()).slice(1))
      for (const { path, actor } of (await this.scratch.call("show", { ref: id })).changes)
        actors[path] = nameOf(actor);
    return actors;
  }

  async warnings() {
    return (await this.scratch.call("overview")).warnings.map(({ code }) => code);
  }

  get log() {
    const path = join(this.scratch.env.CHECKPOINT_HOME, "hooks.log");
    return existsSync(path) ? readFileSync(path, "utf8") : "";
  }

  /** The journal, and every object that the packs hold, uncompressed. */
  async everythingStored() {
    const path = await this.scratch.storePath();
    const { objects, packs } = this.scratch.client.openEngine!.store;
    const hashes = packs.all.flatMap((pack) =>
      [...pack.blocks()].flatMap(({ head }) => [...head.objects.keys()]),
    );
    const stored = hashes.map((hash) => objects.get(hash).toString());
    return [readFileSync(join(path, "journal"), "utf8"), ...stored].join("\n");
  }
}

function nameOf(actor: Actor | undefined) {
  if (actor?.kind !== "agent") return String(actor?.kind);
  return actor.inferred ? `${actor.session} inferred` : actor.session;
}

export function useRig() {
  const open = useEngine();
  return (files: Record<string, Declared> = { "app.js": "one\n" }) => {
    const scratch = open(files);
    return { scratch, folder: scratch.folder, rig: new Rig(scratch) };
  };
}
