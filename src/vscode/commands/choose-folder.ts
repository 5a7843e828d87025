import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { answerTo } from "../ui/questions";
import type { Arguments } from "./arguments";

/** The folder that the arguments name, or else all of them. */
export function foldersMeant(folders: Folders, given: Arguments): readonly TrackedFolder[] {
  return given.folder === undefined ? folders.required() : [folders.named(given.folder)];
}

export async function chooseFolder(folders: Folders, given: Arguments): Promise<TrackedFolder> {
  if (given.folder !== undefined) return folders.named(given.folder);
  const active = folders.ofActiveEditor();
  const activeFirst = folders.required().toSorted((a, b) => Number(b === active) - Number(a === active));
  return chooseByFolder(activeFirst, (folder) => folder);
}

/** Asks only if there is more than one. */
export async function chooseByFolder<Choice>(
  choices: readonly Choice[],
  folderOf: (choice: Choice) => TrackedFolder,
): Promise<Choice> {
  const [first, second] = choices;
  if (first && !second) return first;
  const items = choices.map((choice) => {
    const { name, key } = folderOf(choice);
    return { label: plainText(name), description: plainText(key), choice };
  });
  return (await answerTo(vscode.window.showQuickPick(items, { placeHolder: "Choose a folder" }))).choice;
}
