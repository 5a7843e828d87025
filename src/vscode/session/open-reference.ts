import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as vscode from "vscode";
import { CheckpointError, systemCode } from "../../model/errors";
import { clip } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";

/** An agent wrote the reference, so it is a web address or a path, and never any other kind of URI. */
export async function openReference({ key }: TrackedFolder, reference: string): Promise<void> {
  if (/^https?:\/\/\S+$/i.test(reference))
    return void (await vscode.env.openExternal(vscode.Uri.parse(reference)));
  const path = resolve(
    key,
    reference.replace(/^~(?=[/\\])/, () => homedir()),
  );
  const kind = kindOf(path);
  if (kind === undefined) {
    throw new CheckpointError(
      "NOTHING_TO_DO",
      `There is no file to open at "${clip(reference, 120)}".`,
      "A memory reference opens if it is a path or a web address.",
    );
  }
  await vscode.commands.executeCommand(
    kind === "file" ? "vscode.open" : "revealInExplorer",
    vscode.Uri.file(path),
  );
}

function kindOf(path: string): "file" | "folder" | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? "file" : stats?.isDirectory() ? "folder" : undefined;
  } catch (error) {
    // A sentence can be too long for a name.
    if (systemCode(error) === "ENAMETOOLONG") return undefined;
    throw error;
  }
}
