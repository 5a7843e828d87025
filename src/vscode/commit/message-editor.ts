// The tab in which a commit's message is edited.
import * as vscode from "vscode";
import type { CommitDraft } from "../../model/commit";
import { messageIn, textToEdit } from "../../model/wording/commit";
import { MESSAGE_SCHEME, MessageFiles, tabsOf, uriOf, type Subject } from "./message-files";

/** In a remote window, the keyboard is on a machine that is not known. */
const KEYS = vscode.env.remoteName
  ? "Ctrl/Cmd+Enter"
  : process.platform === "darwin"
    ? "Cmd+Enter"
    : "Ctrl+Enter";
const HOW_TO = `${KEYS} commits. Closing this tab cancels.`;

export class MessageEditor implements vscode.Disposable {
  private readonly files: MessageFiles;
  private readonly lenses = vscode.languages.registerCodeLensProvider(
    { scheme: MESSAGE_SCHEME },
    { provideCodeLenses },
  );

  constructor(directory: string) {
    this.files = new MessageFiles(directory);
  }

  /** A message that is open already stays as it was typed, over the new list of files. */
  async show(subject: Subject, draft: CommitDraft): Promise<void> {
    const uri = uriOf(subject);
    const isOpen = tabsOf(uri).length > 0 && this.files.get(uri) !== undefined;
    const message = isOpen ? (await this.read(uri)).message : draft.message;
    const text = textToEdit(message, draft, HOW_TO);
    if (!isOpen) this.files.set(uri, text, draft.digest);
    const document = await vscode.workspace.openTextDocument(uri);
    // The editor may also still hold the text of a tab that was closed.
    if (document.getText() !== text) {
      const edit = new vscode.WorkspaceEdit();
      edit.replace(uri, new vscode.Range(0, 0, document.lineCount, 0), text);
      if (!(await vscode.workspace.applyEdit(edit)))
        throw new Error("the commit's list of files could not be shown");
      await document.save();
    }
    this.files.set(uri, this.files.get(uri)?.text ?? text, draft.digest);
    await vscode.window.showTextDocument(document, {
      preview: false,
      selection: new vscode.Range(0, 0, 0, 0),
    });
  }

  /** The message as it is shown, and the digest of the plan that is shown under it. */
  async read(uri: vscode.Uri): Promise<{ message: string; digest: string }> {
    const document = await vscode.workspace.openTextDocument(uri);
    return { message: messageIn(document.getText()), digest: this.files.get(uri)?.digest ?? "" };
  }

  async close(uri: vscode.Uri): Promise<void> {
    const tabs = tabsOf(uri);
    // Otherwise the editor would ask whether to save it.
    if (tabs.some(({ isDirty }) => isDirty)) await vscode.workspace.save(uri);
    await vscode.window.tabGroups.close(tabsOf(uri));
  }

  dispose(): void {
    vscode.Disposable.from(this.files, this.lenses).dispose();
  }
}

function provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
  const lens = (title: string, command: string): vscode.CodeLens =>
    new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), {
      title,
      command,
      arguments: [{ uri: uri.toString() }],
    });
  return [
    lens(`$(check)\u00a0Commit (${KEYS})`, "checkpoint.acceptCommit"),
    lens("$(close)\u00a0Cancel", "checkpoint.cancelCommit"),
  ];
}
