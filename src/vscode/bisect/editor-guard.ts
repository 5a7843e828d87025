// During a bisect the editors show old files. Text saved then would be tested as part of an old state.
import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { nameSome } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { placeOf, unsavedFilesOf } from "../unsaved/documents";

export async function saveEditors(folder: TrackedFolder, paths: readonly string[]): Promise<void> {
  for (const { path, document } of unsavedFilesOf(folder)) if (paths.includes(path)) await document.save();
}

/** Auto-save could write it at any moment. */
export function requireNoUnsavedText(folder: TrackedFolder): void {
  const unsaved = unsavedFilesOf(folder).map(({ path }) => path);
  if (unsaved.length === 0) return;
  throw new CheckpointError(
    "FOLDER_BUSY",
    `A bisect cannot start with unsaved text in ${nameSome(unsaved)}.`,
    "Save it or discard it, then bisect again.",
  );
}

/** Warns at the first keystroke, and calls `onSaved` with each path that the editor writes. */
export function guardEditors(
  folder: TrackedFolder,
  notifier: Notifier,
  onSaved: (path: string) => void,
): vscode.Disposable {
  let hasWarned = false;
  const pathOf = (document: { uri: vscode.Uri }): string | undefined => {
    const place = placeOf(document, folder);
    return place?.untitled ? undefined : place?.path;
  };
  const saved = (document: { uri: vscode.Uri }): void => {
    const path = pathOf(document);
    if (path !== undefined) onSaved(path);
  };
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      const path = !hasWarned && document.isDirty ? pathOf(document) : undefined;
      if (path === undefined) return;
      hasWarned = true;
      notifier.warn(`A bisect is running, so ${path} may be an old version. Saving it stops the bisect.`);
    }),
    vscode.workspace.onDidSaveTextDocument(saved),
    vscode.workspace.onDidSaveNotebookDocument(saved),
  );
}
