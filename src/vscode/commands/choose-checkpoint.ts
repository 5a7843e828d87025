import * as vscode from "vscode";
import { titleOfAgent } from "../../model/agents";
import type { Checkpoint } from "../../model/checkpoint";
import { CheckpointError, hasCode } from "../../model/errors";
import { isFolded, type HistoryRow } from "../../model/history-rows";
import { advise, type Advice } from "../../model/remedy";
import { describePhase, titleOf } from "../../model/wording";
import { titleOfRow } from "../../model/wording/history-rows";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { iconOf, summarize } from "../history/checkpoint-text";
import { looksOfRow, summarizeRow } from "../history/row-text";
import { plainText, quote } from "../ui/plain-text";
import { answerTo } from "../ui/questions";
import type { Arguments } from "./arguments";
import { foldersMeant } from "./choose-folder";

const PAGE = 200;
const NONE = {
  message: "There is no checkpoint to choose.",
  advice: advise`Run ${{ kind: "save" }} to make one.`,
};

export interface Chosen {
  folder: TrackedFolder;
  checkpoint: Checkpoint;
  /** Set when a whole turn, run of saves or rebase was chosen. `checkpoint` is then its last step. */
  row?: HistoryRow;
}

export interface Question {
  placeHolder: string;
  offers?: (checkpoint: Checkpoint) => boolean;
  /** By default a row is offered when its first or its last step is. */
  offersRow?: (row: HistoryRow) => boolean;
  onlyTurns?: boolean;
  /** A row is an answer. Otherwise choosing one asks which of its ends or steps is meant. */
  takesRows?: boolean;
  /** What is offered above a row's steps. By default, the states before and after it. */
  aboveSteps?: "whole turn";
  /** What to say when nothing is offered. */
  none?: { message: string; advice: Advice };
  /** Offer the checkpoints that several folders took together as one. */
  asGroups?: boolean;
  /** Offered first, under this heading. */
  suggested?: { heading: string; chosen: Chosen };
}

/** The checkpoint that the arguments name, or else one that the user picks. */
export async function chooseCheckpoint(
  folders: Folders,
  given: Arguments,
  question: Question,
): Promise<Chosen> {
  const candidates = foldersMeant(folders, given);
  if (given.ref !== undefined) return findRef(candidates, given.ref);

  const readable = await readableOf(candidates);
  for (let limit = PAGE; ; limit += PAGE) {
    const pages = await Promise.all(readable.map((folder) => pageOf(folder, given.path, question, limit)));
    const offered = pages.flatMap(({ listed }) => listed).filter((chosen) => isOffered(chosen, question));
    const items = itemsOf(offered, question, candidates.length > 1);
    if (question.suggested) {
      const { heading, chosen } = question.suggested;
      const first = itemsOf([chosen], question, false).filter((item) => item.chosen);
      items.unshift(separator(heading), ...first, separator(""));
    }
    if (pages.some(({ hasMore }) => hasMore)) items.push(LOAD_MORE);
    if (items.length === 0) {
      const { message, advice } = question.none ?? NONE;
      throw new CheckpointError("NOTHING_TO_DO", message, advice);
    }
    const chosen = await pick(items, question.placeHolder);
    if (chosen)
      return chosen.row && !question.takesRows ? chooseStep(chosen.folder, chosen.row, question) : chosen;
  }
}

/** With a path, the checkpoints that changed it: each is a version of that file. */
async function pageOf(
  folder: TrackedFolder,
  path: string | undefined,
  { onlyTurns }: Question,
  limit: number,
): Promise<{ listed: Chosen[]; hasMore: boolean }> {
  if (path !== undefined && !onlyTurns) {
    const found = await folder.call("list", { limit, path, inherited: true });
    return { listed: found.map((checkpoint) => ({ folder, checkpoint })), hasMore: found.length === limit };
  }
  const { rows, next } = await folder.call("rows", { limit, onlyTurns, inherited: true });
  const listed = rows.flatMap((row): Chosen[] =>
    isFolded(row)
      ? [{ folder, checkpoint: row.last, row }]
      : [row.last, ...(row.kind === "write" ? [row.first] : [])].map((checkpoint) => ({
          folder,
          checkpoint,
        })),
  );
  return { listed, hasMore: next !== null };
}

function isOffered({ checkpoint, row }: Chosen, { offers = () => true, offersRow }: Question): boolean {
  return row ? (offersRow?.(row) ?? [row.first, row.last].some(offers)) : offers(checkpoint);
}

async function chooseStep(folder: TrackedFolder, row: HistoryRow, question: Question): Promise<Chosen> {
  const above = await itemsAboveSteps(folder, row, question);
  for (let limit = PAGE; ; limit += PAGE) {
    const steps = (await folder.call("steps", { row: row.id, inherited: true, limit }))
      .map((checkpoint) => ({ folder, checkpoint }))
      .filter((chosen) => isOffered(chosen, question));
    const items = [...above, separator("steps"), ...steps.map((chosen) => itemOf(chosen))];
    if (row.stepCount > limit) items.push(LOAD_MORE);
    const chosen = await pick(items, `${quote(titleOfRow(row))}: ${question.placeHolder.toLowerCase()}`);
    if (chosen) return chosen;
  }
}

