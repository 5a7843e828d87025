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
  return filesAt(folders, uri)[0];
}

/** The file in each folder that holds it, the innermost first. */
export function filesAt(folders: Folders, uri: vscode.Uri): WorkspaceFile[] {
  const files = folders.all.flatMap((folder) => {
    const place = placeOf({ uri }, folder);
    return place && !place.untitled ? [{ folder, path: place.path }] : [];
  });
  return files.toSorted((a, b) => a.path.length - b.path.length);
}

export function isSameFile(a: WorkspaceFile | undefined, b: WorkspaceFile | undefined): boolean {
  return a !== undefined && a.folder === b?.folder && a.path === b.path;
}

/** An image or a notebook too. */
export function activeFile(folders: Folders): WorkspaceFile | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const isOther = input instanceof vscode.TabInputCustom || input instanceof vscode.TabInputNotebook;
  const uri = isOther ? input.uri : vscode.window.activeTextEditor?.document.uri;
  return uri && fileAt(folders, uri);
}
