import * as vscode from "vscode";
import { storageRequest, type StorageRequest, type StorageView } from "../../model/pages/storage-messages";
import { describeProgress } from "../../model/wording";
import type { Arguments } from "../commands/arguments";
import type { TrackedFolder } from "../folders/tracked-folder";
import { openPage } from "../ui/page";
import { replyOf } from "../ui/reply";
import { openSetting, runCommand } from "../ui/run-command";

/** The window's one storage page. Measuring reads every tree, so it does not follow each save. */
export class StoragePanel implements vscode.Disposable {
  /** As last sent to the page. */
  view: StorageView | undefined;
  private panel: vscode.WebviewPanel | undefined;
  private folder: TrackedFolder | undefined;
  private measuring: AbortController | undefined;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly onError: (error: unknown) => void,
  ) {}

  async show(folder: TrackedFolder): Promise<void> {
    if (this.folder !== folder)
      this.view = { name: folder.name, folder: folder.folder, progress: null, stats: null, stores: null };
    this.folder = folder;
    // A page that loads, as a hidden one does again, asks for its figures.
    const wasVisible = this.panel?.visible;
    this.panel?.reveal();
    (this.panel ??= this.createPanel()).title = `Storage: ${folder.name}`;
    if (wasVisible) await this.refresh();
  }

  /** A failure is shown in the page, so this does not reject. */
  async refresh(): Promise<void> {
    const { folder } = this;
    if (!folder || !this.panel?.visible) return;
    this.measuring?.abort();
    const { signal } = (this.measuring = new AbortController());
    const post = (news: Partial<StorageView>): void => {
      if (signal.aborted || !this.view) return;
      this.view = { ...this.view, ...news };
      void this.panel?.webview.postMessage(this.view);
    };
    post({ progress: "Measuring…" });
    const stats = await replyOf(
      folder.call("stats", {}, { signal, onProgress: (now) => post({ progress: describeProgress(now) }) }),
    );
    const stores = await replyOf(folder.call("stores", {}, { signal }));
    post({ stats, stores, folder: folder.folder, progress: null });
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const panel = openPage(this.extensionUri, {
      viewType: "checkpoint.storage",
      title: "Storage",
      asset: "webview.storage",
    });
    const listener = panel.webview.onDidReceiveMessage((message: unknown) => {
      this.receive(message).catch(this.onError);
    });
    panel.onDidDispose(() => {
      listener.dispose();
      this.measuring?.abort();
      this.panel = this.folder = this.view = undefined;
    });

    return panel;
  }

  private async receive(message: unknown): Promise<void> {
    await this.perform(storageRequest.parse(message));
  }

  private perform(request: StorageRequest): Thenable<unknown> {
    const run = (command: string, given: Arguments = {}): Thenable<unknown> =>
      runCommand(command, { ...given, folder: this.folder?.key });
    switch (request.type) {
      case "refresh":
        return this.refresh();
      case "settings":
        return openSetting("checkpoint.retention");
      case "prune":
      case "doctor":
        return run(request.type);
      case "forget":
        return run("forgetFile", { path: request.path });
      case "removeStore":
        return run("removeStore", { from: request.folder });
      case "recoverWorktree":
        return run("recoverWorktree", { from: request.folder }).then(() => this.refresh());
      case "push":
      case "setRemotePassword":
      case "manageRemotes":
        return run(request.type, { remote: request.remote });
    }
  }
}
