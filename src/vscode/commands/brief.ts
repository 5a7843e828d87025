import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { answerTo, askAndApply } from "../ui/questions";
import { findRef } from "./choose-checkpoint";
import { chooseFolder, foldersMeant } from "./choose-folder";
import type { Commands } from "./register";

export function briefCommands(folders: Folders, notifier: Notifier): Commands {
  return {
    async copyBrief(given) {
      const { folder, checkpoint } =
        given.ref === undefined
          ? { folder: await chooseFolder(folders, given), checkpoint: undefined }
          : await findRef(foldersMeant(folders, given), given.ref);
      const brief = await withProgress("Checkpoint: writing the brief", (options) =>
        folder.call("brief", { ref: checkpoint?.id }, options),
      );
      await vscode.env.clipboard.writeText(brief.text);
      notifier.info("Copied the brief. Paste it into a fresh conversation.");
      return brief;
    },

    async handOff(given) {
      const folder = await chooseFolder(folders, given);
      const title = "Hand Off";
      const agent =
        given.agent ??
        (await answerTo(
          vscode.window.showInputBox({
            title,
            placeHolder: "Who takes over, such as: reviewer",
            validateInput: (typed) => (typed.trim() === "" ? "Type a name." : undefined),
          }),
        ));
      const brief = await askAndApply(
        given.note ?? (given.agent === undefined ? undefined : ""),
        { title, placeholder: `A note for ${agent.trim()} (optional)` },
        (note) =>
          withProgress(`Checkpoint: saving ${folder.name}`, (options) =>
            folder.call("handoff", { agent, note: note.trim() || undefined }, options),
          ).finally(() => folder.refresh()),
      );
      await vscode.env.clipboard.writeText(brief.text);
      notifier.info(`Handed off to ${agent.trim()}, and copied the brief. Paste it into their conversation.`);
      return brief;
    },
  };
}
