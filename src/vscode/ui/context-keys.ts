// A command is offered only once it has something to act on. These are the keys that say so.
import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { ViewOptions } from "../history/view-options";
import { waitingIn } from "../session/gate-text";
import { setContext } from "./run-command";

const OF_ANY_FOLDER: Record<string, (folder: TrackedFolder) => unknown> = {
  hasHistory: ({ hasHistory }) => hasHistory,
  hasAgent: ({ hasAgent }) => hasAgent,
  hasThreads: ({ shownThread }) => shownThread !== undefined,
  hasRemotes: ({ hasRemotes }) => hasRemotes,
  hasPhase: ({ overview }) => overview?.workflow.phase,
  canUndo: ({ overview }) => overview?.undo,
  canRedo: ({ overview }) => overview?.redo,
  gatePending: ({ overview }) => waitingIn(overview).length > 0,
};

export function publishContextKeys(folders: Folders, viewOptions: ViewOptions): vscode.Disposable {
  const publish = (): void => {
    for (const [key, holds] of Object.entries(OF_ANY_FOLDER)) void setContext(key, folders.all.some(holds));
    void setContext("state", folders.state ?? "noFolder");
    void setContext("isSearching", viewOptions.search !== undefined);
    void setContext("groupBy", viewOptions.get("groupBy"));
    void setContext("branchOnly", viewOptions.get("branchOnly"));
  };
  publish();
  return vscode.Disposable.from(
    folders.onDidChange(publish),
    viewOptions.onDidChange(publish),
    publishHasChecks(folders),
  );
}

/** This one takes a search of the history, so nothing waits for it, and it stops at the first result. */
function publishHasChecks(folders: Folders): vscode.Disposable {
  const searching = new Set<TrackedFolder>();
  const search = async (folder: TrackedFolder): Promise<void> => {
    searching.add(folder);
    // Reading may write the catalog, which nothing does unasked while automatic checkpoints are off.
    const mayHaveOne =
      folder.isOff ||
      (await folder.call("list", { hasCheck: true, all: true, limit: 1 }).then(
        ({ length }) => length > 0,
        // The commands will say what is wrong.
        () => true,
      ));
    searching.delete(folder);
    if (!mayHaveOne) return;
    listener.dispose();
    await setContext("hasChecks", true);
  };
  const listener = folders.onDidChange(() => {
    for (const folder of folders.all)
      if (folder.overview?.head && !searching.has(folder)) void search(folder);
  });
  return listener;
}
