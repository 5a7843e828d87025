import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { ViewOptions } from "../history/view-options";
import { waitingIn } from "../session/gate-text";
import { setContext } from "./run-command";

/** Keeps up to date the keys that the `when` clauses in package.json read. */
export function publishContextKeys(folders: Folders, viewOptions: ViewOptions): vscode.Disposable {
  const publish = (): void => {
    const keys = {
      state: folders.state ?? "noFolder",
      canUndo: folders.all.some(({ overview }) => overview?.undo),
      canRedo: folders.all.some(({ overview }) => overview?.redo),
      interrupted: folders.state === "interrupted",
      gatePending: folders.all.some(({ overview }) => waitingIn(overview).length > 0),
      hasThreads: folders.all.some(({ shownThread }) => shownThread !== undefined),
      hasRemotes: folders.all.some(({ hasRemotes }) => hasRemotes),
      isSearching: viewOptions.search !== undefined,
      groupBy: viewOptions.get("groupBy"),
      branchOnly: viewOptions.get("branchOnly"),
    };
    for (const [key, value] of Object.entries(keys)) {
      void setContext(key, value);
    }
  };
  publish();
  return vscode.Disposable.from(folders.onDidChange(publish), viewOptions.onDidChange(publish));
}
