// The rows of the list of what waits. Each names the hunks that it stands for, and its actions take no others.
import * as vscode from "vscode";
import { baseName, parentPath } from "../../model/paths";
import { idsOf, type PendingFile, type Review, type ReviewedTurn } from "../../model/review";
import { plural } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import { shortName } from "../history/actor-text";
import { shortAge } from "../history/checkpoint-text";
import { base, themeIcon, type Children, type Row } from "../ui/rows";
import { keysOf } from "./keys";
import { countLines, describeFile, describeTurn, titleOfTurn, turnsOf } from "./pending-text";

const TURNS_IN_TOOLTIP = 3;

function describeKeys(): string {
  return [`Next change: ${keysOf("next")}`, `Keep it: ${keysOf("keep")}`, `Undo it: ${keysOf("undo")}`].join(
    "\n",
  );
}

/** `files` have that turn's hunks only. */
export function turnRow(
  folder: TrackedFolder,
  turn: ReviewedTurn,
  files: readonly PendingFile[],
  children: Children,
): Row {
  return {
    id: `${folder.key}:${turn.id}`,
    target: { folder: folder.key, turn: turn.id, hunks: idsOf(files) },
    label: titleOfTurn(turn),
    description: [
      shortName(turn.agent),
      turn.isWorking ? "working" : shortAge(turn.startedAt),
      `${plural(files.length, "file")} ${countLines(files)}`.trim(),
    ].join(" · "),
    tooltip: describeTurn(turn),
    iconPath: themeIcon(turn.isWorking ? "loading~spin" : "comment"),
    contextValue: "pendingTurn",
    children,
  };
}

export function fileRow(folder: TrackedFolder, review: Review, file: PendingFile, turn?: string): Row {
  const { path } = file;
  const target = { folder: folder.key, path, turn, hunks: idsOf([file]) };
  const facts = [countLines([file]), describeFile(file)].filter(Boolean);
  const turns = turnsOf(review, file.hunks).slice(0, TURNS_IN_TOOLTIP);
  return {
    id: `${folder.key}:${turn ?? "file"}:/${path}`,
    target,
    label: baseName(path),
    description: [...facts, parentPath(path)].filter(Boolean).join(" · "),
    tooltip: [[path, ...facts].join(", "), ...turns.map(describeTurn), describeKeys()].join("\n\n"),
    accessibilityInformation: { label: [path, ...facts].join(", ") },
    // For the file's icon. A `file:` URI would bring git's colours and letters with it, and a stored one a padlock.
    resourceUri: vscode.Uri.from({ scheme: "checkpoint-row", path: `/${path}` }),
    iconPath: vscode.ThemeIcon.File,
    contextValue: "pendingFile",
    command: { title: "Open", command: "checkpoint.openPending", arguments: [target] },
  };
}

export function keptRow(folder: TrackedFolder, { kept }: Review): Row {
  const row = base(folder, "kept");
  return {
    ...row,
    label: "Commit Kept Changes…",
    description: plural(kept.length, "file"),
    tooltip: "Nothing waits for review. What you kept is not committed yet.",
    iconPath: themeIcon("git-commit"),
    command: { title: "Commit Kept Changes", command: "checkpoint.commitKept", arguments: [row.target] },
  };
}
