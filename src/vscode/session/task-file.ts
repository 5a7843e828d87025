import * as vscode from "vscode";
import type { Overview } from "../../model/results";
import { OPTIONAL_SUFFIX } from "../../model/session-state";

/** The project's own file that the tasks and the step come from, if they do. Given a task's title, if that one does. */
export function taskFileOf({ plan, agent }: Overview, title?: string): string | undefined {
  const others = agent.tasks.slice(plan?.taskCount);
  if (others.some((task) => task.title === title)) return undefined;
  return plan?.source === "markdown" ? plan.path : plan?.files.find((path) => /(^|\/)tasks\.md$/i.test(path));
}

/** At the task's line, if it can be found. */
export async function openTaskFile(
  folder: vscode.Uri,
  path: string,
  title?: string,
): Promise<{ opened: string }> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.joinPath(folder, path));
  const offset = title ? document.getText().indexOf(title.replace(OPTIONAL_SUFFIX, "")) : -1;
  const at = document.positionAt(offset);
  await vscode.window.showTextDocument(
    document,
    offset === -1 ? {} : { selection: new vscode.Range(at, at) },
  );
  return { opened: path };
}
