import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { ViewOptions } from "../history/view-options";
import { answerTo } from "../ui/questions";
import { runCommand } from "../ui/run-command";
import type { Commands } from "./register";

export function viewCommands(
  folders: Folders,

  options: ViewOptions,
  log: vscode.OutputChannel,
): Commands {
  return {
    groupByDay: () => options.set("groupBy", "day"),
    groupByPhase: () => options.set("groupBy", "phase"),
    groupBySession: () => options.set("groupBy", "session"),
    limitToBranch: () => options.set("branchOnly", true),
    showAllBranches: () => options.set("branchOnly", false),
    async search(given) {
      const question = {
        title: "Search History",
        placeHolder: "A label, prompt, path, phase or agent",
        value: options.search,
      };
      options.setSearch(given.text ?? (await answerTo(vscode.window.showInputBox(question))));
      await runCommand("history.focus");
    },
    clearSearch: () => options.setSearch(""),

    refresh: () => folders.refresh(),
    showLog: () => log.show(),
  };
}
