import * as vscode from "vscode";
import { describeProblem, storageProblems, type StorageCode } from "../../model/storage-wording";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { openSetting } from "../ui/open-setting";
import type { Buttons } from "../ui/remedies";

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
  const command = (name: string) => () => vscode.commands.executeCommand(`checkpoint.${name}`, { folder });
  const own: Record<StorageCode, Buttons> = {
    REPEATED_FAILURES: { "Run Doctor": command("doctor") },
    OVER_BUDGET: { "Change Budget": () => openSetting("checkpoint.retention.maxSize") },
    CLEAN_UP_FAILED: { "Prune…": command("prune") },
    SLOW_SAVES: {},
  };
  return { "Show Storage": command("showStorage"), ...own[code] };
}
