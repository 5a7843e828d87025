import * as vscode from "vscode";
import { explain } from "../../model/errors";
import { advise } from "../../model/remedy";
import { storageProblems } from "../../model/wording/storage";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { buttonsFor } from "../ui/remedies";

/**
 * Says each storage problem once for a folder. One that lasts or comes back is left to the status bar, except a lowered
 * limit, which answers what the user has just done.
 */
export function announceStorageProblems(
  folders: Folders,
  notifier: Notifier,
  memory: vscode.Memento,
): vscode.Disposable {
  const remember = (announced: string, value: true | undefined): void =>
    void memory.update(announced, value).then(undefined, (error: unknown) => notifier.error(error));
  return folders.onDidChange(() => {
    for (const { name, key, overview } of folders.all) {
      if (!overview) continue;
      const problems = storageProblems(overview.warnings);
      const lowered = `announced:LIMIT_LOWERED:${key}`;
      if (memory.get(lowered) && !problems.some(({ code }) => code === "LIMIT_LOWERED"))
        remember(lowered, undefined);
      for (const problem of problems) {
        const announced = `announced:${problem.code}:${key}`;
        if (memory.get(announced)) continue;
        remember(announced, true);
        notifier.warn(advise`${name}: ${explain(problem)}`, buttonsFor([{ kind: "showStorage" }], key), key);
      }
    }
  });
}
