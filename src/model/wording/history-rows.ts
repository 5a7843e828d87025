// What the views, the pickers, the timeline and the command line say about a row of the history.
import { titleOfAgent } from "../agents";
import { countOwnChanges } from "../checkpoint";
import type { HistoryRow, TurnSummary } from "../history-rows";
import { baseName } from "../paths";
import type { Check } from "../workflow";
import { clip, describeBranchChange, formatCount, nameSome, plural, titleOf } from "./index";

export const CHANGED_GIT = "changed git";

export function titleOfRow({ kind, last, stepCount, turn, saves }: HistoryRow): string {
  // The label of a turn's end is its prompt, unless the user has renamed it.
  if (turn && last.turn?.role === "end" && last.label !== `${titleOfAgent(turn.agent)} turn`)
    return titleOf(last);
  if (turn) return clip(turn.prompt ?? "", 100) || `${titleOfAgent(turn.agent)} turn`;
  if (saves)
    return saves.saveCount > 0 ? plural(saves.saveCount, "save") : `${formatCount(stepCount)} automatic`;
  if (kind === "switch") return describeBranchChange(last);
  return kind === "rebase" ? "Git rebase" : titleOf(last);
}

export function checkOfRow({ turn, last, stepCount }: HistoryRow): Check | null {
  return turn ? turn.check : stepCount > 0 ? last.check : null;
}

/** How many files it changed. Of a switch, those that were changed besides. */
export function sizeOfRow({ turn, saves, last, stepCount }: HistoryRow): number {
  return (turn ?? saves)?.fileCount ?? (stepCount > 0 ? countOwnChanges(last) : 0);
}

/** "Claude Code", "undone", "2 files +10 −3", "inferred". None for a lone checkpoint. */
export function factsOfRow(row: HistoryRow, nameOfAgent = titleOfAgent): string[] {
  const { kind, turn, stepCount, last } = row;
  return [
    turn && nameOfAgent(turn.agent),
    last.pickedFrom && `picked from ${clip(last.pickedFrom, 40)}`,
    turn && stateOfTurn(turn),
    kind === "rebase" ? plural(stepCount, "checkpoint") : workOfRow(row),
    ...(turn ? doubtsOfTurn(turn).map(({ word }) => word) : []),
  ].filter((fact) => fact !== undefined);
}

type Standing = Pick<
  TurnSummary,
  "isDamaged" | "undone" | "isWorking" | "endedAt" | "isInferred" | "unsureCount" | "outside"
>;

/** "undone", "2 unsure" */
export function notesOnTurn(turn: Standing): string[] {
  return [stateOfTurn(turn) ?? [], doubtsOfTurn(turn).map(({ word }) => word)].flat();
}

/** Nothing for a turn that ended and still stands. */
function stateOfTurn({ isDamaged, undone, isWorking, endedAt }: Standing): string | undefined {
  if (isDamaged) return "damaged";
  if (undone) return "undone";
  return isWorking ? "working" : endedAt === null ? "unfinished" : undefined;
}

/** "2 files +10 −3", "app.js and 2 more". Nothing for a lone checkpoint, or for a switch that came alone. */
function workOfRow(row: HistoryRow): string | undefined {
  const { kind, turn, saves } = row;
  if (kind === "switch" && sizeOfRow(row) > 0) return plural(sizeOfRow(row), "other change");
  if (saves?.lastPath) {
    const more = saves.fileCount > 1 ? ` and ${formatCount(saves.fileCount - 1)} more` : "";
    return `${clip(baseName(saves.lastPath), 60)}${more}`;
  }
  if (!turn || turn.isDamaged) return undefined;
  const { fileCount, unsureCount, lines, isWorking, changesGit } = turn;
  if (fileCount === 0 && changesGit) return CHANGED_GIT;
  if (fileCount === 0) return isWorking || unsureCount > 0 || turn.outside ? undefined : "no changes";
  const counts =
    lines.added + lines.removed > 0 ? ` +${formatCount(lines.added)} −${formatCount(lines.removed)}` : "";
  return `${plural(fileCount, "file")}${counts}`;
}

/** Where it is not certain which changes are the turn's, or undoing it leaves some: a word, and the sentence behind it. */
export function doubtsOfTurn({
  isInferred,
  unsureCount,
  outside = [],
}: Standing): { word: string; detail: string }[] {
  const inferred = {
    word: "inferred",
    detail:
      "No tool call was reported around some changes. They count as this turn's because no other was open.",
  };
  const unsure = {
    word: `${formatCount(unsureCount)} unsure`,
    detail: `It may also have changed ${plural(unsureCount, "file")}. Undoing it asks about that.`,
  };
  const beyond = {
    word: `${formatCount(outside.length)} outside the folder`,
    detail: `It wrote outside the folder, which undoing it leaves: ${nameSome(outside.map(({ path }) => path))}.`,
  };
  return [
    ...(isInferred ? [inferred] : []),
    ...(unsureCount > 0 ? [unsure] : []),
    ...(outside.length > 0 ? [beyond] : []),
  ];
}
