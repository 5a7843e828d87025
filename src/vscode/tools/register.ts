import * as vscode from "vscode";
import { TOOLS } from "../../agents/tools/table";
import { messageOf } from "../../model/errors";
import type { Folders } from "../folders/folders";
import { setContext } from "../ui/run-command";
import type { Writer } from "../writes/writer";
import { EditorTool } from "./editor-tool";
import { WRITE_TOOLS_KEY } from "./manifest";

/** Gives the editor's agent the tools in one way only, or each would show twice. Some editors have neither. */
export function registerTools(
  context: vscode.ExtensionContext,
  folders: Folders,
  writer: Writer,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  const ways = {
    "language-model tools": () => registerEditorTools(folders, writer),
    "an MCP server": () => provideMcpServer(folders, context.asAbsolutePath("dist/cli.js")),
  };
  for (const [name, register] of Object.entries(ways)) {
    try {
      return register();
    } catch (error) {
      log.info(`This editor does not take ${name} from an extension: ${messageOf(error)}`);
    }
  }
  return vscode.Disposable.from();
}

function registerEditorTools(folders: Folders, writer: Writer): vscode.Disposable {
  const registered: vscode.Disposable[] = [];
  try {
    for (const tool of TOOLS)
      registered.push(vscode.lm.registerTool(tool.name, new EditorTool(tool, folders, writer)));
  } catch (error) {
    vscode.Disposable.from(...registered).dispose();
    throw error;
  }
  const publish = (): void => {
    const mayWrite = folders.all.some(({ config }) => config?.["agents.writeTools"]);
    void vscode.commands.executeCommand("setContext", WRITE_TOOLS_KEY, mayWrite);
  };
  publish();
  return vscode.Disposable.from(...registered, folders.onDidChange(publish));
}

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

function provideMcpServer(folders: Folders, script: string): vscode.Disposable {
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
