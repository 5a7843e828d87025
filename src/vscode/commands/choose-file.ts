import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import type { Folders } from "../folders/folders";
import { fromStoredUri, STORED_SCHEME, tagOf } from "../stored-files/stored-uri";
import { activeFile, fileAt, type WorkspaceFile } from "../unsaved/workspace-file";
import type { Arguments } from "./arguments";
import { chooseFolder } from "./choose-folder";

/** The file that the arguments name, or else the one being edited. */
export async function chooseFile(folders: Folders, given: Arguments): Promise<WorkspaceFile> {
  if (given.path !== undefined) return { folder: await chooseFolder(folders, given), path: given.path };
  const file = given.uri === undefined ? activeFile(folders) : fileAt(folders, vscode.Uri.parse(given.uri));
  if (file) return file;
  throw new CheckpointError(
    "UNKNOWN_PATH",
    `${given.uri === undefined ? "The active editor shows" : "That is"} no file of an open folder.`,
    'Open one, or run "Checkpoint: Find Deleted File".',
  );
}

/** What names a checkpoint's version of a file, if the command was run on an editor that shows one. */
export function openedVersion(folders: Folders, given: Arguments): Arguments {
  if (given.path !== undefined || given.ref !== undefined) return {};
  const uri =
    given.uri === undefined ? vscode.window.activeTextEditor?.document.uri : vscode.Uri.parse(given.uri);
  if (uri?.scheme !== STORED_SCHEME) return {};
  const { folderTag, side, path, unsaved, isOutside } = fromStoredUri(uri);
  const folder = folders.all.find((each) => tagOf(each.folder) === folderTag);
  const isVersion = side?.kind === "checkpoint" && !isOutside && unsaved !== "untitled";
  return folder && isVersion ? { folder: folder.key, ref: side.ref, path } : {};
}
