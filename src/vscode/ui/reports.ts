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
    const uri = this.put(`/${title}.txt`, text);
    return () => vscode.window.showTextDocument(uri);
  }

  /** `version` tells apart texts of one path, which a diff would otherwise show as a rename. */
  put(path: string, text: string, version = ""): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: version });
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
    return uri;
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return (
      this.texts.get(uri.toString()) ??
      "This report is from before the window was reloaded. Run the command again."
    );
  }

  dispose(): void {
    vscode.Disposable.from(this.registration, this.changed).dispose();
  }
}
