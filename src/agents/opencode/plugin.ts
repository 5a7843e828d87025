// Checkpoint's plugin for opencode, which has no command hooks. It runs inside opencode, and passes each event to
// the same hook process that the other agents run. What an event means is in hooks/dialects/opencode.ts.
import { messageOf } from "../../model/errors";
import { locateFolder } from "../../service/stores/locate";
import { isConnected } from "../connect/connected";
import { logFailure } from "../hooks/hook-log";
import { HOOK_TIMEOUT_SECONDS } from "../hooks/subscriptions";
import type { PluginHooks, PluginInput } from "./api";
import { Forwarder } from "./forwarder";

/** The file that `connect` installs calls this. Files from every earlier release must go on working with it. */
export function start(
  input: PluginInput,
  home: string,
  timeoutMs = HOOK_TIMEOUT_SECONDS * 1000,
): PluginHooks {
  const environment = { ...process.env, CHECKPOINT_HOME: home };
  const forwarder = new Forwarder(input, environment);
  let queue = Promise.resolve();

  /** One event at a time, so that the end of a turn, which opencode does not wait for, precedes the next prompt. */
  const enqueue = (work: (signal: AbortSignal) => Promise<void>): Promise<void> => {
    // The time in the queue counts, so that stuck hooks do not add up.
    const signal = AbortSignal.timeout(timeoutMs);
    queue = queue
      .then(async () => {
        signal.throwIfAborted();
        const folder = locateFolder({ directory: input.directory, environment });
        if (isConnected({ folder, environment }, "opencode")) await untilAborted(work(signal), signal);
      })
      .catch((error: unknown) =>
        logFailure(environment, "opencode", `The plugin failed: ${messageOf(error)}`),
      );
    return queue;
  };

  return {
    "command.execute.before": (command) => enqueue(() => forwarder.command(command)),
    "chat.message": (_input, { message, parts }) =>
      enqueue((signal) => forwarder.message(message, parts, signal)),
    "tool.execute.before": (call, { args }) => enqueue((signal) => forwarder.beforeTool(call, args, signal)),
    "tool.execute.after": (call, result) => enqueue((signal) => forwarder.afterTool(call, result, signal)),
    "experimental.session.compacting": ({ sessionID }) =>
      enqueue((signal) => forwarder.compacting(sessionID, signal)),
    async event({ event: { type, properties } }) {
      const { sessionID, part } = properties ?? {};
      if (type === "session.idle" && sessionID) await enqueue((signal) => forwarder.idle(sessionID, signal));
      // A tool that fails gets no `tool.execute.after`.
      if (type === "message.part.updated" && part?.state?.status === "error")
        await enqueue((signal) => forwarder.failedTool(part, signal));
    },
    // `opencode run` exits as soon as the session is idle. It waits for this, and so for the rest of the queue.
    dispose: () => enqueue((signal) => forwarder.dispose(signal)),
  };
}

function untilAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(new Error("It ran out of time, and let opencode go on."));
    signal.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}
