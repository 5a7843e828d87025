import * as vscode from "vscode";

const SCHEME = "checkpoint-report";

/** Results that are too long for a notification, as read-only plain text. */
export class Reports implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);

  /** Replaces the report of that title, even in an open editor, and gives the way to show it. */
  publish(title: string, text: string): () => Thenable<unknown> {
    const uri = this.put(`${title}.txt`, text);
    return () => vscode.window.showTextDocument(uri);
  }

  put(path: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${path}` });
    this.texts.set(uri.path, text);
    this.changed.fire(uri);
    return uri;
  }

  provideTextDocumentContent({ path }: vscode.Uri): string {
    return (
      this.texts.get(path) ?? "This report is from before the window was reloaded. Run the command again."
    );
  }

  dispose(): void {
    vscode.Disposable.from(this.registration, this.changed).dispose();
  }
}
