import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { baseName, parentPath } from "../../model/paths";
import { GONE_WORDS } from "../../model/travel";
import { clip, formatAge, titleOf } from "../../model/wording";
import type { FileHistoryTree } from "../file-history/file-history-tree";
import type { Folders } from "../folders/folders";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import { plainText } from "../ui/plain-text";
import { answerTo } from "../ui/questions";
import { isFile } from "../unsaved/unsaved-edits";
import type { WorkspaceFile } from "../unsaved/workspace-file";
import { required, type Arguments } from "./arguments";
import { findRef } from "./choose-checkpoint";
import { chooseFile } from "./choose-file";
import { chooseFolder, foldersMeant } from "./choose-folder";
import type { Commands } from "./register";

export function fileHistoryCommands(folders: Folders, tree: FileHistoryTree): Commands {
  async function versionOf(given: Arguments): Promise<WorkspaceFile & { uri: vscode.Uri; name: string }> {
    const path = required(given, "path");
    const { folder, checkpoint } = await findRef(foldersMeant(folders, given), required(given, "ref"));
    const side = { kind: given.before ? "parent" : "checkpoint", ref: checkpoint.id } as const;
    const name = `${given.unsaved ? "unsaved in " : given.before ? "before " : ""}${clip(titleOf(checkpoint), 40)}`;
    const unsaved = given.unsaved ? "file" : undefined;
    return { folder, path, name, uri: toStoredUri({ folderTag: tagOf(folder.folder), side, path, unsaved }) };
  }

  return {
    showFileHistory: async (given) => tree.show(await chooseFile(folders, given)),

    async showSelectionHistory(given) {
      const file = await chooseFile(folders, given);
      const document = await vscode.workspace.openTextDocument(
        vscode.Uri.joinPath(file.folder.uri, file.path),
      );
      const { activeTextEditor, visibleTextEditors } = vscode.window;
      const editor = [activeTextEditor, ...visibleTextEditors].find((each) => each?.document === document);
      const selection = given.line === undefined ? editor?.selection : undefined;
      const first = selection ? selection.start.line + 1 : required(given, "line");
      // A selection of whole lines ends at the start of the next.
      const last = selection
        ? selection.end.line + Math.sign(selection.end.character)
        : (given.lastLine ?? first);
      // The editor shows one more line than a file has that ends with a line break.
      await tree.show(file, { first, last: Math.max(first, last), text: `${document.getText()}\n` });
    },

    closeFileHistory: () => tree.hide(),

    async findDeletedFile(given) {
      const folder = await chooseFolder(folders, given);
      const items = (await folder.call("deletedFiles", {})).map(({ path, at, gone }) => ({
        label: plainText(baseName(path)),
        description: plainText(
          [parentPath(path), `deleted ${formatAge(at)}`, gone && GONE_WORDS[gone]]
            .filter(Boolean)
            .join(" · "),
        ),
        path,
      }));
      if (items.length === 0) {
        const hint = "A file that was moved is in the File History of its new name.";
        throw new CheckpointError("NOTHING_TO_DO", "No checkpoint holds a file that has been deleted.", hint);
      }
      const options = { placeHolder: "Choose a deleted file to see its versions", matchOnDescription: true };
      await tree.show({ folder, path: (await answerTo(vscode.window.showQuickPick(items, options))).path });
    },

    async openVersion(given) {
      const { uri, path, name } = await versionOf(given);
      await vscode.commands.executeCommand(
        "vscode.open",
        uri,
        { preview: true },
        `${baseName(path)} (${name})`,
      );
    },

    async compareVersion(given) {
      const { folder, uri, name, path: oldPath } = await versionOf(given);
      const path = given.presentPath ?? oldPath;
      const live = vscode.Uri.joinPath(folder.uri, path);
      const now = (await isFile(live))
        ? live
        : toStoredUri({ folderTag: tagOf(folder.folder), side: null, path });
      const title = `${baseName(path)} (${name} ↔ Workspace)`;
      await vscode.commands.executeCommand("vscode.diff", uri, now, title, { preview: true });
    },
  };
}
