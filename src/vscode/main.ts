import * as vscode from "vscode";
import { inEditorWords } from "../model/wording/remedy-buttons";
import { EngineWorker } from "../service/warm/engine-worker";
import { announceLostHooks } from "./agents/announce-loss";
import { announceHookUpdates } from "./agents/announce-update";
import { keepLauncher } from "./agents/launcher";
import { apiOver, type Api } from "./api";
import { CommandRecorder } from "./automatic/command-recorder";
import { keepEditorWrites } from "./automatic/editor-saves";
import { TaskWatcher } from "./automatic/tasks";
import { watchTerminals } from "./automatic/terminals";
import { BisectRunner } from "./bisect/bisect-runner";
import { BlameAnnotations } from "./blame/blame-annotations";
import { registerBlameHover } from "./blame/blame-hover";
import { BlamedLines } from "./blame/blamed-lines";
import { chatHandler, registerParticipant } from "./chat/answers";
import { bisectCommands } from "./commands/bisect";
import { briefCommands } from "./commands/brief";
import { bundleCommands } from "./commands/bundles";
import { checkCommands } from "./commands/checks";
import { compareCommands } from "./commands/compare";
import { connectCommands } from "./commands/connect";
import { conversationCommands } from "./commands/conversation";
import { coverageCommands } from "./commands/coverage";
import { fileHistoryCommands } from "./commands/file-history";
import { forgetCommands } from "./commands/forget";
import { forkCommands } from "./commands/fork";
import { gateCommands } from "./commands/gates";
import { healthCommands } from "./commands/health";
import { manageCommands } from "./commands/manage";
import { phaseCommands } from "./commands/phase";
import { registerCommands } from "./commands/register";
import { relinkCommands } from "./commands/relink";
import { remoteCommands } from "./commands/remotes";
import { restoreCommands } from "./commands/restore";
import { revertCommands } from "./commands/revert";
import { rewindCommands } from "./commands/rewind";
import { saveCommands } from "./commands/save";
import { searchCommands } from "./commands/search";
import { sessionCommands } from "./commands/session";
import { sessionListCommands } from "./commands/session-lists";
import { storageCommands } from "./commands/storage";
import { threadCommands } from "./commands/threads";
import { undoCommands } from "./commands/undo";
import { viewCommands } from "./commands/view";
import { workflowFileCommands } from "./commands/workflow-file";
import { CommitCommands } from "./commit/commit-commands";
import { registerCommentCommands } from "./comments/comment-commands";
import { CommentThreads } from "./comments/comment-threads";
import { CoverageTree } from "./coverage/coverage-tree";
import { FileHistoryTree } from "./file-history/file-history-tree";
import { warnOnceInContainer } from "./folders/container-notice";
import { Folders } from "./folders/folders";
import { logProtection } from "./folders/log-protection";
import { SettingsMirror } from "./folders/settings-mirror";
import { StoreLocation } from "./folders/store-location";
import { announceKeptFiles } from "./coverage/announce-kept";
import { announceDamage } from "./health/announce-damage";
import { announceLostHistory } from "./health/lost-history";
import { HistoryTree } from "./history/history-tree";
import { ViewOptions } from "./history/view-options";
import { ReviewActions } from "./pending/actions";
import { PendingChanges } from "./pending/pending-changes";
import { ReviewLoop } from "./pending/review-loop";
import { ReviewPanels } from "./review/review-panels";
import { announceGates } from "./session/announce-gates";
import { SessionTree } from "./session/session-tree";
import { showWorkflowProblems } from "./session/workflow-problems";
import { RemotePasswords } from "./sharing/passwords";
import { announceStorageProblems } from "./storage/announce-storage";
import { StoragePanel } from "./storage/storage-panel";
import { StoredFiles } from "./stored-files/stored-files";
import { registerTools } from "./tools/register";
import { publishContextKeys } from "./ui/context-keys";
import { announceInterruptions } from "./ui/interruptions";
import { Notifier } from "./ui/notifier";
import { Reports } from "./ui/reports";
import { StatusBar } from "./ui/status-bar";
import { worktreeCommands } from "./worktrees/worktree-commands";
import { WorktreesTree } from "./worktrees/worktrees-tree";
import { Writer } from "./writes/writer";

/** What the window shows. VS Code gives tests no other way to read it. Only a window that runs tests gets it. */
export interface Shown {
  history: HistoryTree;
  fileHistory: FileHistoryTree;
  blame: BlameAnnotations;
  coverage: CoverageTree;
  session: SessionTree;
  storage: StoragePanel;
  statusBar: vscode.StatusBarItem;
  chat: vscode.ChatRequestHandler;
  reviewLoop: ReviewLoop;
}

let worker: EngineWorker | undefined;

