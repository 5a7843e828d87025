import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { buttonsFor } from "../ui/remedies";
import { offer } from "../ui/run-command";

/** Offers the way on when a folder opens without the history it seems to have had, or its store vanishes. */
export function announceLostHistory(folders: Folders, notifier: Notifier): vscode.Disposable {
  const opened = new WeakSet<TrackedFolder>();
  const vanished = new WeakSet<TrackedFolder>();
  return folders.onDidChange(() => {
    for (const folder of folders.all) {
      const { name, key, overview, protection } = folder;
      if (protection.code !== "STORE_MISSING") vanished.delete(folder);
      else if (!vanished.has(folder)) {
        vanished.add(folder);
        notifier.warn(
          `Checkpoint is not protecting ${name}. ${protection.detail}`,
          buttonsFor(protection.remedies, key),
        );
      }
      if (!overview || opened.has(folder)) continue;
      opened.add(folder);
      if (overview.head === null)
        offerRelinking(folder, notifier).catch((error: unknown) => notifier.error(error));
    }
  });
}

async function offerRelinking(folder: TrackedFolder, notifier: Notifier): Promise<void> {
  const [first, second] = (await folder.call("orphans", {})).filter(({ isLikely }) => isLikely);
  if (!first) return;
  const given = { folder: folder.key, from: second ? undefined : first.folder };
  notifier.info(
    `Was ${folder.name} moved from ${first.folder}${second ? " or another place" : ""}? Relink it to get its checkpoints.`,
    { Relink: offer("relink", given) },
  );
}