async function itemsAboveSteps(folder: TrackedFolder, row: HistoryRow, question: Question): Promise<Item[]> {
  const { turn, saves, before, first, last } = row;
  if (question.aboveSteps === "whole turn")
    return turn ? [{ ...itemOf({ folder, checkpoint: last, row }), label: "The whole turn" }] : [];
  const name = turn
    ? "this turn"
    : !saves
      ? "this rebase"
      : saves.saveCount > 0
        ? "these saves"
        : "these checkpoints";
  const earlier = before === first.id ? first : before && (await folder.call("show", { ref: before }));
  const ends = [
    ...(earlier ? [{ label: `Before ${name}`, icon: "arrow-left", checkpoint: earlier }] : []),
    {
      label: turn?.endedAt === null ? "Its last step" : `After ${name}`,
      icon: "arrow-right",
      checkpoint: last,
    },
  ];
  return ends
    .map(({ label, icon, checkpoint }) => ({
      label,
      description: `${new Date(checkpoint.createdAt).toLocaleString()} · ${checkpoint.shortId}`,
      iconPath: new vscode.ThemeIcon(icon),
      chosen: { folder, checkpoint },
    }))
    .filter(({ chosen }) => isOffered(chosen, question));
}

/** Nothing for "Load more". */
async function pick(items: Item[], placeHolder: string): Promise<Chosen | undefined> {
  return (await answerTo(vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true })))
    .chosen;
}

/** A folder that cannot be read says so in the status bar, and must not keep the others from being restored. */
export async function readableOf(folders: readonly TrackedFolder[]): Promise<readonly TrackedFolder[]> {
  await Promise.all(folders.filter(({ overview }) => !overview).map((folder) => folder.refresh()));
  const readable = folders.filter(({ overview }) => overview);
  return readable.length > 0 ? readable : folders;
}

/** In the first folder that knows it. */
export async function findRef(folders: readonly TrackedFolder[], ref: string): Promise<Chosen> {
  let unknown: unknown;
  for (const folder of await readableOf(folders)) {
    try {
      return { folder, checkpoint: await folder.call("show", { ref }) };
    } catch (error) {
      if (!hasCode(error, "UNKNOWN_REF")) throw error;
      unknown ??= error;
    }
  }
  throw unknown;
}

type Item = vscode.QuickPickItem & { chosen?: Chosen };

const LOAD_MORE: Item = { label: "Load more", alwaysShow: true };

function separator(label: string): Item {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}

function itemsOf(offered: Chosen[], { asGroups }: Question, nameFolders: boolean): Item[] {
  const startOf = ({ row, checkpoint }: Chosen): string => (row?.first ?? checkpoint).createdAt;
  const groups = new Map<string, [Chosen, ...Chosen[]]>();
  for (const chosen of offered.toSorted((a, b) => startOf(b).localeCompare(startOf(a)))) {
    const { id, group, type } = chosen.checkpoint;
    const key = chosen.row ? `row of ${id}` : asGroups && group ? `${group}:${type}` : id;
    groups.set(key, [chosen, ...(groups.get(key) ?? [])]);
  }
  const named: Item[] = [];
  const routine: Item[] = [];
  for (const members of groups.values()) {
    const names = nameFolders ? [...new Set(members.map(({ folder }) => folder.name))].join(", ") : undefined;
    (isRoutine(members[0]) ? routine : named).push(itemOf(members[0], names));
  }
  return routine.length > 0 ? [...named, separator("routine"), ...routine] : named;
}

function itemOf(chosen: Chosen, folderNames?: string): Item {
  const { checkpoint, row } = chosen;
  const summary = row
    ? [summarizeRow(row)]
    : [checkpoint.turn && titleOfAgent(checkpoint.turn.agent), summarize(checkpoint)];
  const facts = [...summary, describePhase(checkpoint.workflow), folderNames, checkpoint.shortId];
  return {
    label: plainText(row ? titleOfRow(row) : titleOf(checkpoint)),
    description: plainText(facts.filter(Boolean).join(" · ")),
    iconPath: new vscode.ThemeIcon(row ? looksOfRow(row).icon : iconOf(checkpoint)),
    chosen,
  };
}

/** Timer and safety checkpoints. A pin, a check, or a name on a timer checkpoint keeps one in sight. */
function isRoutine({ row, checkpoint: { type, label, pinned, check } }: Chosen): boolean {
  if (row) return row.saves?.saveCount === 0;
  return !pinned && !check && (type === "safety" || (type === "auto" && label === null));
}
