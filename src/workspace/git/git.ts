// The only place that runs git. A save runs commands that only read, and lets none of them start another program.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { dirname } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { messageOf, systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { readingRules } from "../rules/rule-files";
import { msUntilSettled, sameStamp, type Stamp } from "../rules/stamp";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface GitOptions {
  fs: FileSystem;
  environment: Environment;
  /** False in the editor's Restricted Mode. It is asked each time, since trust can be granted at any moment. */
  mayRunPrograms?: () => boolean;
  onNotice: (message: string) => void;
}

/** Git gave no answer. `failed` includes a repository that git refuses because another user owns it. */
export class GitFailure extends Error {
  constructor(
    readonly reason: "restricted" | "missing" | "failed",
    message: string,
  ) {
    super(message);
  }
}

/** Git was stopped because it had printed `maxBytes`. */
export class OutputTooLong extends GitFailure {}

export interface RunOptions {
  input?: string | Buffer;
  /** Git's exit code 1 for "none" is no failure. */
  mayBeEmpty?: boolean;
  environment?: Environment;
  maxBytes?: number;
  timeoutMs?: number;
}

export interface UserRunOptions {
  input?: string | Uint8Array;
  environment?: Environment;
  /** Stops git and what it has started. */
  signal?: AbortSignal;
  /** With `shared`, a hook or a signer can ask on this process's terminal. With `given`, git also prints there. */
  terminal?: "shared" | "given";
  /** Gets what git and its hooks print as errors or progress. */
  onOutput?: (text: string) => void;
}

export interface Ended {
  /** Null if a signal ended it. */
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Names a file whose change, creation or removal could change the answer. */
export type DependOn = (path: string) => void;

interface Answer {
  value: unknown;
  stamps: Map<string, Stamp | undefined>;
  expiresAt: number;
}

/** A git hook that calls us passes these on, and they would point git at the hook's repository. */
const REDIRECTS =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|CONFIG|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))$/i;
const SAFE_ENVIRONMENT = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_NO_LAZY_FETCH: "1",
  // For a git that is too old for the line above. Unlike `protocol.allow`, a repository cannot override it.
  GIT_ALLOW_PROTOCOL: "",
};
/** No command that only reads calls a hook or a filter. These are the other settings that name a program. */
const SAFE_OPTIONS = ["--no-pager", "-c", "core.fsmonitor=", "-c", "log.showSignature=false"];

const MAX_OUTPUT_BYTES = 1024 * 1024 * 1024;
/** Git waits for ever if one of its files is a named pipe. */
const TIMEOUT_MS = 20_000;
/** A failure can end without a change to any file, as when git is installed. */
const RETRY_MS = 10 * 60_000;

/** How long a hook has to put things back when it is told to stop. */
const GRACE_MS = 5000;
/** A program that a hook left running may hold git's output open for ever. */
const LAST_OUTPUT_MS = 1000;

export class Git {
  readonly fs: FileSystem;
  readonly environment: Environment;
  private readonly answers = new Map<string, Answer>();
  private lastNotice = "";

  constructor(private readonly options: GitOptions) {
    ({ fs: this.fs, environment: this.environment } = options);
  }

  get mayRun(): boolean {
    return this.options.mayRunPrograms?.() ?? true;
  }

  /** Gives the output, or throws `GitFailure`. */
  run(directory: string, args: string[], options: RunOptions = {}): Buffer {
    const { input = "", mayBeEmpty, maxBytes = MAX_OUTPUT_BYTES, timeoutMs = TIMEOUT_MS } = options;
    const { error, status, stdout, stderr } = spawnSync("git", [...SAFE_OPTIONS, "-C", directory, ...args], {
      ...this.surroundings({ ...SAFE_ENVIRONMENT, ...options.environment }),
      input,
      maxBuffer: maxBytes,
      timeout: timeoutMs,
    });
    if (systemCode(error) === "ENOBUFS") throw new OutputTooLong("failed", "it printed too much");
    if (status === 0 || (status === 1 && mayBeEmpty)) return stdout;
    if (status !== null) throw new GitFailure("failed", stderr.toString().trim().split("\n")[0] ?? "");
    const isMissing = systemCode(error) === "ENOENT";
    throw new GitFailure(isMissing ? "missing" : "failed", error ? messageOf(error) : "it was killed");
  }

