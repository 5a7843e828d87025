import * as vscode from "vscode";
import type { Change } from "../../model/checkpoint";
import type { Side } from "../../model/operations";
import { pageMessage, type HostMessage } from "../../model/review-messages";
import type { FolderClient } from "../../service/client";
import { pageHtml } from "./page-html";
import { ReviewSession } from "./review-session";

export interface ReviewOptions {
  extensionUri: vscode.Uri;
  openFile: (client: FolderClient, from: Side, to: Side, change: Change) => Promise<void>;
  onError: (error: unknown) => void;
}

/** The window's one review page. Showing another comparison reuses it. */
export class ReviewPanels implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private session: ReviewSession | undefined;

  constructor(private readonly options: ReviewOptions) {}

  /** A comparison that fails is shown in the page, so this does not reject for it. */
  async show(client: FolderClient, from: Side, to: Side, options: { path?: string } = {}): Promise<void> {
    this.panel?.reveal();
    const panel = (this.panel ??= this.createPanel());
    this.session?.stop();
    this.session = new ReviewSession(client, from, to, {
      post: (message: HostMessage) => void panel.webview.postMessage(message),
      setTitle: (title) => (panel.title = title),
      prefersSideBySide: () => vscode.workspace.getConfiguration("diffEditor").get("renderSideBySide", true),
      openFile: this.options.openFile,
    });
    await this.session.load(options.path);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const assets = vscode.Uri.joinPath(this.options.extensionUri, "dist");
    const panel = vscode.window.createWebviewPanel("checkpoint.review", "Changes", vscode.ViewColumn.Active, {
      enableScripts: true,
      enableForms: false,
      localResourceRoots: [assets],
      // Opening a file in the diff editor hides the page, and the reader's place should survive that.
      retainContextWhenHidden: true,
    });
    const listener = panel.webview.onDidReceiveMessage((message: unknown) => {
      this.receive(message).catch(this.options.onError);
    });
    panel.onDidDispose(() => {
      listener.dispose();
      this.session?.stop();
      this.session = this.panel = undefined;
    });
    panel.webview.html = pageHtml(panel.webview, assets);
    return panel;
  }

  private async receive(message: unknown): Promise<void> {
    await this.session?.handle(pageMessage.parse(message));
  }
}
