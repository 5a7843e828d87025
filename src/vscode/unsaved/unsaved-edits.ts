// Carries out the part of a restore that only the editor can: the text that is not on disk.
import { readFile, stat } from "node:fs/promises";
import * as vscode from "vscode";
import { isMissing, messageOf } from "../../model/errors";
import type { Conflict, UnsavedEdit } from "../../model/results";
import { tabOf, type DocumentKind, type EditorDocument } from "./document-kind";
import { documentsAt, type FolderPaths } from "./documents";
import { notebooks } from "./notebooks";
import { textDocuments } from "./text-documents";

/** Gives the documents that were left as they were, and why. */
export async function applyUnsavedEdits(
  paths: FolderPaths,
  edits: readonly UnsavedEdit[],
): Promise<Conflict[]> {
  const leftAlone: Conflict[] = [];
  const { activeTextEditor: active, activeNotebookEditor: activeNotebook } = vscode.window;
  for (const edit of edits) {
    try {
      await (edit.notebookType ? applyEdit(notebooks, paths, edit) : applyEdit(textDocuments, paths, edit));
    } catch (error) {
      leftAlone.push({ path: edit.path, detail: messageOf(error) });
    }
  }
  if (edits.length === 0) return leftAlone;
  if (active && tabOf(active.document, vscode.TabInputText))
    await vscode.window.showTextDocument(active.document, active.viewColumn);
  else if (activeNotebook && tabOf(activeNotebook.notebook, vscode.TabInputNotebook))
    await notebooks.show(activeNotebook.notebook);
  return leftAlone;
}

async function applyEdit<Document extends EditorDocument>(
  kind: DocumentKind<Document>,
  paths: FolderPaths,
  edit: UnsavedEdit,
): Promise<void> {
  const file = vscode.Uri.joinPath(paths.uri, edit.path);
  const stored = new Set([edit.expected, edit.text]);

  /** Unsaved text may go only if a checkpoint holds it. Put no other `await` between this and the step it guards. */
  async function requireStored(document: Document): Promise<void> {
    if (!kind.hasUnsavedText(document)) return;
    const version = kind.versionOf(document);
    const text = await kind.textOf(document);
    if (kind.versionOf(document) !== version || !stored.has(text))
      throw new Error("it has unsaved text that no checkpoint holds");
  }

  /** VS Code has no API that reverts a document, only commands that act on the active editor. */
  async function runOn(document: Document, command: string): Promise<void> {
    await requireStored(document);
    await kind.show(document);
    await requireStored(document);
    if (!kind.isActive(document)) throw new Error("another editor took the focus");
    await vscode.commands.executeCommand(command);
  }

  async function replaceText(document: Document, text: string): Promise<void> {
    const replace = await kind.prepareEdit(document, text);
    await requireStored(document);
    if (!(await replace())) throw new Error("it was edited during the restore");
  }

  /** Reads the file again, so that a later save is not refused because "the file is newer". */
  async function reload(document: Document): Promise<void> {
    // VS Code reverts a notebook only if it is modified, and can then leave the cells as they were.
    if (edit.notebookType) {
      await replaceText(document, await readFile(file.fsPath, "utf8"));
      stored.add(await kind.textOf(document));
    }
    await runOn(document, "workbench.action.files.revert");
    if (document.isDirty) throw new Error("the editor did not reload it");
  }

  const open = documentsAt(kind, edit, paths);
  const onDisk = !edit.untitled && (await isFile(file));
  const dirty = open.filter((document) => kind.hasUnsavedText(document));
  for (const document of dirty) {
    if (onDisk && !document.isUntitled) await reload(document);
    else if (onDisk || edit.text === null)
      await runOn(document, "workbench.action.revertAndCloseActiveEditor");
  }
  if (edit.text === null) return;

  let document = dirty.find(({ isUntitled }) => !onDisk || !isUntitled);
  if (!document && onDisk) {
    document = open.find(({ isUntitled }) => !isUntitled) ?? (await kind.open(file));
    await reload(document);
  }
  const untitled = vscode.Uri.from({ scheme: "untitled", path: edit.untitled ? edit.path : file.path });
  document ??= await kind.openUntitled(untitled, edit);
  if ((await kind.textOf(document)) === edit.text) await kind.show(document);
  else await replaceText(document, edit.text);
}

export async function isFile({ fsPath }: vscode.Uri): Promise<boolean> {
  try {
    return (await stat(fsPath)).isFile();
  } catch (error) {
    if (isMissing(error)) return false;
    throw error;
  }
}
