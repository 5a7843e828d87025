import * as vscode from "vscode";

/** Checkpoint's settings belong to the machine, so a remote window lists them only under Remote. */
export function openSetting(query: string): Thenable<unknown> {
  const command = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
  return vscode.commands.executeCommand(`workbench.action.${command}`, { query });
}
