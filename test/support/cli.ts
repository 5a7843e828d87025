// Runs the real executable, dist/cli.js, in a scratch folder and with its HOME. Build it with `node esbuild.mjs cli`.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { useScratch, type Declared, type Scratch } from "./scratch";

export const CLI_PATH = join(__dirname, "../../dist/cli.js");

export interface RunOptions {
  cwd?: string;
  input?: string | Buffer;
  env?: Record<string, string>;
  /** Makes permission bits apply even when the tests run as root. */
  unprivileged?: boolean;
}

const WITHOUT_ROOT_ACCESS = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"];

export class Cli {
  constructor(readonly scratch: Scratch) {}

  run(args: string[], options: RunOptions = {}) {
    const prefix = options.unprivileged && process.getuid?.() === 0 ? WITHOUT_ROOT_ACCESS : [];
    const [program, ...rest] = [...prefix, process.execPath, CLI_PATH, ...args];
    const { error, status, stdout, stderr } = spawnSync(program, rest, {
      ...this.surroundings(options),
      input: options.input ?? "",
      maxBuffer: Infinity,
      timeout: 50_000,
    });
    // A command may rightly stop reading its input.
    if (error && (error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    return { status, bytes: stdout, stdout: stdout.toString(), stderr: stderr.toString() };
  }

  /** The output of a command that must succeed. */
  text(args: string[], options?: RunOptions) {
    const { status, stdout, stderr } = this.run(args, options);
    assert.equal(status, 0, `checkpoint ${args.join(" ")}\n${stderr}${stdout}`);
    return stdout;
  }

  /** Adds `--json` and checks the exit code. Parsing also proves that stdout is exactly one value. */
  json(args: string[], options: RunOptions & { status?: number } = {}) {
    const { status, stdout, stderr } = this.run(["--json", ...args], options);
    assert.equal(status, options.status ?? 0, `checkpoint ${args.join(" ")}\n${stderr}${stdout}`);
    return JSON.parse(stdout);
  }

  /** The error of a command that must fail with this exit code. */
  error(args: string[], status: number, options?: RunOptions) {
    const { error } = this.json(args, { ...options, status });
    for (const field of ["code", "message", "hint"]) assert.ok(error[field], `the error has no ${field}`);
    return error;
  }

  /** Starts a command and does not wait for it. */
  start(args: string[], options: RunOptions = {}) {
    return spawn(process.execPath, [CLI_PATH, ...args], this.surroundings(options));
  }

  /** Starts a command on a real pseudo-terminal, which util-linux's `script` provides. */
  onTerminal(args: string[], options: RunOptions = {}) {
    const command = [process.execPath, CLI_PATH, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
    const surroundings = this.surroundings({ ...options, env: { TERM: "xterm", ...options.env } });
    const child = spawn("script", ["-qefc", `exec ${command.join(" ")}`, "/dev/null"], {
      ...surroundings,
      timeout: 50_000,
    });
    let screen = "";
    let seen = 0;
    child.stdout.setEncoding("utf8").on("data", (text) => (screen += text));
    const ended = once(child, "close").then(([status]) => ({
      status,
      screen: screen.replaceAll("\r\n", "\n"),
    }));
    return {
      ended,
      type: (keys: string) => void child.stdin.write(keys),
      /** Waits for the next appearance of some text. */
      async shows(text: string) {
        while (!screen.includes(text, seen)) {
          const more = await Promise.race([once(child.stdout, "data"), ended.then(() => false)]);
          assert.ok(more, `The command ended without showing "${text}":\n${screen}`);
        }
        seen = screen.indexOf(text, seen) + text.length;
      },
    };
  }

  private surroundings({ cwd = this.scratch.folder, env }: RunOptions) {
    return { cwd, env: { ...this.scratch.env, ...env } };
  }
}

/** Call once in a `describe`: gives a function that makes a scratch folder and a command line for it. */
export function useCli() {
  const makeScratch = useScratch();
  return (files: Record<string, Declared> = {}) => {
    const scratch = makeScratch(files);
    return { scratch, cli: new Cli(scratch) };
  };
}

/** A list of changes as `kind path`, for comparing. */
export function summarise(changes: { kind: string; path: string }[]) {
  return changes.map(({ kind, path }) => `${kind} ${path}`).sort();
}
