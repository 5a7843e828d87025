// Which of the editor's documents belong to a folder, and under which path.
import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import type * as vscode from "vscode";
import type { UnsavedText } from "../../model/checkpoint";
import { messageOf, systemCode } from "../../model/errors";
import type { DocumentKind, EditorDocument } from "./document-kind";
import { notebooks } from "./notebooks";
import { textDocuments } from "./text-documents";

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

/** The text documents and notebooks with unsaved text that stand for files in the folder. */
export function unsavedFilesOf(paths: FolderPaths): (Place & { document: EditorDocument })[] {
  return [...unsavedIn(textDocuments, paths, false), ...unsavedIn(notebooks, paths, false)];
}

/** A notebook that cannot be read is left out, so that it does not stop the checkpoint. No write then touches it. */
export async function unsavedTextOf(
  paths: FolderPaths,
  withUntitled: boolean,
  onLeftOut: (message: string) => void,
): Promise<UnsavedText[]> {
  const texts: UnsavedText[] = unsavedIn(textDocuments, paths, withUntitled).map(
    ({ document, ...place }) => ({
      ...place,
      text: document.getText(),
      languageId: document.languageId,
    }),
  );
  for (const { document, ...place } of unsavedIn(notebooks, paths, withUntitled)) {
    try {
      texts.push({ ...place, text: await notebooks.textOf(document), notebookType: document.notebookType });
    } catch (error) {
      onLeftOut(`No checkpoint holds the unsaved changes in ${place.path}: ${messageOf(error)}.`);
    }
  }
  return texts;
}

function unsavedIn<Document extends EditorDocument>(
  kind: DocumentKind<Document>,
  paths: FolderPaths,
  withUntitled: boolean,
): (Place & { document: Document })[] {
  return kind.all().flatMap((document) => {
    const place = kind.hasUnsavedText(document) ? placeOf(document, paths) : undefined;
    return place && (withUntitled || !place.untitled) ? [{ ...place, document }] : [];
  });
}

/** Usually one, but a file can be open both through a link and by its real path. */
export function documentsAt<Document extends EditorDocument>(
  kind: DocumentKind<Document>,
  { path, untitled = false }: Place,
  paths: FolderPaths,
): Document[] {
  return kind.all().filter((document) => {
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