export function activate(context: vscode.ExtensionContext): Api & { shown?: Shown } {
  const log = vscode.window.createOutputChannel("Checkpoint", { log: true });
  const { version } = context.extension.packageJSON as { version: string };
  log.info(
    `Checkpoint ${version} in VS Code ${vscode.version}, on ${process.platform} with Node ${process.version}`,
  );
  const notifier = new Notifier(log);
  const passwords = new RemotePasswords(context.secrets);
  worker = new EngineWorker({
    script: context.asAbsolutePath("dist/worker.js"),
    environment: process.env,
    isRestricted: !vscode.workspace.isTrusted,
    onLog: (notice) => log.warn(inEditorWords(notice)),
    storedPassword: (url) => passwords.get(url),
  });
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(() => worker?.endRestrictedMode()));
  const workspaceStorage = (context.storageUri ?? context.globalStorageUri).fsPath;
  const location = new StoreLocation(workspaceStorage, context.globalState, notifier);
  const mirror = new SettingsMirror(context.globalState, notifier);
  const folders = new Folders({ worker, location, notifier, mirror });
  const viewOptions = new ViewOptions(context.workspaceState);
  const history = new HistoryTree(folders, viewOptions);
  const fileHistory = new FileHistoryTree(folders);
  const blamed = new BlamedLines(folders);
  const blame = new BlameAnnotations(blamed);
  const coverage = new CoverageTree(folders);
  const worktrees = new WorktreesTree(folders);
  const session = new SessionTree(folders);
  const recorder = new CommandRecorder(folders, log);
  const tasks = new TaskWatcher(folders, recorder);
  const chat = chatHandler(folders);
  const reports = new Reports();
  const statusBar = new StatusBar(folders);
  const bisects = new BisectRunner(notifier);
  const storage = new StoragePanel(context.extensionUri, (error) => notifier.error(error));
  const writer = new Writer(notifier);
  const pending = new PendingChanges(folders, log);
  const comments = new CommentThreads(folders, pending, log);
  const reviewActions = new ReviewActions(pending, writer, notifier);
  const reviewLoop = new ReviewLoop(folders, pending, reviewActions, viewOptions, notifier);
  const commits = new CommitCommands(folders, pending, reports, notifier, workspaceStorage);
  const panels = new ReviewPanels({
    extensionUri: context.extensionUri,
    folders,
    pending,
    writer,
    memento: context.globalState,
    workspaceState: context.workspaceState,
    onError: (error) => notifier.error(error),
  });

  context.subscriptions.push(
    log,
    folders,
    viewOptions,
    history,
    fileHistory,
    blame,
    registerBlameHover(blamed, blame),
    coverage,
    worktrees,
    session,
    tasks,
    reports,
    statusBar,
    pending,
    reviewLoop,
    commits,
    panels,
    storage,
    bisects,
    comments,
    registerCommentCommands(comments, notifier),
    new StoredFiles(folders, reviewLoop.documents),
    publishContextKeys(folders, viewOptions),
    logProtection(folders, log),
    announceInterruptions(folders, notifier),
    announceKeptFiles(folders, notifier),
    announceLostHistory(folders, notifier),
    announceGates(folders, notifier, context.globalState),
    announceStorageProblems(folders, notifier, context.globalState),
    announceLostHooks(folders, notifier, context.globalState),
    announceHookUpdates(folders, notifier, context.globalState),
    announceDamage(folders, notifier, context.globalState),
    showWorkflowProblems(folders),
    watchTerminals(recorder, tasks),
    keepEditorWrites(folders, log),
    registerParticipant(chat, log),
    registerTools(context, folders, writer, log),
    warnOnceInContainer(folders, notifier, context.globalState),
    keepLauncher(context, folders, notifier),
    registerCommands(notifier, {
      ...saveCommands(folders, notifier),
      ...phaseCommands(folders, notifier),
      ...sessionCommands(folders),
      ...sessionListCommands(folders),
      ...gateCommands(folders, panels, notifier),
      ...briefCommands(folders, notifier),
      ...checkCommands(folders, recorder, notifier),
      ...workflowFileCommands(folders),
      ...restoreCommands(folders, writer, panels, notifier),
      ...revertCommands(folders, writer),
      ...rewindCommands(folders, writer, panels, notifier),
      ...forkCommands(folders, writer, notifier),
      ...threadCommands(folders, writer, panels),
      ...worktreeCommands(folders, worktrees.known, writer, notifier),
      ...bisectCommands(folders, bisects, notifier),
      ...undoCommands(folders, writer),
      ...commits.commands,
      ...panels.takingKeys(reviewLoop.commands),
      ...compareCommands(folders, panels, pending),
      ...fileHistoryCommands(folders, fileHistory),
      toggleBlame: () => blame.toggle(),
      ...searchCommands(folders, panels),
      ...manageCommands(folders),
      ...healthCommands(folders, reports, notifier),
      ...storageCommands(folders, storage, notifier),
      ...forgetCommands(folders, fileHistory, storage, notifier),
      ...bundleCommands(folders, notifier),
      ...remoteCommands(folders, passwords, storage, notifier),
      ...relinkCommands(folders, notifier),
      ...coverageCommands(folders, notifier),
      ...connectCommands(context, folders, reports, notifier),
      ...conversationCommands(folders, panels, reports, notifier),
      ...viewCommands(folders, viewOptions, log),
    }),
  );
  const api = apiOver(folders);
  if (context.extensionMode !== vscode.ExtensionMode.Test) return api;
  const shown = { history, fileHistory, blame, coverage, session, storage, statusBar: statusBar.item, chat };
  return { ...api, shown: { ...shown, reviewLoop } };
}

export async function deactivate(): Promise<void> {
  await worker?.close();
}
