import type * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { HistoryTree } from "../history/history-tree";
import type { ViewOptions } from "../history/view-options";
import { required } from "./arguments";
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
    loadMore: (given) => history.loadMore(required(given, "list")),
    refresh: () => folders.refresh(),
    showLog: () => log.show(),
  };
}
