// One side of a worktree's change. As with a stored file, the URI holds all that is needed, in its authority.
import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import type { InputOf, OutputOf } from "../../model/operations";
import type { TrackedFolder } from "../folders/tracked-folder";
import { tagOf } from "../stored-files/stored-uri";

export const WORKTREE_SCHEME = "checkpoint-worktree";

type Version = InputOf<"readWorktreeFile">["version"];

export function worktreeUri(
  asker: TrackedFolder,
  worktree: string,
  path: string,
  { kind, id }: Version,
): vscode.Uri {
  const authority = [tagOf(asker.folder), tagOf(worktree), kind, id].join("-");
  return vscode.Uri.from({ scheme: WORKTREE_SCHEME, authority, path: `/${path}` });
}

export async function readWorktreeUri(
  uri: vscode.Uri,
  folderTagged: (tag: string) => Promise<TrackedFolder>,
  length?: number,
): Promise<OutputOf<"readWorktreeFile">> {
  const [askerTag = "", tag, kind, id = ""] = uri.authority.split("-");
  const asker = await folderTagged(askerTag);
  const found = (await asker.call("worktreeStamps", {})).find(({ folder }) => tagOf(folder) === tag);
  if (!found)
    throw new CheckpointError(
      "UNKNOWN_PATH",
      "This file's worktree has gone, and has no history.",
      "Close this tab.",
    );
  const version: Version = { kind: kind === "commit" ? kind : "content", id };
  return asker.call("readWorktreeFile", { folder: found.folder, path: uri.path.slice(1), version, length });
}
