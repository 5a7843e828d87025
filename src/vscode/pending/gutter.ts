import * as vscode from "vscode";
import { reviewedUri } from "../stored-files/stored-uri";
import type { MarkedDocuments } from "./marked-documents";

/**
 * VS Code's own gutter marks and their peek, against the reviewed file. The stable API gives them only to a source
 * control, which the Source Control view lists, so there is one only between `show` and `dispose`.
 */
export class Gutter implements vscode.QuickDiffProvider, vscode.Disposable {
  private control: vscode.SourceControl | undefined;

  constructor(private readonly documents: MarkedDocuments) {}

  get isShown(): boolean {
    return this.control !== undefined;
  }

  show(): void {
    if (this.control) return;
    // With a root it could come before git, which would then judge staged lines against the reviewed file.
    this.control = vscode.scm.createSourceControl("checkpoint", "Checkpoint Review");
    this.control.inputBox.visible = false;
    this.control.count = 0;
    this.control.quickDiffProvider = this;
  }

  provideOriginalResource(uri: vscode.Uri): vscode.Uri | undefined {
    const waiting = this.documents.waitingIn({ uri });
    return waiting && waiting.file.kind !== "deleted" ? reviewedUri(waiting) : undefined;
  }

  dispose(): void {
    this.control?.dispose();
    this.control = undefined;
  }
}
