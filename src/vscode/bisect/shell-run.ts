// Runs a command line so that nothing it started outlives it: a straggler would write into the next state.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { CheckpointError, messageOf, systemCode } from "../../model/errors";

const GRACE_MS = 2000;
const POLL_MS = 50;
const IS_WINDOWS = process.platform === "win32";

export interface ShellRun {
  line: string;
  directory: string;
  /** A shell's path. When empty, the system's default. */
  shell: string;
  signal: AbortSignal;
  onOutput: (text: string) => void;
}

/** Gives the exit code, which is 1 for a command that a signal ended. */
export async function runInShell({ line, directory, shell, signal, onOutput }: ShellRun): Promise<number> {
  const child = spawn(line, {
    cwd: directory,
    // The extension host's own switch would turn any Electron program under test into Node.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined },
    shell: shell || true,
    stdio: ["ignore", "pipe", "pipe"],
    detached: !IS_WINDOWS,
    windowsHide: true,
  });
  const streams = [child.stdout, child.stderr];
  for (const stream of streams) stream.setEncoding("utf8").on("data", onOutput);
  const closed = new Promise((resolve) => child.once("close", resolve));
  let ending: Promise<unknown> | undefined;
  const end = (): void => {
    if (child.pid !== undefined)
      ending ??= endTree(child.pid).catch((error: unknown) => onOutput(`${messageOf(error)}\n`));
  };
  signal.addEventListener("abort", end);
  try {
    const [code] = (await once(child, "exit")) as [number | null];
    if (!IS_WINDOWS) end();
    await ending;
    // A daemon that got away may hold the pipes for ever.
    await Promise.race([closed, pause(GRACE_MS)]);
    return code ?? 1;
  } catch (error) {
    throw new CheckpointError(
      "BISECT_FAILED",
      `The command could not be started in ${directory} (${messageOf(error)}).`,
      "Check that the directory and your default shell exist.",
    );
  } finally {
    signal.removeEventListener("abort", end);
    for (const stream of streams) stream.destroy();
  }
}

/** The first signal is sent before any `await`, since the window may be closing. */
async function endTree(leader: number): Promise<void> {
  if (IS_WINDOWS) {
    const { error } = spawnSync("taskkill", ["/pid", String(leader), "/t", "/f"], { windowsHide: true });
    if (error) throw error;
    return;
  }
  let left = [-leader, ...descendantsOf(leader)].filter((target) => send(target, "SIGTERM"));
  for (let waited = 0; left.length > 0 && waited < GRACE_MS; waited += POLL_MS) {
    await pause(POLL_MS);
    left = left.filter((target) => send(target, 0));
  }
  for (const target of left) send(target, "SIGKILL");
}

/** Test runners often give their children a process group of their own. Without `ps`, only ours is reached. */
function descendantsOf(leader: number): number[] {
  const { stdout, error } = spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="], {
    encoding: "utf8",
  });
  if (error) return [];
  const table = [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+)/gm)].map(([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
  const members = table.filter(({ group }) => group === leader).map(({ pid }) => pid);
  const found = new Set(members);
  for (const known of found) for (const { pid, parent } of table) if (parent === known) found.add(pid);
  return [...found].slice(members.length);
}

/** False when there is no longer such a process of ours. */
function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch (error) {
    if (["ESRCH", "EPERM"].includes(systemCode(error) ?? "")) return false;
    throw error;
  }
}
