import * as vscode from "vscode";
import { describeProblem, storageProblems, type StorageCode } from "../../model/storage-wording";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { openSetting } from "../ui/open-setting";
import type { Buttons } from "../ui/remedies";
import { offer } from "../ui/run-command";

/** Says each storage problem once for a folder. One that lasts or comes back is left to the status bar. */
export function announceStorageProblems(
  folders: Folders,
  notifier: Notifier,
  memory: vscode.Memento,
): vscode.Disposable {
  return folders.onDidChange(() => {
    for (const { name, key, overview } of folders.all) {
      for (const problem of storageProblems(overview?.warnings ?? [])) {
        const announced = `announced:${problem.code}:${key}`;
        if (memory.get(announced)) continue;
        memory.update(announced, true).then(undefined, (error: unknown) => notifier.error(error));
        notifier.warn(`${name}: ${describeProblem(problem)}`, buttonsFor(problem.code, key));
      }
    }
  });
}

function buttonsFor(code: StorageCode, folder: string): Buttons {
  const own: Record<StorageCode, Buttons> = {
    REPEATED_FAILURES: { "Run Doctor": offer("doctor", { folder }) },
    LIMIT_LOWERED: { "Prune…": offer("prune", { folder }) },
    OVER_BUDGET: { "Change Budget": () => openSetting("checkpoint.retention.maxSize") },
    CLEAN_UP_FAILED: { "Prune…": offer("prune", { folder }) },
    SLOW_SAVES: {},
  };
  return { "Show Storage": offer("showStorage", { folder }), ...own[code] };
}
