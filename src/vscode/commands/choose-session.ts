import * as vscode from "vscode";
import { titleOfAgent } from "../../model/agents";
import { CheckpointError } from "../../model/errors";
import type { TurnSummary } from "../../model/history-rows";
import { clip, formatAge, plural } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { answerTo } from "../ui/questions";
import type { Arguments } from "./arguments";

const SEARCHED_TURNS = 300;
export const NO_TURNS = {
  message: "No agent has worked here yet.",
  advice: 'Run "Checkpoint: Connect Agent" to have its turns recorded.',
};

interface SessionQuestion {
  placeHolder: string;
  among: { inherited: true } | { all: true };
}

/** The agent session that the arguments name, or that their checkpoint belongs to. Otherwise it asks. */
export async function chooseSession(
  folder: TrackedFolder,
  given: Arguments,
  question: SessionQuestion,
): Promise<string> {
  const ref = given.until ?? given.ref;
  const named = ref === undefined ? undefined : await folder.call("show", { ref });
  return given.session ?? named?.turn?.session ?? askSession(folder, question);
}

async function askSession(folder: TrackedFolder, { placeHolder, among }: SessionQuestion): Promise<string> {
  const { rows } = await folder.call("rows", { ...among, onlyTurns: true, limit: SEARCHED_TURNS });
  const sessions = new Map<string, TurnSummary[]>();
  for (const { turn } of rows)
    if (turn) sessions.set(turn.session, [turn, ...(sessions.get(turn.session) ?? [])]);
  if (sessions.size === 0) throw new CheckpointError("NOTHING_TO_DO", NO_TURNS.message, NO_TURNS.advice);
  const items = [...sessions].map(([session, turns]) => {
    const [first, last] = [turns[0], turns.at(-1)];
    return {
      label: plainText(`${titleOfAgent(first?.agent ?? "")} ${clip(session, 12)}`),
      description: [plural(turns.length, "turn"), last && formatAge(last.endedAt ?? last.startedAt)].join(
        " · ",
      ),
      detail: plainText(clip(first?.prompt ?? "", 120)),
      session,
    };
  });
  const options = { placeHolder, matchOnDetail: true };
  return (await answerTo(vscode.window.showQuickPick(items, options))).session;
}
