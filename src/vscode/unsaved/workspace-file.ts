import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { placeOf } from "./documents";

export interface WorkspaceFile {
  folder: TrackedFolder;
  path: string;
}

/** Where folders are nested, in the innermost. */
export function fileAt(folders: Folders, uri: vscode.Uri): WorkspaceFile | undefined {
  const files = folders.all.flatMap((folder) => {
    const place = placeOf({ uri }, folder);
    return place && !place.untitled ? [{ folder, path: place.path }] : [];
  });
  return files.toSorted((a, b) => a.path.length - b.path.length)[0];
}

/** An image or a notebook too. */
export function activeFile(folders: Folders): WorkspaceFile | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const isOther = input instanceof vscode.TabInputCustom || input instanceof vscode.TabInputNotebook;
  const uri = isOther ? input.uri : vscode.window.activeTextEditor?.document.uri;
  return uri && fileAt(folders, uri);
}
