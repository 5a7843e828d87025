import * as vscode from "vscode";
import type { Side } from "../../model/operations";
import { pageMessage } from "../../model/pages/review-messages";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { openChange } from "../stored-files/open-change";
import { openPage } from "../ui/page";
import { runCommand } from "../ui/run-command";
import type { Writer } from "../writes/writer";
import { writeFromPage } from "./page-writes";
import { FolderReview } from "./folder-review";
import { sidesOfTurn } from "./sides";

const SHOWS_CONVERSATION = "review.showsConversation";

export interface ReviewOptions {
  extensionUri: vscode.Uri;
  folders: Folders;
  writer: Writer;
  memento: vscode.Memento;
  onError: (error: unknown) => void;
}

/** The window's one review page. Showing another comparison reuses it. */
export class ReviewPanels implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private folder: TrackedFolder | undefined;
  private review: FolderReview | undefined;

  constructor(private readonly options: ReviewOptions) {}

  /** A comparison that fails is shown in the page, so this does not reject for it. */
  async show(folder: TrackedFolder, from: Side, to: Side, options: { path?: string } = {}): Promise<void> {
    this.panel?.reveal();
    const panel = (this.panel ??= this.createPanel());
    if (!this.review || this.folder !== folder) {
      this.review?.stop();
      this.folder = folder;
      this.review = new FolderReview(folder, {
        post: (message) => void panel.webview.postMessage(message),
        setTitle: (title) => (panel.title = title),
        prefersSideBySide: () =>
          vscode.workspace.getConfiguration("diffEditor").get("renderSideBySide", true),
        showsConversation: () => this.options.memento.get<boolean>(SHOWS_CONVERSATION),
        rememberConversation: async (isShown) => this.options.memento.update(SHOWS_CONVERSATION, isShown),
        openTranscript: async (ref) => runCommand("showTranscript", { folder: folder.key, ref, raw: true }),
        openFile: (...what) => openChange(folder, ...what),
        write: (write) => writeFromPage(this.options.writer, folder, write),
      });
    }
    await this.review.open({ from, to }, options.path);
  }

  /** Shows a turn with its conversation unfolded. */
  async showConversation(folder: TrackedFolder, ref: string): Promise<void> {
    await this.options.memento.update(SHOWS_CONVERSATION, true);
    const { from, to } = sidesOfTurn(ref);
    await this.show(folder, from, to);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const panel = openPage(this.options.extensionUri, {
      viewType: "checkpoint.review",
      title: "Changes",
      asset: "webview",
      // Opening a file in the diff editor hides the page, and the reader's place should survive that.
      retainContextWhenHidden: true,
    });
    const followHistory = (): void => {
      if (panel.visible) this.review?.follow().catch(this.options.onError);
    };
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: unknown) => {
        this.receive(message).catch(this.options.onError);
      }),
      panel.onDidChangeViewState(followHistory),
      this.options.folders.onDidChange(followHistory),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.review?.stop();
      this.review = this.folder = this.panel = undefined;
    });

    return panel;
  }

  private async receive(message: unknown): Promise<void> {
    await this.review?.handle(pageMessage.parse(message));
  }
}
