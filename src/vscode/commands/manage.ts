import * as vscode from "vscode";
import type { Checkpoint } from "../../model/checkpoint";
import { titleOf } from "../../model/wording";
import type { Folders } from "../folders/folders";
import { answerTo, askInDialog } from "../ui/questions";
import type { Arguments } from "./arguments";
import { chooseCheckpoint } from "./choose-checkpoint";
import type { Commands } from "./register";

export function manageCommands(folders: Folders): Commands {
  async function setPinned(given: Arguments, pinned: boolean): Promise<Checkpoint> {
    const { folder, checkpoint } = await chooseCheckpoint(folders, given, {
      placeHolder: `Choose a checkpoint to ${pinned ? "pin" : "unpin"}`,
      offers: (offered) => offered.pinned !== pinned,
    });
    return folder.call("pin", { ref: checkpoint.id, pinned });
  }

  return {
    pin: (given) => setPinned(given, true),
    unpin: (given) => setPinned(given, false),

    async rename(given) {
      const placeHolder = "Choose a checkpoint to rename";
      const { folder, checkpoint } = await chooseCheckpoint(folders, given, { placeHolder });
      return folder.call("label", {
        ref: checkpoint.id,
        label: given.label ?? (await askNewLabel(checkpoint)),
      });
    },

    async delete(given) {
      const { folder, checkpoint } = await chooseCheckpoint(folders, given, {
        placeHolder: "Choose a checkpoint to delete",
        offers: ({ pinned }) => !pinned,
      });
      if (given.confirm !== false) {
        await askInDialog({
          question: `Delete the checkpoint "${titleOf(checkpoint)}"?`,
          paragraphs: ["Your files do not change, but the checkpoint cannot be brought back."],
          buttons: ["Delete"],
        });
      }
      return folder.call("delete", { ref: checkpoint.id });
    },
  };
}

function askNewLabel({ label }: Checkpoint): Promise<string> {
  return answerTo(
    vscode.window.showInputBox({
      title: "Rename Checkpoint",
      placeHolder: "Label",
      value: label ?? "",
      validateInput: (typed) => (typed.trim() === "" ? "Type a label." : undefined),
    }),
  );
}
