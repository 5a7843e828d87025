// Carries out the part of a restore that only the editor can: the text that is not on disk.
import { stat } from "node:fs/promises";
import * as vscode from "vscode";
import { isMissing, messageOf } from "../../model/errors";
import type { Conflict, UnsavedEdit } from "../../model/results";
import { documentsAt, hasUnsavedText, type FolderPaths } from "./documents";

/** Gives the documents that were left as they were, and why. */
export async function applyUnsavedEdits(
  paths: FolderPaths,
  edits: readonly UnsavedEdit[],
): Promise<Conflict[]> {
  const leftAlone: Conflict[] = [];
  const active = vscode.window.activeTextEditor;
  for (const edit of edits) {
    try {
      await applyEdit(paths, edit);
    } catch (error) {
      leftAlone.push({ path: edit.path, detail: messageOf(error) });
    }
  }
  if (edits.length > 0 && active && tabsOf(active.document).length > 0) {
    await vscode.window.showTextDocument(active.document, active.viewColumn);
  }
  return leftAlone;
}

async function applyEdit(paths: FolderPaths, edit: UnsavedEdit): Promise<void> {
  const open = documentsAt(edit, paths);
  const file = vscode.Uri.joinPath(paths.uri, edit.path);
  const onDisk = !edit.untitled && (await isFile(file));
  const dirty = open.filter(hasUnsavedText);
  for (const document of dirty) {
    if (onDisk && !document.isUntitled) await reload(document, edit);
    else if (onDisk || edit.text === null) await discard(document, edit);
  }
  if (edit.text === null) return;

  let document = dirty.find(({ isUntitled }) => !onDisk || !isUntitled);
  if (!document && onDisk) {
    document = open.find(({ isUntitled }) => !isUntitled) ?? (await vscode.workspace.openTextDocument(file));
    await reload(document, edit);
  }
  document ??= await openUntitled(edit.untitled ? edit.path : file.path, edit.languageId);
  await replaceText(document, edit, edit.text);
}

/** Unsaved text may go only if a checkpoint holds it. Call this with no `await` before the step it guards. */
function requireStored(document: vscode.TextDocument, { expected, text }: UnsavedEdit): void {
  if (hasUnsavedText(document) && document.getText() !== expected && document.getText() !== text) {
    throw new Error("it has unsaved text that no checkpoint holds");
  }
}

/** Reads the file again, so that a later save is not refused because "the file is newer". */
async function reload(document: vscode.TextDocument, edit: UnsavedEdit): Promise<void> {
  await runOn(document, edit, "workbench.action.files.revert");
  if (document.isDirty) throw new Error("the editor did not reload it");
}

async function discard(document: vscode.TextDocument, edit: UnsavedEdit): Promise<void> {
  await runOn(document, edit, "workbench.action.revertAndCloseActiveEditor");
}

/** VS Code has no API that reverts a document, only commands that act on the active editor. */
async function runOn(document: vscode.TextDocument, edit: UnsavedEdit, command: string): Promise<void> {
  requireStored(document, edit);
  await show(document);
  if (vscode.window.activeTextEditor?.document !== document) throw new Error("another editor took the focus");
  requireStored(document, edit);
  await vscode.commands.executeCommand(command);
}

async function replaceText(document: vscode.TextDocument, edit: UnsavedEdit, text: string): Promise<void> {
  const editor = await show(document);
  requireStored(document, edit);
  if (document.getText() === text) return;
  // Refused if the document changes before the edit arrives.
  const applied = await editor.edit((builder) => {
    builder.replace(new vscode.Range(0, 0, document.lineCount, 0), text);
    if (text.includes("\n")) builder.setEndOfLine(vscode.EndOfLine[text.includes("\r\n") ? "CRLF" : "LF"]);
  });
  if (!applied) throw new Error("it was edited during the restore");
}

/** `openTextDocument` would pick another name, or tie the document to a file called "Untitled-1". */
async function openUntitled(path: string, languageId: string | undefined): Promise<vscode.TextDocument> {
  const uri = vscode.Uri.from({ scheme: "untitled", path });
  await vscode.commands.executeCommand("vscode.open", uri, { preview: false });
  const document = vscode.workspace.textDocuments.find((open) => open.isUntitled && open.uri.path === path);
  if (!document) throw new Error("the editor did not open it");
  const known = languageId && (await vscode.languages.getLanguages()).includes(languageId);
  return known ? vscode.languages.setTextDocumentLanguage(document, languageId) : document;
}

function show(document: vscode.TextDocument): Thenable<vscode.TextEditor> {
  return vscode.window.showTextDocument(document, {
    viewColumn: tabsOf(document)[0]?.group.viewColumn,
    preview: false,
  });
}

function tabsOf({ uri }: vscode.TextDocument): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

export async function isFile({ fsPath }: vscode.Uri): Promise<boolean> {
  try {
    return (await stat(fsPath)).isFile();
  } catch (error) {
    if (isMissing(error)) return false;
    throw error;
  }
}
