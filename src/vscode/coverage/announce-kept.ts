import * as vscode from "vscode";
import { keptNotice } from "../../model/inclusion";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";

/** Says once for each folder that its ignored files are kept, when a checkpoint first has some. */
export function announceKeptFiles(folders: Folders, notifier: Notifier): vscode.Disposable {
  const asked = new WeakMap<TrackedFolder, string>();

  async function announce(folder: TrackedFolder, ref: string): Promise<void> {
    const { skipped } = await folder.call("show", { ref });
    const paths = skipped.flatMap(({ path, kept }) => (kept ? path : []));
    if (paths.length === 0 || asked.get(folder) === "told") return;
    asked.set(folder, "told");
    await folder.call("setConfig", { key: "toldOfIgnored", value: "on" });
    notifier.info(`${folder.name}: ${keptNotice(paths)} To leave one out, list it in .checkpointignore.`, {
      "Show Files": () => vscode.commands.executeCommand("checkpoint.coverage.focus"),
      Settings: () =>
        vscode.commands.executeCommand("workbench.action.openSettings", "checkpoint.keepIgnored"),
    });
  }

  return folders.onDidChange(() => {
    for (const folder of folders.all) {
      const latest = folder.overview?.latest;
      if (!latest?.hasIgnored || folder.config?.toldOfIgnored !== false) continue;
      if ([latest.id, "told"].includes(asked.get(folder) ?? "")) continue;
      asked.set(folder, latest.id);
      announce(folder, latest.id).catch((error: unknown) => notifier.error(error));
    }
  });
}
