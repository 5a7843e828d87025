import * as vscode from "vscode";
import type { Notifier } from "../ui/notifier";
import { openSetting } from "../ui/run-command";
import type { Folders } from "./folders";
import { userSetting } from "./settings";

const CONTAINER_REMOTES = ["dev-container", "attached-container", "k8s-container", "codespaces"];
const SAID = "containerNoticeShown";

export function warnOnceInContainer(
  folders: Folders,
  notifier: Notifier,
  memory: vscode.Memento,
): vscode.Disposable {
  return folders.onDidChange(() => {
    const inContainer = CONTAINER_REMOTES.includes(vscode.env.remoteName ?? "");
    if (!inContainer || folders.all.length === 0 || memory.get(SAID) || userSetting("storeLocation")) return;
    void memory.update(SAID, true);
    notifier.warn(
      "Rebuilding this container erases its checkpoints. To keep them, set checkpoint.storeLocation to a mounted volume.",
      { "Open Setting": () => openSetting("checkpoint.storeLocation") },
    );
  });
}
