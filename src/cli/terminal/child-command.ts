import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { withoutLauncherVariables } from "../../agents/connect";
import { isMissing, messageOf, systemCode } from "../../model/errors";

export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
export const SHELL_CODES = { notRunnable: 126, notFound: 127, signalled: 128 };
const GRACE_MS = 5000;

export interface ChildCommand {
  program: string;
  args: string[];
  directory: string;
  /** Sends its standard output to standard error. */
  keepStdoutClear: boolean;
  /** `program` is a line for the system's shell. */
  shell?: true;
  /** From then on it has a few seconds to end, and is killed after them. */
  stop?: AbortSignal;
}

export interface Ending {
  /** As a shell would give it. */
  exitCode: number;
  signal: NodeJS.Signals | null;
  /** Why it could not be started. */
  problem?: string;
}

/** Runs a program on this terminal. Signals go to it, and leave this process running. */
export async function runChild(command: ChildCommand): Promise<Ending> {
  const { program, args, directory, keepStdoutClear, shell, stop } = command;
  const hasTerminal = [0, 1, 2].some(isatty);
  // With no terminal to signal all that it starts, it needs a process group of its own to be stopped whole.
  const isGroup = stop !== undefined && !hasTerminal && process.platform !== "win32";
  let child: ChildProcess | undefined;
  let deadline: NodeJS.Timeout | undefined;
  const send = (signal: NodeJS.Signals): void =>
    isGroup && child?.pid !== undefined ? signalGroup(child.pid, signal) : void child?.kill(signal);
  const onStop = (): void => void (deadline = setTimeout(() => send("SIGKILL"), GRACE_MS));
  const onSignal = (signal: NodeJS.Signals): void => {
    // A terminal sends Ctrl-C to the child itself, and many programs take a second one as "abort now".
    if (signal !== "SIGINT" || !hasTerminal) send(signal);
  };
  for (const signal of ENDING_SIGNALS) process.on(signal, onSignal);
  stop?.addEventListener("abort", onStop);
  if (stop?.aborted) onStop();
  try {
    child = spawn(program, args, {
      cwd: directory,
      env: withoutLauncherVariables(process.env),
      stdio: [0, keepStdoutClear ? 2 : 1, 2],
      shell,
      detached: isGroup,
    });
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
    return { exitCode: signal ? SHELL_CODES.signalled + constants.signals[signal] : Number(code), signal };
  } catch (error) {
    return isMissing(error)
      ? { exitCode: SHELL_CODES.notFound, signal: null, problem: `The command "${program}" was not found.` }
      : {
          exitCode: SHELL_CODES.notRunnable,
          signal: null,
          problem: `The command "${program}" could not be run (${messageOf(error)}).`,
        };
  } finally {
    if (stop?.aborted) send("SIGKILL");
    clearTimeout(deadline);
    stop?.removeEventListener("abort", onStop);
    for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
  }
}

function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch (error) {
    // It has ended. macOS says EPERM of a group that only waits to be reaped.
    if (systemCode(error) !== "ESRCH" && systemCode(error) !== "EPERM") throw error;
  }
}
