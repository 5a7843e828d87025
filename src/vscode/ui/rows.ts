// The rows that every view has. VS Code shows a row's label, description and string tooltip as plain text.
import * as vscode from "vscode";
import { toCheckpointError } from "../../model/errors";
import { problemText } from "../../model/wording/remedy-buttons";
import { describePhase } from "../../model/wording";
import type { Arguments } from "../commands/arguments";
import { PROTECTION } from "../folders/protection";
import type { TrackedFolder } from "../folders/tracked-folder";

export type Children = () => Row[] | Promise<Row[]>;

export interface Row extends vscode.TreeItem {
  id: string;
  /** The arguments of a command that is run from the row's menu. */
  target: Arguments;
  children?: Children;
}

export function base({ key }: TrackedFolder, name: string): Pick<Row, "id" | "target"> {
  return { id: `${key}:${name}`, target: { folder: key } };
}

export function themeIcon(name: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color === undefined ? undefined : new vscode.ThemeColor(color));
}

export function folderRow(folder: TrackedFolder, children: Children): Row {
  const phase = folder.overview && describePhase(folder.overview.workflow);
  return {
    ...base(folder, "folder"),
    label: folder.name,
    description: [
      folder.shownThread && `thread ${folder.shownThread}`,
      phase,
      PROTECTION[folder.protection.state].words,
    ]
      .filter(Boolean)
      .join(" · "),
    tooltip: folder.key,
    iconPath: new vscode.ThemeIcon("root-folder"),
    contextValue: "folder",
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    children,
  };
}

/** Stands where rows could not be read, so that a failure never looks like an empty list. */
export function errorRow(parentId: string, thrown: unknown): Row {
  const error = toCheckpointError(thrown);
  return {
    id: `${parentId}:error`,
    target: {},
    label: error.message,
    tooltip: problemText(error),
    iconPath: new vscode.ThemeIcon("error", new vscode.ThemeColor("list.errorForeground")),
  };
}

export function noteRow(folder: TrackedFolder, label: string): Row {
  return { ...base(folder, "note"), label, iconPath: new vscode.ThemeIcon("info") };
}
