import * as vscode from "vscode";
import { titleOfAgent } from "../../model/agents";
import type { Checkpoint } from "../../model/checkpoint";
import { CheckpointError, hasCode } from "../../model/errors";
import { advise, type Advice } from "../../model/remedy";
import { describePhase, titleOf } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { iconOf, summarize } from "../history/checkpoint-text";
import { isRoutine } from "../history/grouping";
import { plainText } from "../ui/plain-text";
import { answerTo } from "../ui/questions";
import type { Arguments } from "./arguments";
import { foldersMeant } from "./choose-folder";

const PAGE = 1000;
const NONE = {
  message: "There is no checkpoint to choose.",
  advice: advise`Run ${{ kind: "save" }} to make one.`,
};

export interface Chosen {
  folder: TrackedFolder;
  checkpoint: Checkpoint;
}

export interface Question {
  placeHolder: string;
  offers?: (checkpoint: Checkpoint, listed: readonly Checkpoint[]) => boolean;
  /** What to say when nothing is offered. */
  none?: { message: string; advice: Advice };
  /** Offer the checkpoints that several folders took together as one. */
  asGroups?: boolean;
  /** These are offered last, with the timer and safety checkpoints. */
  isMinor?: (checkpoint: Checkpoint) => boolean;
  titleOf?: (checkpoint: Checkpoint) => string;
  summaryOf?: (checkpoint: Checkpoint) => string;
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
    const lists = await Promise.all(
      readable.map(async (folder) =>
        (await folder.call("list", { limit, path: given.path, inherited: true })).map((checkpoint) => ({
          folder,
          checkpoint,
        })),
      ),
    );
    const listed = lists.flat().map(({ checkpoint }) => checkpoint);
    const offered = lists.flat().filter(({ checkpoint }) => question.offers?.(checkpoint, listed) ?? true);
    const items = itemsOf(offered, question, candidates.length > 1);
    if (question.suggested) {
      const { heading, chosen } = question.suggested;
      const kind = vscode.QuickPickItemKind.Separator;
      const first = itemsOf([chosen], question, false).filter((item) => item.chosen);
      items.unshift({ label: heading, kind }, ...first, { label: "", kind });
    }
    if (lists.some(({ length }) => length === limit)) items.push({ label: "Load more", alwaysShow: true });
    if (items.length === 0) {
      const { message, advice } = question.none ?? NONE;
      throw new CheckpointError("NOTHING_TO_DO", message, advice);
    }
    const options = { placeHolder: question.placeHolder, matchOnDescription: true };
    const { chosen } = await answerTo(vscode.window.showQuickPick(items, options));
    if (chosen) return chosen;
  }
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

function itemsOf(
  offered: Chosen[],
  { asGroups, isMinor, titleOf: title = titleOf, summaryOf = summarize }: Question,
  nameFolders: boolean,
): Item[] {
  const groups = new Map<string, [Chosen, ...Chosen[]]>();
  for (const chosen of offered.toSorted((a, b) =>
    b.checkpoint.createdAt.localeCompare(a.checkpoint.createdAt),
  )) {
    const { id, group, type } = chosen.checkpoint;
    const key = asGroups && group ? `${group}:${type}` : id;
    groups.set(key, [chosen, ...(groups.get(key) ?? [])]);
  }
  const named: Item[] = [];
  const routine: Item[] = [];
  for (const members of groups.values()) {
    const { checkpoint } = members[0];
    const names = nameFolders && [...new Set(members.map(({ folder }) => folder.name))].join(", ");
    const agent = checkpoint.turn && titleOfAgent(checkpoint.turn.agent);
    const facts = [
      agent,
      summaryOf(checkpoint),
      describePhase(checkpoint.workflow),
      names,
      checkpoint.shortId,
    ];
    (isRoutine(checkpoint) || isMinor?.(checkpoint) ? routine : named).push({
      label: plainText(title(checkpoint)),
      description: plainText(facts.filter(Boolean).join(" · ")),
      iconPath: new vscode.ThemeIcon(iconOf(checkpoint)),
      chosen: members[0],
    });
  }
  const separator = { label: "routine", kind: vscode.QuickPickItemKind.Separator };
  return routine.length > 0 ? [...named, separator, ...routine] : named;
}
