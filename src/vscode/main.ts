import * as vscode from "vscode";
import { EngineWorker } from "../service/engine-worker";
import { compareCommands } from "./commands/compare";
import { coverageCommands } from "./commands/coverage";
import { healthCommands } from "./commands/health";
import { manageCommands } from "./commands/manage";
import { registerCommands } from "./commands/register";
import { relinkCommands } from "./commands/relink";
import { restoreCommands } from "./commands/restore";
import { saveCommands } from "./commands/save";
import { undoCommands } from "./commands/undo";
import { viewCommands } from "./commands/view";
import { CoverageTree } from "./coverage/coverage-tree";
import { warnOnceInContainer } from "./folders/container-notice";
import { Folders } from "./folders/folders";
import { announceLostHistory } from "./health/lost-history";
import { Reports } from "./health/reports";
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
  coverage: CoverageTree;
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
  const coverage = new CoverageTree(folders);
  const reports = new Reports();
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
    coverage,
    reports,
    statusBar,
    panels,
    new StoredFiles(folders),
    publishContextKeys(folders, viewOptions),
    announceInterruptions(folders, notifier),
    announceLostHistory(folders, notifier),
    warnOnceInContainer(folders, notifier, context.globalState),
    registerCommands(notifier, {
      ...saveCommands(folders, notifier),
      ...restoreCommands(folders, writer, panels, notifier),
      ...undoCommands(folders, writer),
      ...compareCommands(folders, panels),
      ...manageCommands(folders),
      ...healthCommands(folders, reports, notifier),
      ...relinkCommands(folders, notifier),
      ...coverageCommands(folders, coverage, notifier),
      ...viewCommands(folders, history, viewOptions, log),
    }),
  );
  return { history, coverage, statusBar: statusBar.item };
}

export async function deactivate(): Promise<void> {
  await worker?.close();
}
