// A quick pick of checkpoints in which the user can also type a time after `@`.
import * as vscode from "vscode";
import { toCheckpointError, type CheckpointError } from "../../model/errors";
import { inEditorWords } from "../../model/wording/remedy-buttons";
import { plainText } from "./plain-text";
import { answerTo } from "./questions";

/** `itemsAt` gives what a typed time means. What it throws is shown in their place, and cannot be chosen. */
export function pickOrTypeTime<Item extends vscode.QuickPickItem>(
  items: readonly Item[],
  placeholder: string,
  itemsAt: (ref: string) => Promise<Item[]>,
): Promise<Item> {
  const pick = vscode.window.createQuickPick();
  Object.assign(pick, { placeholder, items, matchOnDescription: true });
  let problem: vscode.QuickPickItem | undefined;
  /** Until this has settled, what is highlighted is left over from before the last key. */
  let lookUp: Promise<vscode.QuickPickItem | undefined> | undefined;

  async function showTime(typed: string): Promise<vscode.QuickPickItem | undefined> {
    const found = await itemsAt(typed.trim()).catch(toCheckpointError);
    // When that time's checkpoints are gone, the error names the nearest. Enter alone must not take one of those.
    const nearest = found instanceof Error ? [found.data?.before, found.data?.after] : [];
    const read = await Promise.allSettled(nearest.filter((id) => typeof id === "string").map(itemsAt));
    if (pick.value !== typed) return undefined;
    problem = found instanceof Error ? problemItem(found) : undefined;
    const others = read.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
    const shown = [found instanceof Error ? [] : found, others]
      .flat()
      .map((item) => ({ ...item, alwaysShow: true }));
    pick.items = [...(problem ? [problem] : []), ...shown, ...items];
    pick.busy = false;
    lookUp = undefined;
    return problem ?? shown[0];
  }

  pick.onDidChangeValue((typed) => {
    pick.busy = typed.startsWith("@");
    lookUp = pick.busy ? showTime(typed) : undefined;
    if (!pick.busy && pick.items.length > items.length) pick.items = items;
  });
  const answer = new Promise<vscode.QuickPickItem | undefined>((resolve) => {
    pick.onDidAccept(async () => {
      const chosen = lookUp ? await lookUp : pick.selectedItems[0];
      if (chosen && chosen !== problem) resolve(chosen);
    });
    pick.onDidHide(() => resolve(undefined));
  });
  pick.show();
  return answerTo(answer.finally(() => pick.dispose())) as Promise<Item>;
}

function problemItem({ message, advice }: CheckpointError): vscode.QuickPickItem {
  return {
    label: plainText(message),
    detail: plainText(inEditorWords(advice)),
    iconPath: new vscode.ThemeIcon("info"),
    alwaysShow: true,
  };
}
