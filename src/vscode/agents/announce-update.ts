import * as vscode from "vscode";
import { explain } from "../../model/errors";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";

/** Offers newer hooks once for each agent and folder. Doctor goes on saying it. */
export function announceHookUpdates(
  folders: Folders,
  notifier: Notifier,
  memory: vscode.Memento,
): vscode.Disposable {
  return folders.onDidChange(() => {
    if (!vscode.workspace.isTrusted) return;
    for (const { key, overview } of folders.all)
      for (const warning of overview?.warnings ?? []) {
        const announced = `announced:${warning.message}:${key}`;
        if (warning.code !== "HOOKS_OUTDATED" || memory.get(announced)) continue;
        void memory.update(announced, true).then(undefined, (error: unknown) => notifier.error(error));
        notifier.info(explain(warning), {}, key);
      }
  });
}
