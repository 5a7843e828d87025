import { delimiter } from "node:path";
import * as vscode from "vscode";
import { installLauncher } from "../../agents/connect";
import type { Folders } from "../folders/folders";
import type { Notifier } from "../ui/notifier";

/** Points the launcher at this version's command line, and puts it on the PATH of new terminals. */
export function refreshLauncher(context: vscode.ExtensionContext): void {
  const runtime = { node: process.execPath, cli: context.asAbsolutePath("dist/cli.js") };
  const { directory } = installLauncher(process.env, runtime);
  const variables = context.environmentVariableCollection;
  variables.description = "Adds the `checkpoint` command";
  // Last, so that it hides no program of the user's. Again after the shell's profile, which may reset PATH.
  variables.append("PATH", `${delimiter}${directory}`, {
    applyAtProcessCreation: true,
    applyAtShellIntegration: true,
  });
}

/** Does so once activation is over, and only in a trusted workspace. */
export function keepLauncher(
  context: vscode.ExtensionContext,
  folders: Folders,
  notifier: Notifier,
): vscode.Disposable {
  const refresh = (): void => {
    if (!vscode.workspace.isTrusted) return context.environmentVariableCollection.clear();
    try {
      refreshLauncher(context);
      void folders.refresh();
    } catch (error) {
      notifier.error(error, "The checkpoint command was not set up for terminals and agents.");
    }
  };
  const timer = setTimeout(refresh);
  return vscode.Disposable.from(vscode.workspace.onDidGrantWorkspaceTrust(refresh), {
    dispose: () => clearTimeout(timer),
  });
}
