import type * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { buttonsFor } from "../ui/remedies";

/** Says once that the scrub found damage that it could not mend. While that lasts, the status bar shows it. */
export function announceDamage(
  folders: Folders,
  notifier: Notifier,
  memory: vscode.Memento,
): vscode.Disposable {
  return folders.onDidChange(() => {
    for (const { name, key, overview } of folders.all) {
      if (!overview) continue;
      const announced = `announced:STORE_DAMAGED:${key}`;
      const remember = (value: true | undefined): void =>
        void memory.update(announced, value).then(undefined, (error: unknown) => notifier.error(error));
      const warning = overview.warnings.find(({ code }) => code === "STORE_DAMAGED");
      if (memory.get(announced)) {
        if (!warning) remember(undefined);
      } else if (warning?.news) {
        remember(true);
        notifier.warn(`${name}: ${warning.news}`, buttonsFor(warning.advice, key));
      }
    }
  });
}
