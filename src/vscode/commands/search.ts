import * as vscode from "vscode";
import { baseName } from "../../model/paths";
import type { FileHit } from "../../model/search";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { ReviewPanels } from "../review/review-panels";
import { pickHit, type Query } from "../search/search-pick";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import { runCommand } from "../ui/run-command";
import { readableOf } from "./choose-checkpoint";
import { foldersMeant } from "./choose-folder";
import type { Commands } from "./register";

export function searchCommands(folders: Folders, panels: ReviewPanels): Commands {
  const query: Query = { text: "", ignored: false };
  return {
    async searchText(given) {
      Object.assign(query, { text: given.text ?? query.text, ignored: given.ignored ?? false });
      const { folder, hit, action } = await pickHit(await readableOf(foldersMeant(folders, given)), query);
      const target = { folder: folder.key, ref: hit.checkpoint };
      if (hit.kind === "file")
        return action === "open"
          ? openAtLine(folder, hit, query)
          : runCommand("restoreFile", { ...target, path: hit.path });
      if (hit.worktree)
        return runCommand("openWorktreeChanges", { folder: folder.key, worktree: hit.worktree });
      if (hit.turn) return panels.showConversation(folder, hit.checkpoint);
      // A prompt that came with a save is on that checkpoint's page.
      return hit.isInLog
        ? runCommand("showTranscript", { ...target, raw: true })
        : runCommand("compareWithPrevious", target);
    },
  };
}

async function openAtLine({ folder }: TrackedFolder, hit: FileHit, { text }: Query): Promise<void> {
  const { checkpoint: ref, path, unsaved, line, column } = hit;
  const uri = toStoredUri({ folderTag: tagOf(folder), side: { kind: "checkpoint", ref }, path, unsaved });
  const selection = new vscode.Range(line - 1, column - 1, line - 1, column - 1 + text.length);
  const title = `${baseName(path)} (${unsaved ? "unsaved in " : ""}${hit.shortId})`;
  // As text, since a notebook's or an image's editor has no such line.
  if (/\.(ipynb|svg)$/i.test(path)) await vscode.window.showTextDocument(uri, { preview: true, selection });
  else await vscode.commands.executeCommand("vscode.open", uri, { preview: true, selection }, title);
}
