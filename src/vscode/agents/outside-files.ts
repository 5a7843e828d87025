// The files that a turn wrote outside the folder: their rows in the History view, and their diffs.
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import type { OutsideFile } from "../../model/outside";
import { notesOnOutsideFile } from "../../model/wording/outside";
import type { TrackedFolder } from "../folders/tracked-folder";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import { base, themeIcon, type Row } from "../ui/rows";

export function outsideRow(folder: TrackedFolder, file: OutsideFile): Row {
  const { path, turn, hasCopy } = file;
  const notes = notesOnOutsideFile(file);
  return {
    ...base(folder, `${turn}:outside:${path}`),
    label: basename(path),
    description: `outside the folder · ${notes} · ${dirname(path)}`,
    tooltip: `${path} (${notes})\nIt is outside the folder, so undoing the turn leaves it as it is.`,
    iconPath: themeIcon("link-external", "list.warningForeground"),
    command: hasCopy
      ? {
          title: "Open Changes",
          command: "checkpoint.openChange",
          arguments: [{ folder: folder.key, ref: turn, path }],
        }
      : { title: "Open", command: "vscode.open", arguments: [vscode.Uri.file(path)] },
  };
}

/** Shows the copy beside the file itself, where the user can take back what they choose. */
export async function openOutsideCopy(folder: TrackedFolder, ref: string, path: string): Promise<void> {
  // If there is no copy, this says why, which an editor that fails to open would not.
  await folder.call("outsideCopy", { ref, path });
  const file = vscode.Uri.file(path);
  const side = { kind: "checkpoint", ref } as const;
  const copy = toStoredUri({
    folderTag: tagOf(folder.folder),
    side,
    path: file.path.slice(1),
    isOutside: true,
  });
  const title = `${basename(path)} (before the agent wrote it)`;
  await ((await exists(file))
    ? vscode.commands.executeCommand("vscode.diff", copy, file, title, { preview: true })
    : vscode.commands.executeCommand("vscode.open", copy, { preview: true }, title));
}

async function exists(file: vscode.Uri): Promise<boolean> {
  try {
    await vscode.workspace.fs.stat(file);
    return true;
  } catch (error) {
    if (error instanceof vscode.FileSystemError && error.code === "FileNotFound") return false;
    throw error;
  }
}
