import type { CommandRecorder } from "../automatic/command-recorder";
import type { Folders } from "../folders/folders";
import { userSetting } from "../folders/settings";
import type { TrackedFolder } from "../folders/tracked-folder";
import { checksRunHere } from "../history/own-checks";
import type { Notifier } from "../ui/notifier";
import { pickOrType } from "../ui/questions";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

export function checkCommands(folders: Folders, recorder: CommandRecorder, notifier: Notifier): Commands {
  async function askCommand(folder: TrackedFolder): Promise<string> {
    const current = (await folder.call("getConfig", {})).checkCommands;
    const recorded = (await checksRunHere(folder)).map(({ command }) => command);
    // A pattern stands for one command, so a line that holds several is no candidate.
    const seen = [...recorded, ...recorder.seenIn(folder)].filter((line) => /^[^|;&\n]{1,200}$/.test(line));
    return pickOrType(
      [
        ...[...new Set([...current, ...seen])].map((value) => ({
          value,
          description: current.includes(value) ? "current" : undefined,
        })),
        {
          value: "",
          label: "Any test or build command",
          description: current.length === 0 ? "current" : undefined,
        },
      ],
      {
        title: "Choose Check Command",
        placeholder: "Choose or type the command whose result counts as pass or fail",
        typedAs: "Use",
      },
    );
  }

  return {
    async chooseCheckCommand(given) {
      const folder = await chooseFolder(folders, given);
      const command = (given.command ?? (await askCommand(folder))).trim();
      const value = command === "" ? null : JSON.stringify([command]);
      const config = await folder.call("setConfig", { key: "checkCommands", value });
      await folder.refresh();
      const chosen = `${command === "" ? "Any test or build command" : `Only "${command}"`} counts as a check in ${folder.name}.`;
      if (userSetting("checkCommands") === null) notifier.info(chosen);
      else
        notifier.warn(
          `${chosen} To keep it so when the folder is next opened, clear the setting checkpoint.checkCommands.`,
        );
      return config;
    },
  };
}
