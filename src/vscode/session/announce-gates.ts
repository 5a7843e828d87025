import * as vscode from "vscode";
import { clip } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";
import { offer } from "../ui/run-command";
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
        const given = { folder: key, id: gate.id };
        const where = folders.all.length > 1 ? ` in ${name}` : "";
        notifier.info(`Approval needed${where}: "${clip(gate.text, 200)}". ${describeApproving(gate)}`, {
          "Review Changes": offer("reviewGate", given),
          Approve: offer("approveGate", given),
          Reject: offer("rejectGate", given),
        });
      }
    }
  });
}
