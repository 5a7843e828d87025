import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { Notifier } from "./notifier";
import { offer } from "./run-command";

/** Says once for each interrupted write that the folder is half restored, and offers both ways out. */
export function announceInterruptions(folders: Folders, notifier: Notifier): vscode.Disposable {
  const announced = new Set<string>();
  return folders.onDidChange(() => {
    for (const { name, overview, protection } of folders.all) {
      const safety = overview?.interrupted?.safety;
      const isBisect = protection.state === "bisectAbandoned";
      if ((protection.state !== "interrupted" && !isBisect) || !safety || announced.has(safety)) continue;
      announced.add(safety);
      notifier.warn(`${name}: ${protection.detail}`, {
        ...(!isBisect && {
          Finish: offer("continueRestore", { safety }),
        }),
        Undo: offer("undoRestore", { safety }),
      });
    }
  });
}
