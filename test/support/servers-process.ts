// A server's process and its children, which never outlive this process.
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer, type AddressInfo } from "node:net";

export interface Owner {
  uid?: number;
  gid?: number;
}

interface ServerPlan {
  command: [string, ...string[]];
  /** Deleted when it stops. */
  folder: string;
  owner: Owner;
  /** What it logs once it answers. */
  ready: RegExp;
  stopSignal: NodeJS.Signals;
}

const unstopped = new Set<ServerProcess>();
process.on("exit", () => unstopped.forEach((server) => server.abandon()));

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export class ServerProcess {
  private child?: ChildProcess;
  /** Its children hold its output open, so this waits for them too. */
  private ended: Promise<unknown> = Promise.resolve();

  constructor(private readonly plan: ServerPlan) {
    unstopped.add(this);
  }

  get spawnOptions() {
    const { folder, owner } = this.plan;
    return { ...owner, cwd: folder, env: { PATH: process.env.PATH, HOME: folder, LC_ALL: "C", TZ: "GMT" } };
  }

  start(): Promise<void> {
    const [program, ...args] = this.plan.command;
    const child = spawn(program, args, { ...this.spawnOptions, stdio: ["ignore", "pipe", "pipe"] });
    this.child = child;
    this.ended = new Promise((resolve) => child.once("close", resolve));
    return new Promise((resolve, reject) => {
      let log = "";
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (text) => {
          log = log.slice(-10_000) + text;
          if (this.plan.ready.test(log)) resolve();
        });
      }
      child.on("error", reject);
      void this.ended.then(() => reject(new Error(`${program} ended before it was ready:\n${log}`)));
    });
  }

  pause(): void {
    this.signalAll("SIGSTOP");
  }

  resume(): void {
    this.signalAll("SIGCONT");
  }

  async kill(): Promise<void> {
    this.signalAll("SIGKILL");
    await this.ended;
  }

  async stop(): Promise<void> {
    this.resume();
    this.child?.kill(this.plan.stopSignal);
    await this.ended;
    this.abandon();
  }

  abandon(): void {
    unstopped.delete(this);
    this.signalAll("SIGKILL");
    fs.rmSync(this.plan.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Each of PostgreSQL's children leads a group of its own. The parent is stopped first, so that it starts no more. */
  private signalAll(signal: NodeJS.Signals): void {
    const { child } = this;
    if (child?.pid === undefined || !child.kill("SIGSTOP")) return;
    for (const pid of childrenOf(child.pid)) {
      try {
        process.kill(pid, signal);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
      }
    }
    child.kill(signal);
  }
}

function childrenOf(parent: number): number[] {
  const listed = `/proc/${parent}/task/${parent}/children`;
  if (fs.existsSync(listed)) return fs.readFileSync(listed, "utf8").match(/\d+/g)?.map(Number) ?? [];
  const table = execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" });
  return [...table.matchAll(/(\d+) +(\d+)/g)]
    .filter((row) => Number(row[2]) === parent)
    .map((row) => Number(row[1]));
}