  /** Runs git as the user would, with hooks and filters and no time limit. Only for a commit that they asked for. */
  async runAsUser(directory: string, args: string[], options: UserRunOptions = {}): Promise<Ended> {
    const { input, signal, terminal, onOutput } = options;
    // A process group of its own can be stopped whole, but has no terminal.
    const isGroup = !terminal && process.platform !== "win32";
    const child = spawn("git", ["--no-pager", "-C", directory, ...args], {
      ...this.surroundings(options.environment),
      stdio:
        terminal === "given"
          ? "inherit"
          : [terminal && input === undefined ? "inherit" : "pipe", "pipe", "pipe"],
      detached: isGroup,
    });
    const chunks: Buffer[] = [];
    let stderr = "";
    child.stdout?.on("data", (chunk: Buffer) => chunks.push(chunk));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr += text;
      onOutput?.(text);
    });
    // If git stops reading, its exit code says why.
    child.stdin?.on("error", () => undefined).end(input);
    const closed = new Promise((resolve) => child.once("close", resolve));
    const printed = new Promise<void>((resolve) => child.stdout?.once("close", resolve) ?? resolve());
    let deadline: NodeJS.Timeout | undefined;
    const stop = (): void => {
      sendSignal(child, isGroup, "SIGINT");
      deadline = setTimeout(() => sendSignal(child, isGroup, "SIGKILL"), GRACE_MS);
    };
    signal?.addEventListener("abort", stop);
    if (signal?.aborted) stop();
    try {
      const [status] = (await once(child, "exit")) as [number | null];
      // Hooks print to the other stream, so they cannot hold this one open.
      await printed;
      await Promise.race([closed, pause(signal?.aborted ? GRACE_MS : LAST_OUTPUT_MS, null, { ref: false })]);
      if (signal?.aborted && isGroup) sendSignal(child, isGroup, "SIGKILL");
      return { status, stdout: Buffer.concat(chunks), stderr };
    } catch (error) {
      throw new GitFailure(systemCode(error) === "ENOENT" ? "missing" : "failed", messageOf(error));
    } finally {
      clearTimeout(deadline);
      signal?.removeEventListener("abort", stop);
      child.stderr?.destroy();
    }
  }

  private surroundings(added: Environment = {}): { cwd: string; env: Environment; windowsHide: true } {
    if (!this.mayRun) throw new GitFailure("restricted", "the editor is in Restricted Mode");
    const inherited = Object.entries(this.environment).filter(([name]) => !REDIRECTS.test(name));
    // Not the repository: Windows, or a `.` on PATH, would find a program named `git` there.
    const cwd = dirname(process.execPath);
    return { cwd, env: { ...Object.fromEntries(inherited), ...added }, windowsHide: true };
  }

  /** For work that can go on without git. Only a git that ran and failed is worth a notice. */
  attempt<T>(ask: () => T): T | undefined {
    try {
      return ask();
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      if (error.reason === "failed" && error.message !== this.lastNotice)
        this.options.onNotice(`Going on without git, which failed: ${(this.lastNotice = error.message)}`);
      return undefined;
    }
  }

  /** The same as `attempt`, but the answer is kept until one of the files that it depends on changes. */
  cached<T>(key: string, ask: (dependOn: DependOn) => T): T | undefined {
    if (!this.mayRun) return undefined;
    const startedAt = Date.now();
    const stampOf = (path: string): Stamp | undefined => readingRules(path, () => this.fs.stat(path));
    const isUnchanged = ([path, stamp]: [string, Stamp | undefined]): boolean => {
      const now = stampOf(path);
      return now && stamp ? sameStamp(now, stamp) : now === stamp;
    };
    const known = this.answers.get(key);
    if (known && startedAt < known.expiresAt && [...known.stamps].every(isUnchanged))
      return known.value as T | undefined;

    const stamps: Answer["stamps"] = new Map();
    const value = this.attempt(() => ask((path) => stamps.has(path) || stamps.set(path, stampOf(path))));
    // A file that was written just before git read it, or since, could change again and keep its stamp.
    const isSettled = [...stamps.values()].every((stamp) => !stamp || msUntilSettled(stamp, startedAt) === 0);
    const expiresAt = !isSettled ? 0 : value === undefined ? startedAt + RETRY_MS : Infinity;
    this.answers.set(key, { value, stamps, expiresAt });
    return value;
  }
}

function sendSignal(child: ChildProcess, isGroup: boolean, signal: NodeJS.Signals): void {
  try {
    if (isGroup && child.pid !== undefined) process.kill(-child.pid, signal);
    else child.kill(signal);
  } catch (error) {
    // It has ended. macOS says EPERM of a group that only waits to be reaped.
    if (systemCode(error) !== "ESRCH" && systemCode(error) !== "EPERM") throw error;
  }
}
