import { CheckpointError } from "../../model/errors";
import { INCLUSION_NOTE } from "../../model/inclusion";
import { includePaths } from "../coverage/include";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { askInDialog } from "../ui/questions";
import { required } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

export function coverageCommands(folders: Folders, notifier: Notifier): Commands {
  return {
    async include(given) {
      const path = required(given, "path");
      const folder = await chooseFolder(folders, given);
      // One stray click on node_modules would otherwise fill the store, and one on a forgotten secret store it again.
      if (given.confirm) {
        const { unprotected } = await folder.call("coverage", {});
        const [question, cost] = unprotected.some((each) => each.path === path && each.reason === "withheld")
          ? [`Include ${path} again?`, "This stores the contents that were forgotten."]
          : [`Include everything in ${path}?`, "A large folder makes saves slower and the store bigger."];
        await askInDialog({ question, paragraphs: [`${cost} ${INCLUSION_NOTE}`], buttons: ["Include"] });
      }
      return includePaths(folder, [path], notifier);
    },

    async stopIncluding(given) {
      const path = required(given, "path");
      const folder = await chooseFolder(folders, given);
      const { include } = await folder.call("getConfig", {});
      if (!include.includes(path)) {
        throw new CheckpointError(
          "NOTHING_TO_DO",
          `${path} is not included.`,
          "The Unprotected Files view lists what is.",
        );
      }
      const value = JSON.stringify(include.filter((each) => each !== path));
      const config = await folder.call("setConfig", { key: "include", value });
      notifier.info(`${path} is no longer included. Checkpoints that already hold it keep it.`);
      return config;
    },
  };
}
