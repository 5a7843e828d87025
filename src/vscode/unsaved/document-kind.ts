import * as vscode from "vscode";
import type { UnsavedEdit } from "../../model/results";

export type EditorDocument = vscode.TextDocument | vscode.NotebookDocument;

/** What text documents and notebooks do differently when their unsaved text is read or replaced. */
export interface DocumentKind<Document extends EditorDocument> {
  all(): readonly Document[];
  hasUnsavedText(document: Document): boolean;
  textOf(document: Document): Promise<string>;
  /** Changes with every edit. */
  versionOf(document: Document): string;
  open(file: vscode.Uri): Thenable<Document>;
  openUntitled(uri: vscode.Uri, edit: UnsavedEdit): Promise<Document>;
  show(document: Document): Thenable<unknown>;
  isActive(document: Document): boolean;
  /** Does the slow work first. The function that it gives replaces the text at once, or says false. */
  prepareEdit(document: Document, text: string): Promise<() => Thenable<boolean>>;
}

export function tabOf(
  { uri }: EditorDocument,
  kind: typeof vscode.TabInputText | typeof vscode.TabInputNotebook,
): vscode.Tab | undefined {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .find(({ input }) => input instanceof kind && input.uri.toString() === uri.toString());
}
