import * as vscode from "vscode";
import { titleOfAgent } from "../../model/agents";
import type { Checkpoint } from "../../model/checkpoint";
import { CheckpointError, hasCode } from "../../model/errors";
import { isFolded, type HistoryRow } from "../../model/history-rows";
import { advise, type Advice } from "../../model/remedy";
import { describePhase, titleOf } from "../../model/wording";
import { nameOfBranch, spansBranches } from "../../model/wording/branches";
import { titleOfRow } from "../../model/wording/history-rows";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { iconOf, summarize } from "../history/checkpoint-text";
import { looksOfRow, summarizeRow } from "../history/row-text";
import { plainText, quote } from "../ui/plain-text";
import { pickOrTypeTime } from "../ui/time-pick";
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

interface Listed extends Chosen {
  /** Set once the folder has been on more than one. */
  branch?: string;
  /** It is not of the work that led to the present branch. */
  isOthers?: boolean;
  /** The switch of branch that it stands for. */
  switchRow?: HistoryRow;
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
    const chosen = await pick(items, question.placeHolder, readable, question);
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
): Promise<{ listed: Listed[]; hasMore: boolean }> {
  if (path !== undefined && !onlyTurns) {
    const found = await folder.call("list", { limit, path, inherited: true });
    const hasBranches = spansBranches(found);
    const listed = found.map((checkpoint) => ({
      folder,
      checkpoint,
      branch: hasBranches ? nameOfBranch(checkpoint.git) : undefined,
    }));
    return { listed, hasMore: found.length === limit };
  }
  const input = { limit, onlyTurns, inherited: true };
  const own = await folder.call("rows", { ...input, work: "own" });
  const pages = own.hasOthers ? [own, await folder.call("rows", { ...input, work: "others" })] : [own];
  const listed = pages.flatMap((page) =>
    page.rows
      .flatMap((row) => listedFor(folder, row))
      .map((each) => ({
        ...each,
        branch: own.hasBranches ? nameOfBranch(each.checkpoint.git) : undefined,
        isOthers: page !== own,
      })),
  );
  return { listed, hasMore: pages.some(({ next }) => next !== null) };
}

function listedFor(folder: TrackedFolder, row: HistoryRow): Listed[] {
  const { kind, first, last, stepCount } = row;
  if (isFolded(row)) return [{ folder, checkpoint: last, row }];
  if (kind === "switch") return stepCount > 0 ? [{ folder, checkpoint: last, switchRow: row }] : [];
  return [last, ...(kind === "write" ? [first] : [])].map((checkpoint) => ({ folder, checkpoint }));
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
    const placeHolder = `${quote(titleOfRow(row))}: ${question.placeHolder.toLowerCase()}`;
    const chosen = await pick(items, placeHolder, [folder], question);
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
async function pick(
  items: Item[],
  placeHolder: string,
  folders: readonly TrackedFolder[],
  question: Question,
): Promise<Chosen | undefined> {
  return (await pickOrTypeTime(items, placeHolder, (ref) => itemsAt(folders, ref, question))).chosen;
}

/** One for each folder that has an answer. Each is named for its row, and means the very step of that time. */
async function itemsAt(folders: readonly TrackedFolder[], ref: string, question: Question): Promise<Item[]> {
  const results = await Promise.allSettled(
    folders.map(async (folder): Promise<Item> => {
      const checkpoint = await folder.call("show", { ref });
      const row = await folder.call("rowOf", { ref: checkpoint.id });
      const [title, saved] = [titleOfRow(row), new Date(checkpoint.createdAt).toLocaleString()];
      const chosen = { folder, checkpoint, ...(question.onlyTurns && { row }) };
      if ((question.onlyTurns && !checkpoint.turn) || !isOffered(chosen, question))
        throw new CheckpointError(
          "NOTHING_TO_DO",
          `That is ${quote(title)}, which this command cannot take.`,
          "Choose another time.",
        );
      const facts = [
        saved,
        nameOfBranch(checkpoint.git),
        folders.length > 1 && folder.name,
        checkpoint.shortId,
      ];
      return {
        label: plainText(title),
        description: plainText(facts.filter(Boolean).join(" · ")),
        detail:
          isFolded(row) && !chosen.row ? plainText(`At the step ${quote(titleOf(checkpoint))}`) : undefined,
        iconPath: new vscode.ThemeIcon("history"),
        chosen,
      };
    }),
  );
  const items = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const failure = results.find((result) => result.status === "rejected");
  if (items.length === 0 && failure) throw failure.reason;
  return items;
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

function itemsOf(offered: Listed[], { asGroups }: Question, nameFolders: boolean): Item[] {
  const startOf = ({ row, checkpoint }: Chosen): string => (row?.first ?? checkpoint).createdAt;
  const groups = new Map<string, [Listed, ...Listed[]]>();
  for (const chosen of offered.toSorted((a, b) => startOf(b).localeCompare(startOf(a)))) {
    const { id, group, type } = chosen.checkpoint;
    const key = chosen.row ? `row of ${id}` : asGroups && group ? `${group}:${type}` : id;
    groups.set(key, [chosen, ...(groups.get(key) ?? [])]);
  }
  const named: Item[] = [];
  const routine: Item[] = [];
  const others: Item[] = [];
  for (const members of groups.values()) {
    const names = nameFolders ? [...new Set(members.map(({ folder }) => folder.name))].join(", ") : undefined;
    (members[0].isOthers ? others : isRoutine(members[0]) ? routine : named).push(itemOf(members[0], names));
  }
  const under = (heading: string, items: Item[]): Item[] =>
    items.length > 0 ? [separator(heading), ...items] : [];
  return [...named, ...under("routine", routine), ...under("other branches", others)];
}

function itemOf(chosen: Listed, folderNames?: string): Item {
  const { checkpoint, switchRow, row = switchRow, branch } = chosen;
  const summary = row
    ? [summarizeRow(row)]
    : [checkpoint.turn && titleOfAgent(checkpoint.turn.agent), summarize(checkpoint)];
  const facts = [
    !switchRow && branch,
    ...summary,
    describePhase(checkpoint.workflow),
    folderNames,
    checkpoint.shortId,
  ];
  return {
    label: plainText(row ? titleOfRow(row) : titleOf(checkpoint)),
    description: plainText(facts.filter(Boolean).join(" · ")),
    iconPath: new vscode.ThemeIcon(row ? looksOfRow(row).icon : iconOf(checkpoint)),
    chosen,
  };
}

/** Timer and safety checkpoints, and switches of branch. A pin, a check, or a name on a timer checkpoint keeps one in sight. */
function isRoutine({ row, switchRow, checkpoint: { type, label, pinned, check } }: Listed): boolean {
  if (switchRow) return !check;
  if (row) return row.saves?.saveCount === 0;
  return !pinned && !check && (type === "safety" || (type === "auto" && label === null));
}
