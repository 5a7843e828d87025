import * as vscode from "vscode";
import { EngineWorker } from "../service/engine-worker";
import { compareCommands } from "./commands/compare";
import { manageCommands } from "./commands/manage";
import { registerCommands } from "./commands/register";
import { restoreCommands } from "./commands/restore";
import { saveCommands } from "./commands/save";
import { undoCommands } from "./commands/undo";
import { viewCommands } from "./commands/view";
import { warnOnceInContainer } from "./folders/container-notice";
import { Folders } from "./folders/folders";
import { HistoryTree } from "./history/history-tree";
import { ViewOptions } from "./history/view-options";
import { ReviewPanels } from "./review/review-panels";
import { openChange } from "./stored-files/open-change";
import { StoredFiles } from "./stored-files/stored-files";
import { publishContextKeys } from "./ui/context-keys";
import { announceInterruptions } from "./ui/interruptions";
import { Notifier } from "./ui/notifier";
import { StatusBar } from "./ui/status-bar";
import { Writer } from "./writes/writer";

/** What the window shows. VS Code gives tests no other way to read it. Not a stable API. */
export interface Shown {
  history: HistoryTree;
  statusBar: vscode.StatusBarItem;
}

let worker: EngineWorker | undefined;

export function activate(context: vscode.ExtensionContext): Shown {
  const log = vscode.window.createOutputChannel("Checkpoint", { log: true });
  const notifier = new Notifier(log);
  worker = new EngineWorker({
    script: context.asAbsolutePath("dist/worker.js"),
    environment: process.env,
    onLog: (message) => log.info(message),
  });
  const storeParent = (context.storageUri ?? context.globalStorageUri).fsPath;
  const folders = new Folders({ worker, storeParent, notifier });
  const viewOptions = new ViewOptions(context.workspaceState);
  const history = new HistoryTree(folders, viewOptions);
  const statusBar = new StatusBar(folders);
  const writer = new Writer(notifier);
  const panels = new ReviewPanels({
    extensionUri: context.extensionUri,
    openFile: openChange,
    onError: (error) => notifier.error(error),
  });

  context.subscriptions.push(
    log,
    folders,
    viewOptions,
    history,
    statusBar,
    panels,
    new StoredFiles(folders),
    publishContextKeys(folders, viewOptions),
    announceInterruptions(folders, notifier),
    warnOnceInContainer(folders, notifier, context.globalState),
    registerCommands(notifier, {
      ...saveCommands(folders, notifier),
      ...restoreCommands(folders, writer, panels, notifier),
      ...undoCommands(folders, writer),
      ...compareCommands(folders, panels),
      ...manageCommands(folders),
      ...viewCommands(folders, history, viewOptions, log),
    }),
  );
  return { history, statusBar: statusBar.item };
}

export async function deactivate(): Promise<void> {
  await worker?.close();
}
