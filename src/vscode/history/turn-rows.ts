// How the rows of a turn and of a rebase look.
import * as vscode from "vscode";
import { clip, plural } from "../../model/wording";
import type { Arguments } from "../commands/arguments";
import type { TrackedFolder } from "../folders/tracked-folder";
import { base, themeIcon, type Children, type Row } from "../ui/rows";
import { shortAge } from "./checkpoint-text";
import { idBefore } from "./clusters";
import type { Entry } from "./grouping";
import { changeRow, inheritedNote } from "./rows";
import type { Turn } from "./turn";
import type { NetChange, TurnFiles } from "./turn-files";
import { looksOfTurn, nameOfTurn, summarizeTurn, tooltipOfTurn } from "./turn-text";

const { Collapsed } = vscode.TreeItemCollapsibleState;

/** VS Code gives the label all the room it wants. With several agents, some is kept for the agent's name. */
const LABEL_LENGTH = { oneAgent: 48, several: 22 };

/** `files` is missing when they could not be read. */
export function turnRow(
  folder: TrackedFolder,
  turn: Turn,
  files: TurnFiles | undefined,
  children: Children,
): Row {
  const { checkpoints, speaker, isWorking } = turn;
  const isDamaged = !files || checkpoints.some(({ id, damaged }) => damaged || folder.damaged.has(id));
  const { icon, color } = isDamaged
    ? { icon: "warning", color: "list.warningForeground" }
    : looksOfTurn(turn);
  const summary = `${isDamaged ? "damaged · " : ""}${inheritedNote(folder, checkpoints[0])}${summarizeTurn(turn, files?.own.length)}`;
  const hasOthers = folder.overview?.sessions.some(({ agent }) => agent !== turn.agent);
  const before = { folder: folder.key, ref: idBefore(checkpoints) };
  return {
    ...base(folder, turn.id),
    target: { ...before, until: (speaker ?? checkpoints[0]).id },
    label: clip(nameOfTurn(turn), hasOthers ? LABEL_LENGTH.several : LABEL_LENGTH.oneAgent),
    description: summary,
    tooltip: tooltipOfTurn(turn, files?.own.length),
    accessibilityInformation: { label: `${clip(nameOfTurn(turn), 100)}, ${summary}` },
    iconPath: themeIcon(icon, color),
    contextValue: turn.end ? "turn.ended" : "turn",
    command: isWorking
      ? { title: "Compare with Workspace", command: "checkpoint.compareWithWorkspace", arguments: [before] }
      : compare({ ...before, until: (files?.last ?? checkpoints[0]).id }),
    collapsibleState: Collapsed,
    children,
  };
}

export function rebaseRow(folder: TrackedFolder, { id, checkpoints }: Entry, children: Children): Row {
  const target = { folder: folder.key, ref: idBefore(checkpoints), until: checkpoints[0].id };
  return {
    ...base(folder, `rebase:${id}`),
    target,
    label: "Git rebase",
    description: `${shortAge(checkpoints[0].createdAt)} · ${plural(checkpoints.length, "checkpoint")}`,
    tooltip: "Saved while git was rebasing",
    iconPath: themeIcon("git-branch"),
    contextValue: "rebase",
    command: compare(target),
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

export function netChangeRow(folder: TrackedFolder, list: string, { change, first, last }: NetChange): Row {
  // A deleted file comes back as it was before the first of its changes.
  const row = changeRow(folder, change.kind === "deleted" ? first : last, change, true);
  const range = { folder: folder.key, ref: `${first.id}~1`, until: last.id, path: change.path };
  return {
    ...row,
    id: base(folder, `${list}:${change.path}`).id,
    ...(row.command && first !== last && { command: compare(range) }),
  };
}

function compare(range: Arguments): vscode.Command {
  return { title: "Compare", command: "checkpoint.compareRange", arguments: [range] };
}
