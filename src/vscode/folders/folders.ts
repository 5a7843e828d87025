import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { WORKFLOW_FILE } from "../../model/workflow";
import { mostUrgent, type ProtectionState } from "./protection";
import { isDoneTyping, MIRRORED_SETTINGS } from "./settings";
import { TrackedFolder, type FolderServices } from "./tracked-folder";

/** Ages are shown to the minute. */
const REFRESH_MS = 60_000;

/** The id that ties together what is done to several folders at once. */
export function groupFor(folders: readonly unknown[]): string | undefined {
  return folders.length > 1 ? randomUUID() : undefined;
}

/** The window's folders that are on a disk, in the workspace's order. */
export class Folders implements vscode.Disposable {
  all: readonly TrackedFolder[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly watchers = new Map<TrackedFolder, vscode.Disposable>();
  private readonly timer = setInterval(() => void this.refresh(), REFRESH_MS);
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.follow()),
    vscode.workspace.onDidChangeConfiguration((event) => this.applySettings(event)),
  );

  constructor(private readonly services: FolderServices) {
    this.follow();
  }

  /** That of the least protected folder. */
  get state(): ProtectionState | undefined {
    return mostUrgent(this.all.map(({ protection }) => protection.state));
  }

  /** Every folder, for a command that cannot work without one. */
  required(): readonly TrackedFolder[] {
    if (this.all.length > 0) return this.all;
    throw vscode.workspace.workspaceFolders?.length
      ? new CheckpointError(
          "FOLDER_MISSING",
          "This workspace has no folder on a disk.",
          "Open a local copy of it.",
        )
      : new CheckpointError("FOLDER_MISSING", "No folder is open.", "Open a folder to use Checkpoint.");
  }

  /** By path, real path or name. */
  named(name: string): TrackedFolder {
    const found =
      this.required().find(({ key, folder }) => key === name || folder === name) ??
      this.all.find((folder) => folder.name === name);
    if (found) return found;
    throw new CheckpointError(
      "FOLDER_MISSING",
      `The folder "${name}" is not open in this window.`,
      `Open it, or choose one of: ${this.all.map((folder) => folder.name).join(", ")}.`,
    );
  }

  ofActiveEditor(): TrackedFolder | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const owner = uri && vscode.workspace.getWorkspaceFolder(uri);
    return this.all.find(({ key }) => key === owner?.uri.fsPath);
  }

  async refresh(): Promise<void> {
    await Promise.all(this.all.map((folder) => folder.refresh()));
  }

  dispose(): void {
    clearInterval(this.timer);
    vscode.Disposable.from(this.listeners, this.changed, ...this.watchers.values()).dispose();
  }

  private follow(): void {
    const before = this.all;
    const onDisk = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    this.all = onDisk.map((open) => {
      const folder = before.find(({ key }) => key === open.uri.fsPath) ?? this.track(open);
      folder.name = open.name;
      return folder;
    });
    for (const removed of before.filter((folder) => !this.all.includes(folder))) {
      this.watchers.get(removed)?.dispose();
      this.watchers.delete(removed);
      removed.close().catch((error: unknown) => this.services.notifier.error(error));
    }
    const added = this.all.filter((folder) => !before.includes(folder));
    const group = groupFor(added);
    if (added.length > 0)
      void Promise.all(added.map((folder) => folder.start(group))).then(() => this.offerMove());
    this.changed.fire();
  }

  private track(open: vscode.WorkspaceFolder): TrackedFolder {
    const folder = new TrackedFolder(open, this.services, {
      keepsUntitled: (asking) => asking === this.all[0],
      onChange: () => this.changed.fire(),
    });
    // A checkout changes which branch the history can be limited to. Git replaces HEAD by a rename.
    const head = new vscode.RelativePattern(vscode.Uri.joinPath(open.uri, ".git"), "HEAD");
    const watchers = [head, new vscode.RelativePattern(open.uri, WORKFLOW_FILE)].map((pattern) => {
      const watcher = vscode.workspace.createFileSystemWatcher(pattern);
      for (const on of [watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete])
        on(() => folder.refresh());
      return watcher;
    });
    this.watchers.set(folder, vscode.Disposable.from(...watchers));
    return folder;
  }

  private async offerMove(): Promise<void> {
    if (await isDoneTyping("storeLocation")) this.services.location.offerMove(() => this.all);
  }

  private applySettings(event: vscode.ConfigurationChangeEvent): void {
    if (event.affectsConfiguration("checkpoint.storeLocation")) void this.offerMove();
    for (const folder of this.all) {
      for (const key of MIRRORED_SETTINGS) {
        if (event.affectsConfiguration(`checkpoint.${key}`)) void this.services.mirror.apply(folder, key);
      }
    }
  }
}
