import type * as vscode from "vscode";
import type { Folders } from "./folders";
import { PROTECTION } from "./protection";
import type { TrackedFolder } from "./tracked-folder";

/** The status bar shows only the present, so the log keeps when a folder's protection changed, and why. */
export function logProtection(folders: Folders, log: vscode.LogOutputChannel): vscode.Disposable {
  const logged = new WeakMap<TrackedFolder, string>();
  return folders.onDidChange(() => {
    for (const folder of folders.all) {
      const { state, detail } = folder.protection;
      if (state === "opening" || logged.get(folder) === state) continue;
      logged.set(folder, state);
      const { words, isProblem } = PROTECTION[state];
      const store = state === "protected" && folder.overview && `The store is ${folder.overview.store}`;
      const line = [`${folder.name}: ${words}.`, detail, store].filter(Boolean).join(" ");
      if (isProblem) log.warn(line);
      else log.info(line);
    }
  });
}
