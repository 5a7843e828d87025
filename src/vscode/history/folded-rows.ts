// How the rows with steps beneath them look: a turn, a run of saves and a rebase.
import * as vscode from "vscode";
import type { Change } from "../../model/checkpoint";
import type { HistoryRow, TurnChanges } from "../../model/history-rows";
import { clip } from "../../model/wording";
import { titleOfRow } from "../../model/wording/history-rows";
import type { Arguments } from "../commands/arguments";
import type { TrackedFolder } from "../folders/tracked-folder";
import { base, themeIcon, type Children, type Row } from "../ui/rows";
import { looksOfRow, summarizeRow, tooltipOfRow } from "./row-text";
import { changeRow, inheritedNote } from "./rows";

const { Collapsed } = vscode.TreeItemCollapsibleState;

/** VS Code gives the label all the room it wants. With several agents, some is kept for the agent's name. */
const LABEL_LENGTH = { oneAgent: 48, several: 22 };

export function foldedRow(folder: TrackedFolder, row: HistoryRow, children: Children): Row {
  const { id, kind, turn, first, last } = row;
  const isDamaged = [first, last].some((step) => step.damaged || folder.damaged.has(step.id));
  const { icon, color } =
    isDamaged || turn?.isDamaged ? { icon: "warning", color: "list.warningForeground" } : looksOfRow(row);
  const summary = `${isDamaged && !turn?.isDamaged ? "damaged · " : ""}${inheritedNote(folder, last)}${summarizeRow(row)}`;
  const hasOthers = turn && folder.overview?.sessions.some(({ agent }) => agent !== turn.agent);
  const target = rangeOf(folder, row);
  return {
    ...base(folder, id),
    target,
    label: clip(titleOfRow(row), hasOthers ? LABEL_LENGTH.several : LABEL_LENGTH.oneAgent),
    description: summary,
    tooltip: tooltipOfRow(row),
    accessibilityInformation: { label: `${titleOfRow(row)}, ${summary}` },
    iconPath: themeIcon(icon, color),
    contextValue: turn?.endedAt ? "turn.ended" : kind,
    command: turn ? showTurn(folder, row) : compare(target),
    collapsibleState: Collapsed,
    children,
  };
}

/** A part of a turn. `list` is also its id. */
export function partRow(
  folder: TrackedFolder,
  list: string,
  { icon, ...words }: { icon: string; label: string; description?: string; tooltip: string },
  children: Children,
): Row {
  return {
    ...base(folder, list),
    ...words,
    iconPath: themeIcon(icon, "descriptionForeground"),
    collapsibleState: Collapsed,
    children,
  };
}

export function ownChangeRow(
  folder: TrackedFolder,
  row: HistoryRow,
  change: TurnChanges["own"][number],
): Row {
  const { path, kind, versions } = change;
  const shown = changeRow(folder, row.last, change, true);
  return {
    ...shown,
    id: base(folder, `${row.id}:own:${path}`).id,
    // A deleted file comes back as it was before the first of its changes.
    target: {
      folder: folder.key,
      path,
      turn: row.last.id,
      ref: (kind === "deleted" && versions.before) || versions.after,
    },
    ...(shown.command && { command: showTurn(folder, row, path) }),
  };
}

/** A file that someone else changed while a turn ran. */
export function otherChangeRow(folder: TrackedFolder, row: HistoryRow, change: Change): Row {
  const { path, kind } = change;
  const range = { ...rangeOf(folder, row), path };
  const shown = changeRow(folder, row.last, change, true);
  return {
    ...shown,
    id: base(folder, `${row.id}:others:${path}`).id,
    target: { folder: folder.key, path, ref: kind === "deleted" ? range.ref : range.until },
    ...(shown.command && { command: compare(range), contextValue: "change.meanwhile" }),
  };
}

export function unsureRow(folder: TrackedFolder, row: HistoryRow, path: string): Row {
  return {
    ...base(folder, `${row.id}:unsure:${path}`),
    label: path,
    iconPath: vscode.ThemeIcon.File,
    command: compare({ ...rangeOf(folder, row), path }),
  };
}

function rangeOf({ key }: TrackedFolder, { before, first, last }: HistoryRow): Arguments {
  return { folder: key, ref: before ?? first.id, until: last.id };
}

function showTurn({ key }: TrackedFolder, { last }: HistoryRow, path?: string): vscode.Command {
  const command = path === undefined ? "checkpoint.compareWithPrevious" : "checkpoint.openChange";
  return { title: "Show Changes", command, arguments: [{ folder: key, turn: last.id, path }] };
}

function compare(range: Arguments): vscode.Command {
  return { title: "Compare", command: "checkpoint.compareRange", arguments: [range] };
}
