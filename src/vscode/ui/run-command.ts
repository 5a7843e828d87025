// Commands and context keys are named without the `checkpoint.` in front.
import * as vscode from "vscode";
import type { Arguments } from "../commands/arguments";

export function runCommand<Result = unknown>(name: string, given?: Arguments): Thenable<Result> {
  return vscode.commands.executeCommand<Result>(`checkpoint.${name}`, given);
}

/** A notification's button that runs a command. */
export function offer(name: string, given?: Arguments): () => unknown {
  return () => runCommand(name, given);
}

/** Sets a key that the `when` clauses in package.json read. */
export function setContext(key: string, value: unknown): Thenable<unknown> {
  return vscode.commands.executeCommand("setContext", `checkpoint.${key}`, value);
}

/** Checkpoint's settings belong to the machine, so a remote window lists them only under Remote. */
export function openSetting(query: string): Thenable<unknown> {
  const command = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
  return vscode.commands.executeCommand(`workbench.action.${command}`, { query });
}
