import * as vscode from "vscode";
import { pageMessage, type ReviewKey } from "../../model/pages/review-messages";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { PendingChanges } from "../pending/pending-changes";
import { openChange } from "../stored-files/open-change";
import { fillPage, openPage, type Page } from "../ui/page";
import { runCommand } from "../ui/run-command";
import type { Writer } from "../writes/writer";
import { FolderReview } from "./folder-review";
import { writeFromPage } from "./page-writes";
import type { ReviewHost } from "./review-host";
import type { Sides } from "./sides";

export const SHOWS_CONVERSATION = "review.showsConversation";

export interface ReviewOptions {
  extensionUri: vscode.Uri;
  folders: Folders;
  pending: PendingChanges;
  writer: Writer;
  memento: vscode.Memento;
  workspaceState: vscode.Memento;
  onError: (error: unknown) => void;
}

/** One tab with the review page in it. Showing another comparison reuses it. */
export class ReviewTab implements vscode.Disposable {
  private readonly page: Page;
  private panel: vscode.WebviewPanel | undefined;
  private folder: TrackedFolder | undefined;
  private review: FolderReview | undefined;

  constructor(
    private readonly options: ReviewOptions,
    page: Pick<Page, "viewType" | "title">,
  ) {
    // Opening a file in the diff editor hides the page, and the reader's place should survive that.
    this.page = { ...page, asset: "webview", retainContextWhenHidden: true };
  }

  get isActive(): boolean {
    return this.panel?.active ?? false;
  }

  show(folder: TrackedFolder, sides: Sides, path?: string): Promise<void> {
    this.panel?.reveal();
    return this.open(
      this.panel ?? this.hold(openPage(this.options.extensionUri, this.page)),
      folder,
      sides,
      path,
    );
  }

  /** Fills a tab that VS Code has brought back after a reload. */
  async revive(panel: vscode.WebviewPanel, folder: TrackedFolder | undefined, sides: Sides): Promise<void> {
    if (this.panel || !folder) return void panel.dispose();
    fillPage(panel, this.options.extensionUri, this.page);
    await this.open(this.hold(panel), folder, sides);
  }

  press(key: ReviewKey): void {
    this.review?.press(key);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private open(
    panel: vscode.WebviewPanel,
    folder: TrackedFolder,
    sides: Sides,
    path?: string,
  ): Promise<void> {
    if (!this.review || this.folder !== folder) {
      this.review?.stop();
      this.folder = folder;
      this.review = new FolderReview(folder, this.hostFor(panel, folder));
    }
    return this.review.open(sides, path);
  }

  private hostFor(panel: vscode.WebviewPanel, folder: TrackedFolder): ReviewHost {
    const { memento, pending, writer } = this.options;
    return {
      post: (message) => void panel.webview.postMessage(message),
      setTitle: (title) => (panel.title = title),
      prefersSideBySide: () => vscode.workspace.getConfiguration("diffEditor").get("renderSideBySide", true),
      showsConversation: () => memento.get<boolean>(SHOWS_CONVERSATION),
      rememberConversation: async (isShown) => memento.update(SHOWS_CONVERSATION, isShown),
      openTranscript: async (ref) => runCommand("showTranscript", { folder: folder.key, ref, raw: true }),
      openFile: (...what) => openChange(folder, ...what),
      write: (write) => writeFromPage(writer, folder, write),
      pending: {
        review: () => pending.reviewOf(folder),
        failure: () => pending.failureOf(folder),
        refresh: () => pending.refresh(folder),
      },
      run: async (command, given) => runCommand(command, { ...given, folder: folder.key }),
    };
  }

  private hold(panel: vscode.WebviewPanel): vscode.WebviewPanel {
    const { folders, pending, onError } = this.options;
    const followHistory = (): void => {
      if (panel.visible) this.review?.follow().catch(onError);
    };
    const followPending = (): void => {
      if (panel.visible) this.review?.followPending().catch(onError);
    };
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: unknown) => {
        this.receive(message).catch(onError);
      }),
      panel.onDidChangeViewState(followHistory),
      panel.onDidChangeViewState(followPending),
      folders.onDidChange(followHistory),
      pending.onDidChange(followPending),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.review?.stop();
      this.review = this.folder = this.panel = undefined;
    });
    return (this.panel = panel);
  }

  private async receive(message: unknown): Promise<void> {
    await this.review?.handle(pageMessage.parse(message));
  }
}
