import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { STATE_STRATEGIES, type StateStrategy, type Thread } from "../../model/travel";
import { describePhase, formatAge, nameSome } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { answerTo, pickOrType } from "../ui/questions";

const STRATEGIES: (vscode.QuickPickItem & { strategy: StateStrategy })[] = [
  {
    strategy: "merge",
    label: "Merge",
    description: "combine both; where they clash, this thread's value stays",
  },
  { strategy: "overwrite", label: "Overwrite", description: "the other thread's state wins" },
  { strategy: "preserve", label: "Preserve", description: "this thread's state stays" },
];

/** The thread of that name, or else one that the user picks. */
export async function chooseThread(
  folder: TrackedFolder,
  name: string | undefined,
  { placeHolder, offers = () => true }: { placeHolder: string; offers?: (thread: Thread) => boolean },
): Promise<Thread> {
  const threads = await folder.call("threads", {});
  if (name !== undefined) {
    const named = threads.find((thread) => thread.name === name);
    if (named) return named;
    const names = threads.map((thread) => thread.name).join(", ");
    throw new CheckpointError("UNKNOWN_REF", `There is no thread "${name}".`, `Choose from: ${names}.`);
  }
  const items = threads.filter(offers).map((thread) => ({
    label: plainText(thread.name),
    description: plainText(describeThread(thread)),
    iconPath: new vscode.ThemeIcon(thread.folder === null ? "repo-forked" : "folder"),
    thread,
  }));
  if (items.length > 0) return (await answerTo(vscode.window.showQuickPick(items, { placeHolder }))).thread;
  throw new CheckpointError(
    "NOTHING_TO_DO",
    `${folder.name} has no other thread.`,
    'Start one with "Checkpoint: Fork Thread".',
  );
}

function describeThread({ current, merged, latest, folder }: Thread): string {
  const facts =
    folder === null
      ? [
          merged && !latest?.graph && "nothing to merge",
          latest && describePhase(latest.workflow),
          latest && formatAge(latest.createdAt),
        ]
      : [`in ${folder}`];
  return [current && "current", ...facts].filter(Boolean).join(" · ");
}

export function parseStrategy(given: string): StateStrategy {
  const strategy = STATE_STRATEGIES.find((each) => each === given);
  if (strategy) return strategy;
  throw new CheckpointError(
    "INVALID_INPUT",
    `"${given}" is no way to merge the session state.`,
    `Choose from: ${STATE_STRATEGIES.join(", ")}.`,
  );
}

/** Asks only if both threads changed the same part of the session state. */
export async function askStrategy(folder: TrackedFolder, name: string): Promise<StateStrategy> {
  const { conflicts } = await withProgress("Checkpoint: comparing", (options) =>
    folder.call("merge", { name, state: "error", stage: "preview" }, options),
  );
  const clashes = conflicts.filter(({ inState }) => inState).map(({ path }) => path);
  if (clashes.length === 0) return "merge";
  const options = {
    title: plainText(`Both threads changed ${nameSome(clashes)}`),
    placeHolder: "Choose what happens to the phase, tasks, decisions and channels",
  };
  return (await answerTo(vscode.window.showQuickPick(STRATEGIES, options))).strategy;
}

/** Nothing when the phase stays. A thread cannot start in a gated phase, so those are not offered. */
export async function askPhaseOfFork(folder: TrackedFolder, phase: string): Promise<string | undefined> {
  const { definition } = await folder.call("overview", {});
  const others = definition.phases.filter(({ name, gated }) => !gated && name !== phase);
  const chosen = await pickOrType(
    [{ value: "", label: `Stay in ${phase}` }, ...others.map(({ name }) => ({ value: name }))],
    { title: "Fork Thread", placeholder: "Choose the phase that the thread starts in", typedAs: "New phase" },
  );
  return chosen || undefined;
}
