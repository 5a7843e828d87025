import * as vscode from "vscode";
import { AGENTS, titleOfAgent } from "../../model/agents";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { askAndApply, pickOrType } from "../ui/questions";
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
        (await pickOrType(
          AGENTS.filter((name) => name !== folder.overview?.agent.name).map((value) => ({
            value,
            label: titleOfAgent(value),
          })),
          { title, placeholder: "Choose who takes over, or type a name", typedAs: "Name" },
        ));
      const name = titleOfAgent(agent.trim());
      const brief = await askAndApply(
        given.note ?? (given.agent === undefined ? undefined : ""),
        { title, placeholder: `A note for ${name} (optional)` },
        (note) =>
          withProgress(`Checkpoint: saving ${folder.name}`, (options) =>
            folder.call("handoff", { agent, note: note.trim() || undefined }, options),
          ).finally(() => folder.refresh()),
      );
      await vscode.env.clipboard.writeText(brief.text);
      notifier.info(`Handed off. Paste the copied brief to ${name}.`);
      return brief;
    },
  };
}
