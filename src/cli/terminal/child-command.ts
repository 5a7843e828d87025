import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { withoutLauncherVariables } from "../../agents/connect";
import { isMissing, messageOf } from "../../model/errors";

const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const SHELL_CODES = { notRunnable: 126, notFound: 127, signalled: 128 };

export interface ChildCommand {
  program: string;
  args: string[];
  directory: string;
  /** Sends its standard output to standard error. */
  keepStdoutClear: boolean;
}

export interface Ending {
  /** As a shell would give it. */
  exitCode: number;
  signal: NodeJS.Signals | null;
  /** Why it could not be started. */
  problem?: string;
}

/** Runs a program on this terminal, with no shell. Signals go to it, and leave this process running. */
export async function runChild({ program, args, directory, keepStdoutClear }: ChildCommand): Promise<Ending> {
  let passOn: (signal: NodeJS.Signals) => unknown = () => undefined;
  const onSignal = (signal: NodeJS.Signals): void => {
    // A terminal sends Ctrl-C to the child itself, and many programs take a second one as "abort now".
    if (signal !== "SIGINT" || ![0, 1, 2].some(isatty)) passOn(signal);
  };
  for (const signal of PASSED_ON) process.on(signal, onSignal);
  try {
    const child = spawn(program, args, {
      cwd: directory,
      env: withoutLauncherVariables(process.env),
      stdio: [0, keepStdoutClear ? 2 : 1, 2],
    });
    passOn = (signal) => child.kill(signal);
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
    for (const signal of PASSED_ON) process.off(signal, onSignal);
  }
}
