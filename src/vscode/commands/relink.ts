import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import type { Relinked } from "../../model/health";
import { plural } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { plainText } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { answerTo, askInDialog } from "../ui/questions";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

export function relinkCommands(folders: Folders, notifier: Notifier): Commands {
  async function relink(folder: TrackedFolder, from: string | null): Promise<Relinked> {
    const result = await withProgress(`Checkpoint: relinking ${folder.name}`, (options) =>
      folder.call("relink", { from }, options),
    );
    await folder.start(undefined);
    const done =
      from === null
        ? `Started a new history for ${folder.name}.`
        : `${folder.name} now has the history of ${from}: ${plural(result.checkpointCount, "checkpoint")}.`;
    const { displacedTo } = result;
    notifier.info(
      displacedTo === null ? done : `${done} Its earlier one can be relinked from ${displacedTo}.`,
    );
    return result;
  }

  return {
    async relink(given) {
      const folder = await chooseFolder(folders, given);
      return relink(folder, given.from ?? (await askOldPath(folder)));
    },

    async startNewHistory(given) {
      const folder = await chooseFolder(folders, given);
      if (given.confirm !== false) {
        await askInDialog({
          question: `Start a new history for ${folder.name}?`,
          paragraphs: [
            'No file changes, and no checkpoint is deleted. "Relink Moved Folder" brings the present history back, as long as its store exists.',
          ],
          buttons: ["Start"],
        });
      }
      return relink(folder, null);
    },
  };
}

async function askOldPath(folder: TrackedFolder): Promise<string> {
  const orphans = await folder.call("orphans", {});
  if (orphans.length === 0) {
    throw new CheckpointError(
      "NOTHING_TO_DO",
      "No history has lost its folder.",
      "A history is offered here once its folder is gone from the old path.",
    );
  }
  const items = orphans.map(({ folder: path, isLikely, isWorktree }) => ({
    label: plainText(path),
    description: isLikely
      ? "probably this folder"
      : isWorktree && "a removed worktree: Recover Worktree brings it back",
    path,
  }));
  const placeHolder = `Choose where ${folder.name} used to be`;
  return (await answerTo(vscode.window.showQuickPick(items, { placeHolder }))).path;
}
