import * as vscode from "vscode";
import type { Change } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { Side } from "../../model/operations";
import { baseName } from "../../model/paths";
import { isContent, type PathState } from "../../model/tree";
import { clip, titleOf } from "../../model/wording";
import { titleOfRow } from "../../model/wording/history-rows";
import type { FolderClient } from "../../service/client";
import { TrackedFolder } from "../folders/tracked-folder";
import { reviewedUri, tagOf, toStoredUri } from "./stored-uri";

/** As much as git looks at to call a file binary. */
const SNIFF_BYTES = 8000;

/** Opens one changed file in the native diff editor. */
export async function openChange(client: FolderClient, from: Side, to: Side, change: Change): Promise<void> {
  const { path, before, after, unsaved } = change;
  if (!isContent(before) && !isContent(after)) {
    throw new CheckpointError("NOTHING_TO_DO", `${path} is a folder.`, "Only files have a diff.");
  }
  const [older, newer] = [await resolve(client, from), await resolve(client, to)];
  const left = uriOf(client, older.side, change.from ?? path, before, unsaved);
  const right = uriOf(client, newer.side, path, after, unsaved);
  const isOwnChange =
    to.kind === "afterTurn" || (from.kind === "parent" && to.kind === "checkpoint" && from.ref === to.ref);
  const title = `${baseName(path)} (${unsaved ? "unsaved, " : ""}${isOwnChange ? "" : `${older.name} ↔ `}${newer.name})`;
  const [side, uri] = isContent(after) ? [to, right] : [from, left];
  // An image cannot be compared with an empty file, so one that came or went is shown by itself.
  if (!unsaved && isContent(before) !== isContent(after) && (await isBinary(client, side, path))) {
    await vscode.commands.executeCommand("vscode.open", uri, { preview: true }, title);
  } else {
    await vscode.commands.executeCommand("vscode.diff", left, right, title, { preview: true });
  }
}

export function uriOf(
  client: FolderClient,
  side: Side,
  path: string,
  state: PathState | undefined,
  unsaved: Change["unsaved"],
): vscode.Uri {
  const { folder } = client;
  if (side.kind === "reviewed" && !unsaved && isContent(state) && client instanceof TrackedFolder)
    return reviewedUri({ folder: client, path });
  if (unsaved || side.kind !== "folder" || state?.kind !== "file") {
    return toStoredUri({ folderTag: tagOf(folder), side: isContent(state) ? side : null, path, unsaved });
  }
  // By the path that the editor knows, or a folder opened through a link would have two buffers of one file.
  return vscode.Uri.joinPath(client instanceof TrackedFolder ? client.uri : vscode.Uri.file(folder), path);
}

/** A label or `latest` could mean another checkpoint by the time the file is read again. */
async function resolve(client: FolderClient, side: Side): Promise<{ side: Side; name: string }> {
  if (side.kind === "folder") return { side, name: "Workspace" };
  if (side.kind === "reviewed") return { side, name: "Reviewed" };
  if (side.kind === "beforeTurn" || side.kind === "afterTurn") {
    const row = await client.call("rowOf", { ref: side.ref });
    // Its first step outlives those in the middle, and stays the same as the turn goes on.
    const name = `${side.kind === "beforeTurn" ? "before " : ""}${clip(titleOfRow(row), 40)}`;
    return { side: { ...side, ref: row.first.id }, name };
  }
  const checkpoint = await client.call("show", { ref: side.ref });
  const title = clip(titleOf(checkpoint), 40);
  return { side: { ...side, ref: checkpoint.id }, name: side.kind === "parent" ? `before ${title}` : title };
}

async function isBinary(client: FolderClient, side: Side, path: string): Promise<boolean> {
  return (await client.call("read", { side, path, length: SNIFF_BYTES })).bytes.includes(0);
}
