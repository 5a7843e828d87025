import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { shorten } from "../ui/plain-text";
import { describeApproving, waitingIn } from "./gate-text";

/** Tells of each request for approval once, even across restarts. The Session view goes on showing it. */
export function announceGates(
  folders: Folders,
  notifier: Notifier,
  memory: vscode.Memento,
): vscode.Disposable {
  const announced = new Set<string>();
  return folders.onDidChange(() => {
    for (const { key, name, overview } of folders.all) {
      const entry = `announcedGates:${key}`;
      for (const id of memory.get<string[]>(entry, [])) announced.add(id);
      const waiting = waitingIn(overview);
      const fresh = waiting.filter(({ id }) => !announced.has(id));
      if (fresh.length === 0) continue;
      void memory.update(
        entry,
        waiting.map(({ id }) => id),
      );
      for (const gate of fresh) {
        announced.add(gate.id);
        const run = (command: string) => (): unknown =>
          vscode.commands.executeCommand(`checkpoint.${command}`, { folder: key, id: gate.id });
        const where = folders.all.length > 1 ? ` in ${name}` : "";
        notifier.info(`Approval needed${where}: "${shorten(gate.text, 200)}". ${describeApproving(gate)}`, {
          "Review Changes": run("reviewGate"),
          Approve: run("approveGate"),
          Reject: run("rejectGate"),
        });
      }
    }
  });
}
