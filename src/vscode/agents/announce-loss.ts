import * as vscode from "vscode";
import { hookFilesOf, watchHookFile } from "../../agents/connect";
import { remediesIn } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { offer } from "../ui/run-command";
import { placeOfFolder } from "./place";

/** Watches the connected agents' settings, and says once that hooks are gone. The status bar goes on saying it. */
export function announceLostHooks(
  folders: Folders,
  notifier: Notifier,
  memory: vscode.Memento,
): vscode.Disposable {
  const watches = new Map<string, () => void>();
  const watchOnly = (paths: readonly string[]): void => {
    for (const [path, stop] of watches) if (!paths.includes(path) && watches.delete(path)) stop();
    for (const path of paths)
      if (!watches.has(path))
        watches.set(
          path,
          watchHookFile(path, () => void folders.refresh()),
        );
  };

  const announce = (folder: string, warnings: readonly Warning[]): void => {
    const key = `announced:lost hooks:${folder}`;
    const announced = memory.get<string[]>(key, []);
    const losses = warnings.filter(({ code }) => code === "HOOKS_MISSING");
    const news = losses.filter(({ message }) => !announced.includes(message));
    if (news.length === 0 && losses.length === announced.length) return;
    // Only those that are lost now are remembered, so that losing them again is news.
    void memory
      .update(
        key,
        losses.map(({ message }) => message),
      )
      .then(undefined, (error: unknown) => notifier.error(error));
    for (const { message, cause = message, advice = "" } of news) {
      const [agent] = remediesIn(advice).flatMap(
        (remedy) => (remedy.kind === "connect" && remedy.agent) || [],
      );
      notifier.warn(cause, {
        Reconnect: offer("connectAgent", { folder, agent }),
        Disconnect: offer("disconnectAgent", { folder, agent }),
      });
    }
  };

  const listener = folders.onDidChange(() => {
    if (!vscode.workspace.isTrusted) return;
    watchOnly(folders.all.flatMap((folder) => (folder.overview ? hookFilesOf(placeOfFolder(folder)) : [])));
    for (const { key, overview } of folders.all) if (overview) announce(key, overview.warnings);
  });
  return vscode.Disposable.from(listener, { dispose: () => watchOnly([]) });
}
