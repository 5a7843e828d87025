// The built product and the two shadow-git baselines, each with a store of its own outside the folder.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import type { FolderClient } from "../src/service/client";
import { connectFolder } from "../src/service/clients/connect";

export const DIST = resolve(__dirname, "../dist");
const CLI = join(DIST, "cli.js");

/** Without the variables that slow Node's start or change what git does. */
export function environmentIn(home: string) {
  fs.mkdirSync(home, { recursive: true });
  const author = { GIT_AUTHOR_NAME: "Bench", GIT_AUTHOR_EMAIL: "bench@example.invalid" };
  const committer = { GIT_COMMITTER_NAME: "Bench", GIT_COMMITTER_EMAIL: "bench@example.invalid" };
  return {
    PATH: process.env.PATH,
    HOME: home,
    CHECKPOINT_HOME: join(home, "checkpoint"),
    GIT_CONFIG_NOSYSTEM: "1",
    ...author,
    ...committer,
  };
}

export function run(
  program: string,
  args: string[],
  options: { cwd?: string; env: NodeJS.ProcessEnv; input?: string },
) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    ...options,
    encoding: "utf8",
    maxBuffer: 1 << 30,
  });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed: ${error?.message ?? stderr}`);
  return stdout;
}

export function diskUse(path: string) {
  return parseInt(run("du", ["-sk", path], { env: process.env })) * 1024;
}

export class ShadowGit {
  readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly directory: string,
    private readonly folder: string,
    private readonly isTuned = false,
  ) {
    this.env = { ...environmentIn(`${directory}-home`), GIT_DIR: directory, GIT_WORK_TREE: folder };
    this.git("init", "-q");
    this.git("config", "gc.auto", "0");
    if (!isTuned) return;
    this.git("config", "core.untrackedCache", "true");
    this.git("config", "index.version", "4");
  }

  git(...args: string[]) {
    return run("git", args, { cwd: this.folder, env: this.env }).trim();
  }

  /** As opencode does on a committed repository. */
  borrow(repository: string) {
    fs.writeFileSync(join(this.directory, "objects/info/alternates"), join(repository, "objects"));
    fs.cpSync(join(repository, "index"), join(this.directory, "index"), { preserveTimestamps: true });
  }

  save() {
    this.git("add", "-A");
    return this.isTuned ? this.git("write-tree") : this.git("commit", "-qm", "Checkpoint", "--allow-empty");
  }

  /** What `restore` takes to come back to the last save. */
  mark() {
    return this.isTuned ? this.git("write-tree") : this.git("rev-parse", "HEAD");
  }

  restore(mark: string) {
    if (this.isTuned) return void this.git("read-tree", "--reset", "-u", mark);
    this.git("reset", "-q", "--hard", mark);
    this.git("clean", "-qfd");
  }

  files() {
    return this.git("ls-files", "-z").split("\0").filter(Boolean);
  }
}

export class Product {
  readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly home: string,
    readonly folder: string,
  ) {
    this.env = environmentIn(home);
  }

  cli(args: string[], input?: string) {
    return run(process.execPath, [CLI, ...args], { cwd: this.folder, env: this.env, input });
  }

  json(...args: string[]) {
    return JSON.parse(this.cli([...args, "--json"]));
  }

  /** Gives the most memory that the process held, in bytes. */
  peakOf(...args: string[]) {
    const [probe, result] = [join(this.home, "probe.js"), join(this.home, "peak")];
    fs.writeFileSync(
      probe,
      `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(result)}, String(process.resourceUsage().maxRSS)));`,
    );
    run(process.execPath, ["--require", probe, CLI, ...args], { cwd: this.folder, env: this.env });
    return Number(fs.readFileSync(result, "utf8")) * 1024;
  }

  get store(): string {
    const stores = join(this.env.CHECKPOINT_HOME!, "stores");
    return join(stores, fs.readdirSync(stores)[0]!);
  }

  /** Runs `checkpoint watch`, taking no checkpoint that was not asked for. */
  async warm<T>(use: (client: FolderClient, memory: () => number) => Promise<T>) {
    for (const key of ["auto.burst", "auto.interval", "auto.prune"]) this.cli(["config", key, "off"]);
    const engine = spawn(process.execPath, [CLI, "watch"], {
      cwd: this.folder,
      env: this.env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    const ended = once(engine, "exit");
    try {
      await Promise.race([
        once(engine.stdout, "data"),
        ended.then(() => Promise.reject(new Error("The engine did not start."))),
      ]);
      const client = await connectFolder({ folder: this.folder, environment: this.env });
      const memory = () =>
        parseInt(run("ps", ["-o", "rss=", "-p", String(engine.pid)], { env: process.env })) * 1024;
      return await use(client, memory).finally(() => client.close());
    } finally {
      engine.kill();
      await ended;
    }
  }
}
