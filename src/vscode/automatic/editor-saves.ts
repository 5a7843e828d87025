import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import { placeOf } from "../unsaved/documents";

/** Tells each engine what the editor itself writes, so that it is not taken for a burst from outside. */
export function noteEditorSaves(folders: Folders): vscode.Disposable {
  const note = (uris: readonly vscode.Uri[]): void => {
    for (const folder of folders.all) {
      for (const uri of uris) {
        const place = placeOf({ uri }, folder);
        if (place && !place.untitled) void folder.noteEditorSave(place.path);
      }
    }
  };
  const noteFiles = ({ files }: vscode.FileCreateEvent): void => note(files);
  const noteRenames = ({ files }: vscode.FileRenameEvent): void =>
    note(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]));
  const { workspace } = vscode;
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => note([document.uri])),
    workspace.onDidSaveTextDocument(({ uri }) => note([uri])),
    workspace.onWillSaveNotebookDocument(({ notebook }) => note([notebook.uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => note([uri])),
    workspace.onWillCreateFiles(noteFiles),
    workspace.onDidCreateFiles(noteFiles),
    workspace.onWillDeleteFiles(noteFiles),
    workspace.onDidDeleteFiles(noteFiles),
    workspace.onWillRenameFiles(noteRenames),
    workspace.onDidRenameFiles(noteRenames),
  );
}
