import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { HistoryTree } from "../history/history-tree";
import type { ViewOptions } from "../history/view-options";
import { required } from "./arguments";
import { answerTo } from "./questions";
import type { Commands } from "./register";

export function viewCommands(
  folders: Folders,
  history: HistoryTree,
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
      await vscode.commands.executeCommand("checkpoint.history.focus");
    },
    clearSearch: () => options.setSearch(""),
    loadMore: (given) => history.loadMore(required(given, "list")),
    refresh: () => folders.refresh(),
    showLog: () => log.show(),
  };
}
