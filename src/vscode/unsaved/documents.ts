// Which of the editor's documents belong to a folder, and under which path.
import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import * as vscode from "vscode";
import type { UnsavedText } from "../../model/checkpoint";
import { systemCode } from "../../model/errors";

/** The two differ when the folder was opened through a link. */
export interface FolderPaths {
  uri: vscode.Uri;
  /** The real path. */
  folder: string;
}

export type Place = Pick<UnsavedText, "path" | "untitled">;

export function placeOf({ uri }: Pick<vscode.TextDocument, "uri">, paths: FolderPaths): Place | undefined {
  if (uri.scheme !== "file" && uri.scheme !== "untitled") return undefined;
  // An untitled document with a full path stands for a file that is not on disk yet.
  const path = isAbsolute(uri.fsPath) ? pathIn(paths, uri.fsPath) : undefined;
  if (path !== undefined) return { path };
  return uri.scheme === "untitled" && !isAbsolute(uri.fsPath)
    ? { path: uri.path, untitled: true }
    : undefined;
}

/** `isDirty` is wrong for an untitled document: false after its first edit, true from the start if it has a path. */
export function hasUnsavedText(document: vscode.TextDocument): boolean {
  return document.isUntitled ? document.getText() !== "" : document.isDirty;
}

export function unsavedTextOf(paths: FolderPaths, withUntitled: boolean): UnsavedText[] {
  return vscode.workspace.textDocuments.flatMap((document) => {
    const place = hasUnsavedText(document) ? placeOf(document, paths) : undefined;
    if (!place || (place.untitled && !withUntitled)) return [];
    return [{ ...place, text: document.getText(), languageId: document.languageId }];
  });
}

/** Usually one, but a file can be open both through a link and by its real path. */
export function documentsAt({ path, untitled = false }: Place, paths: FolderPaths): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter((document) => {
    const place = placeOf(document, paths);
    return place?.path === path && (place.untitled ?? false) === untitled;
  });
}

/** True for the folder itself too. */
export function holdsDirectory(paths: FolderPaths, directory: string): boolean {
  return resolveLinks(directory) === paths.folder || pathIn(paths, directory) !== undefined;
}

function pathIn(paths: FolderPaths, file: string): string | undefined {
  return pathUnder(paths.uri.fsPath, file) ?? pathUnder(paths.folder, resolveLinks(file));
}

function pathUnder(directory: string, file: string): string | undefined {
  const names = relative(directory, file).split(sep);
  return names[0] === ".." || names[0] === "" || isAbsolute(names.join(sep)) ? undefined : names.join("/");
}

/** As far as the path can be followed: the file may have been deleted. */
function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!systemCode(error)) throw error;
    return dirname(path) === path ? path : join(resolveLinks(dirname(path)), basename(path));
  }
}
