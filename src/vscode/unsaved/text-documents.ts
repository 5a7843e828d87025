import * as vscode from "vscode";
import { tabOf, type DocumentKind } from "./document-kind";

export const textDocuments: DocumentKind<vscode.TextDocument> = {
  all: () => vscode.workspace.textDocuments,
  // `isDirty` is wrong for an untitled document: false after its first edit, true from the start if it has a path.
  hasUnsavedText: (document) => (document.isUntitled ? document.getText() !== "" : document.isDirty),
  textOf: (document) => Promise.resolve(document.getText()),
  versionOf: ({ version }) => String(version),
  open: (file) => vscode.workspace.openTextDocument(file),
  show,
  isActive: (document) => vscode.window.activeTextEditor?.document === document,

  // `openTextDocument` would pick another name, or tie the document to a file called "Untitled-1".
  async openUntitled(uri, { languageId }) {
    await vscode.commands.executeCommand("vscode.openWith", uri, "default", { preview: false });
    const document = vscode.workspace.textDocuments.find(
      (open) => open.isUntitled && open.uri.path === uri.path,
    );
    if (!document) throw new Error("the editor did not open it");
    const known = languageId && (await vscode.languages.getLanguages()).includes(languageId);
    return known ? vscode.languages.setTextDocumentLanguage(document, languageId) : document;
  },

  async prepareEdit(document, text) {
    const editor = await show(document);
    // Refused if the document changes before the edit arrives.
    return () =>
      editor.edit((builder) => {
        builder.replace(new vscode.Range(0, 0, document.lineCount, 0), text);
        if (text.includes("\n"))
          builder.setEndOfLine(vscode.EndOfLine[text.includes("\r\n") ? "CRLF" : "LF"]);
      });
  },
};

function show(document: vscode.TextDocument): Thenable<vscode.TextEditor> {
  return vscode.window.showTextDocument(document, {
    viewColumn: tabOf(document, vscode.TabInputText)?.group.viewColumn,
    preview: false,
  });
}
