// A URI holds all that is needed to read its file, so an open diff survives a reload of the window.
// That goes in the authority, in lower case: VS Code's image viewer refuses a URI with a query.
import { createHash } from "node:crypto";
import * as vscode from "vscode";
import { UNSAVED_KINDS, type UnsavedKind } from "../../model/checkpoint";
import type { Side } from "../../model/operations";
import type { WorkspaceFile } from "../unsaved/workspace-file";

export const STORED_SCHEME = "checkpoint";

const KINDS_WITH_REF = ["checkpoint", "parent", "beforeTurn", "afterTurn"] as const;

export interface StoredFile {
  /** From `tagOf`. */
  folderTag: string;
  /** Its `ref` is an id. Null for the side of a diff on which the file does not exist. */
  side: Side | null;
  path: string;
  /** Means the unsaved text of the path, if the side has any. */
  unsaved?: UnsavedKind;
  /** Means the copy of a file outside the folder. `path` is then that of its `file:` URI, without the first slash. */
  isOutside?: boolean;
}

export function tagOf(realPath: string): string {
  return createHash("sha256").update(realPath).digest("hex").slice(0, 12);
}

export function toStoredUri({ folderTag, side, path, unsaved, isOutside }: StoredFile): vscode.Uri {
  const parts = [
    folderTag,
    side?.kind.toLowerCase() ?? "absent",
    ...(side && "ref" in side ? [side.ref] : []),
  ];
  const authority = `${parts.join("-")}${isOutside ? ".outside" : unsaved ? `.${unsaved}` : ""}`;
  return vscode.Uri.from({ scheme: STORED_SCHEME, authority, path: `/${path}` });
}

/**
 * A file without the changes that wait for review in it. A renamed one goes by either of its paths.
 * The multi-file diff calls a file renamed if its sides' paths differ, so this one starts with the folder's own.
 */
export function reviewedUri({ folder, path }: WorkspaceFile): vscode.Uri {
  const whole = vscode.Uri.joinPath(folder.uri, path).path;
  const authority = `${tagOf(folder.folder)}-reviewed-${whole.length - path.length}`;
  return vscode.Uri.from({ scheme: STORED_SCHEME, authority, path: whole });
}

export function fromStoredUri(uri: vscode.Uri): StoredFile {
  const [place = "", suffix] = uri.authority.split(".");
  const [folderTag = "", kind, ref] = place.split("-");
  const unsaved = UNSAVED_KINDS.find((each) => each === suffix);
  const file = {
    folderTag,
    path: uri.path.slice(1),
    ...(unsaved && { unsaved }),
    ...(suffix === "outside" && { isOutside: true }),
  };
  if (kind === "absent") return { ...file, side: null };
  if (kind === "folder") return { ...file, side: { kind } };
  // In place of a ref, it has the length of the folder's path.
  if (kind === "reviewed") return { ...file, path: uri.path.slice(Number(ref ?? 1)), side: { kind } };
  const stored = KINDS_WITH_REF.find((each) => each.toLowerCase() === kind);
  if (stored && ref) return { ...file, side: { kind: stored, ref } };
  throw vscode.FileSystemError.FileNotFound(`${uri.toString()} does not name a file in a checkpoint.`);
}
