import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import { setContext } from "../ui/run-command";

/** One server for each folder. Restricted Mode gets none, since it would run a program. */
export function serverDefinitions(
  folders: readonly { name: string; key: string }[],
  script: string,
): vscode.McpStdioServerDefinition[] {
  if (!vscode.workspace.isTrusted) return [];
  const { CHECKPOINT_HOME } = process.env;
  return folders.map(
    ({ name, key }) =>
      new vscode.McpStdioServerDefinition(
        folders.length > 1 ? `Checkpoint (${name})` : "Checkpoint",
        process.execPath,
        [script, "-C", key, "mcp"],
        { ELECTRON_RUN_AS_NODE: "1", ...(CHECKPOINT_HOME && { CHECKPOINT_HOME }) },
      ),
  );
}

export function provideMcpServer(folders: Folders, script: string): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const provider = vscode.lm.registerMcpServerDefinitionProvider("checkpoint.mcp", {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () => serverDefinitions(folders.all, script),
  });
  void setContext("providesMcp", true);
  return vscode.Disposable.from(
    provider,
    changed,
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()),
  );
}
