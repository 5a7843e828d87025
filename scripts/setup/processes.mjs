// Child process groups and temporary folders that never outlive this process, Ctrl-C included.
import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { constants, getPriority, setPriority, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "./places.mjs";

const windows = process.platform === "win32";
const groups = new Set();
const folders = new Set();
let exiting = false;

process.on("exit", () => {
  for (const group of groups) group.signal("SIGKILL");
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, async () => {
    exiting = true;
    await Promise.all([...groups].map((group) => group.stop()));
    process.exit(128 + constants.signals[signal]);
  });
}

export function temporaryFolder(prefix, parent = tmpdir()) {
  const folder = realpathSync(mkdtempSync(join(parent, prefix)));
  folders.add(folder);
  return folder;
}

export function keepFolder(folder) {
  folders.delete(folder);
}

function lowerPriority(pid) {
  setPriority(pid, Math.min(19, getPriority() + 5));
  try {
    // Linux may share the processor between sessions first, and each group is one.
    writeFileSync(`/proc/${pid}/autogroup`, "5", { flag: "r+" });
  } catch (error) {
    if (error.code !== "ENOENT") console.log(`A job runs at the usual priority: ${error.message}`);
  }
}

/** A program and everything that it starts. */
export class ProcessGroup {
  output = "";
  stopping = false;

  /** `graceMs` is how long the program may take to clean up after SIGTERM. One that `yields` gets a lower priority. */
  constructor([program, ...args], { cwd = root, env, echo = false, graceMs = 10_000, yields = false } = {}) {
    this.graceMs = graceMs;
    this.child = spawn(program, args, { cwd, env, detached: !windows, stdio: ["ignore", "pipe", "pipe"] });
    groups.add(this);
    if (yields && this.child.pid !== undefined) lowerPriority(this.child.pid);
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        this.output += text;
        if (echo) process.stdout.write(text);
      });
    }
    this.child.on("error", (error) => (this.output += `${error.message}\n`));
    this.child.on("exit", () => {
      this.signal("SIGKILL");
      // A descendant that left the group could hold the pipes open for ever.
      setTimeout(
        () => [this.child.stdout, this.child.stderr].forEach((pipe) => pipe.destroy()),
        2000,
      ).unref();
    });
    /** The exit code, or the name of the signal that ended it. */
    this.ended = new Promise((resolve) => {
      this.child.on("close", (code, signal) => {
        groups.delete(this);
        resolve(code ?? signal);
      });
    });
  }

  get running() {
    return groups.has(this);
  }

  signal(name) {
    const { pid } = this.child;
    if (pid === undefined || !this.running) return;
    if (windows) return void spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    try {
      process.kill(-pid, name);
    } catch (error) {
      // macOS answers EPERM for a group that holds only zombies.
      if (error.code !== "ESRCH" && error.code !== "EPERM") throw error;
    }
  }

  async stop() {
    this.stopping = true;
    this.signal("SIGTERM");
    await Promise.race([this.ended, sleep(this.graceMs, undefined, { ref: false })]);
    this.signal("SIGKILL");
    await this.ended;
  }
}

export async function run(command, { timeoutMs = 20 * 60_000, ...options } = {}) {
  const group = new ProcessGroup(command, options);
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    void group.stop();
  }, timeoutMs);
  const code = await group.ended;
  clearTimeout(timer);
  // After Ctrl-C the caller must not go on to its next step.
  if (exiting) await new Promise(() => {});
  const ending = timedOut ? `was stopped after ${timeoutMs / 1000} s` : `ended with ${code}`;
  return { ok: code === 0 && !timedOut, ending, output: group.output };
}

export async function runOrThrow(what, command, options = {}) {
  const { ok, ending, output } = await run(command, options);
  if (!ok) throw new Error(`${what} ${ending}.${options.echo ? "" : `\n${output.trimEnd()}`}`);
  return output;
}
