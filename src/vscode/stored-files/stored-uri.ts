import * as vscode from "vscode";
import type { Side } from "../../model/operations";

export const STORED_SCHEME = "checkpoint";

/** Everything needed to read a file is in its URI, so an open diff survives a reload of the window. */
export interface StoredFile {
  /** The real path. */
  folder: string;
  /** Null for the side of a diff on which the file does not exist. */
  side: Side | null;
  path: string;
}

export function toStoredUri({ folder, side, path }: StoredFile): vscode.Uri {
  return vscode.Uri.from({
    scheme: STORED_SCHEME,
    path: `/${path}`,
    query: JSON.stringify({ folder, side }),
  });
}

export function fromStoredUri(uri: vscode.Uri): StoredFile {
  try {
    const { folder, side } = JSON.parse(uri.query) as Omit<StoredFile, "path">;
    return { folder, side, path: uri.path.slice(1) };
  } catch {
    throw vscode.FileSystemError.FileNotFound(`${uri.toString()} does not name a file in a checkpoint.`);
  }
}
