// A hook that fails can stop its agent. So whatever happens: one JSON object, nothing on stderr, and exit code 0.
import { Deadline } from "./deadline";
import { HookRun, type HookOptions } from "./hook-run";

/** Ends the process, so that neither an open input nor cancelled work can keep the agent waiting. */
export function runHookProcess(options: Omit<HookOptions, "script" | "environment">): Promise<never> {
  const { env: environment, argv, stdout } = process;
  let hasReplied = false;
  const finish = (): void => {
    if (hasReplied) return;
    hasReplied = true;
    deadline.cancel();
    stdout.write(`${JSON.stringify(hook.reply)}\n`, () => process.exit(0));
  };
  const fail = (error: unknown): void => {
    hook.log(error);
    finish();
  };
  // At the end of a session, only a loss that is known is reported: a busy machine can need this long just to start.
  const giveUp = (): void =>
    hook.isEnding ? finish() : fail("The hook ran out of time while it was finishing.");
  const deadline = new Deadline(environment, giveUp);
  const hook = new HookRun({ ...options, script: argv[1] ?? "", environment }, deadline);

  stdout.on("error", () => process.exit(0));
  process.removeAllListeners("warning").on("warning", (warning) => hook.log(warning));
  process.on("uncaughtException", fail).on("unhandledRejection", fail);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => deadline.expire());

  hook.run(process.stdin).then(finish, fail);
  return new Promise(() => undefined);
}
