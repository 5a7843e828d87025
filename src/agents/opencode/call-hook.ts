// Runs the hook process for one payload.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { checkpointHome } from "../../service/stores/places";
import { fieldOf, pluginHookCommand } from "../connect/commands";

/** Gives the context for the model, if the hook has any. */
export async function callHook(
  payload: object,
  environment: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<string | undefined> {
  signal.throwIfAborted();
  const { command, args } = pluginHookCommand(checkpointHome(environment));
  const child = spawn(command, args, {
    env: environment,
    stdio: ["pipe", "pipe", "ignore"],
    // In its own process group, the Ctrl+C that ends opencode does not cancel the checkpoint.
    detached: process.platform !== "win32",
    windowsHide: true,
    signal,
    killSignal: "SIGKILL",
  });
  let inputError: Error | undefined;
  child.stdin.on("error", (error) => (inputError = error)).end(JSON.stringify(payload));
  const [reply] = await Promise.all([text(child.stdout), once(child, "close")]);
  if (child.exitCode !== 0) throw new Error("The launcher could not run.");
  if (inputError) throw inputError;
  const context = fieldOf(JSON.parse(reply), "context");
  return typeof context === "string" && !signal.aborted ? context : undefined;
}
