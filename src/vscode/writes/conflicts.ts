// Asks how to settle the conflicts of a three-way write. Nothing is written until each has an answer.
import { basename } from "node:path";
import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import type { Side } from "../../model/operations";
import { baseName } from "../../model/paths";
import type { Conflict } from "../../model/results";
import { isContent, type Hash } from "../../model/tree";
import { nameSome, plural } from "../../model/wording";
import { openChange, uriOf } from "../stored-files/open-change";
import { plainText } from "../ui/plain-text";
import { answerTo, askInDialog } from "../ui/questions";
import { worktreeUri } from "../worktrees/worktree-uri";
import type { Plan, Settling } from "./write";
import { describeConflict, listSome } from "./write-text";

const MARKERS = "Use Conflict Markers";
const EACH = "Choose for Each File…";

type Choice = "keep" | "take" | "mark";
const ANSWERS = new Map<string, Choice>([
  ["No, Keep That", "keep"],
  ["Yes, Undo That Too", "take"],
]);

type Item = vscode.QuickPickItem & { choice?: Choice; isForRest?: boolean };

export async function askHowToSettle(plan: Plan, settled: Settling = {}): Promise<Settling> {
  const { conflicts } = plan.outcome;
  if (conflicts.some(({ inState }) => inState)) throw unsettled(plan);
  const way = conflicts.every(({ isDoubt }) => isDoubt)
    ? await askWhoChanged(conflicts)
    : await askInDialog({
        question: `The change conflicts with other work in ${plural(conflicts.length, "file")}.`,
        paragraphs: [
          listSome(conflicts.map(describeConflict)),
          "Nothing has been written. Choose what to do, and you will see the whole plan before it is carried out.",
        ],
        buttons: [...(conflicts.some(({ canMark }) => canMark) ? [MARKERS] : []), EACH],
      });
  const forAll = ANSWERS.get(way);
  const chosen = forAll
    ? new Map(conflicts.map(({ path }) => [path, forAll]))
    : await chooseSides(plan, way === MARKERS ? conflicts.filter((each) => !each.canMark) : conflicts);
  const pathsTo = (choice: "keep" | "take"): string[] => [
    ...(settled[choice] ?? []).filter((path) => !chosen.has(path)),
    ...[...chosen.keys()].filter((path) => chosen.get(path) === choice),
  ];
  const markers = settled.markers === true || way === MARKERS || [...chosen.values()].includes("mark");
  return { markers, keep: pathsTo("keep"), take: pathsTo("take") };
}

function askWhoChanged(doubts: readonly Conflict[]): Promise<string> {
  return askInDialog({
    question: `Did the agent also change ${nameSome(doubts.map(({ path }) => path))}?`,
    paragraphs: [
      "That happened while it had a command running, or a tool call whose end was not reported, so it may have been someone else. Choosing for each file shows the change.",
      "Nothing has been written. You will see the whole plan before it is carried out.",
    ],
    buttons: [...ANSWERS.keys(), EACH],
  });
}

/** Said before the plan, which would not show that other work goes. */
export function describeTaken(take: readonly string[]): string[] {
  if (take.length === 0) return [];
  return [`⚠ You chose the incoming version of ${nameSome(take)}, so other work there is replaced.`];
}

export function unsettled({ folder, outcome: { conflicts } }: Plan): CheckpointError {
  return new CheckpointError(
    "CONFLICT",
    `Nothing was written, because of conflicts in ${folder.name}: ${nameSome(conflicts.map(describeConflict))}.`,
    conflicts.some(({ inState }) => inState)
      ? "Merge again, and choose another way to treat the session state."
      : 'Pass "markers", "keep" or "take", or leave out "confirm" to be asked.',
    { conflicts },
  );
}

async function chooseSides(plan: Plan, conflicts: readonly Conflict[]): Promise<Map<string, Choice>> {
  const chosen = new Map<string, Choice>();
  for (const [index, conflict] of conflicts.entries()) {
    const left = conflicts.slice(index);
    const count = conflicts.length > 1 ? ` (${index + 1} of ${conflicts.length})` : "";
    while (!chosen.has(conflict.path)) {
      const { choice, isForRest } = await answerTo(
        vscode.window.showQuickPick(itemsFor(conflict, left.length), {
          title: plainText(`${conflict.isDoubt ? "Who changed" : "Conflict in"} ${conflict.path}${count}`),
          placeHolder: `Choose a side: ${conflict.detail}`,
          ignoreFocusOut: true,
        }),
      );
      if (choice) for (const { path } of isForRest ? left : [conflict]) chosen.set(path, choice);
      else await showSides(plan, conflict.path);
    }
  }
  return chosen;
}

function itemsFor({ canMark, isDoubt }: Conflict, left: number): Item[] {
  if (isDoubt)
    return [
      { label: "$(diff) Show what undoing it would change" },
      { label: "$(check) Keep it", description: "someone else made it", choice: "keep" },
      { label: "$(discard) Undo it too", description: "the agent made it", choice: "take" },
    ];
  const mark: Item = {
    label: "$(git-merge) Use conflict markers",
    description: "settle it by hand",
    choice: "mark",
  };
  const rest: Item[] = [
    { label: `all ${left} files that are left`, kind: vscode.QuickPickItemKind.Separator },
    { label: "$(check-all) Keep all as they are", choice: "keep", isForRest: true },
    { label: "$(arrow-left) Take all incoming versions", choice: "take", isForRest: true },
  ];
  return [
    { label: "$(diff) Compare the two sides", description: "see what the incoming version would change" },
    {
      label: "$(check) Keep it as it is",
      description: "the change is not made in this file",
      choice: "keep",
    },
    {
      label: "$(arrow-left) Take the incoming version",
      description: "replaces the whole file",
      choice: "take",
    },
    ...(canMark ? [mark] : []),
    ...(left > 1 ? rest : []),
  ];
}

/** Opens the folder's version of a file beside the one that taking the incoming side would give. */
async function showSides(plan: Plan, path: string): Promise<void> {
  const { changes, worktree } = await plan.call({ stage: "preview", take: [path] }, {});
  const change = changes.find((each) => each.path === path);
  if (!change || ![change.before, change.after].some(isContent)) {
    void vscode.window.showInformationMessage(plainText(`${path} has no two files to compare.`));
    return;
  }
  if (worktree !== undefined) {
    // A pick has copied nothing yet.
    const { from = path, before, after } = change;
    const theirs = isContent(after)
      ? worktreeUri(plan.folder, worktree, path, { kind: "content", id: after.hash })
      : uriOf(plan.folder, { kind: "folder" }, path, after, undefined);
    const ours = uriOf(plan.folder, { kind: "folder" }, from, before, undefined);
    const title = `${baseName(path)} (Workspace ↔ ${basename(worktree)})`;
    return vscode.commands.executeCommand("vscode.diff", ours, theirs, title, { preview: true });
  }
  const incoming = await findVersion(plan, path, isContent(change.after) ? change.after.hash : undefined);
  await openChange(plan.folder, { kind: "folder" }, incoming.side, {
    ...change,
    from: change.from ?? path,
    path: incoming.path,
  });
}

/** A revert brings a version from the file's own past. A merge or a reapply brings its source's. */
async function findVersion(
  { folder, outcome }: Plan,
  path: string,
  hash: Hash | undefined,
): Promise<{ side: Side; path: string }> {
  for (const { checkpoint, change } of await folder.call("fileHistory", { path })) {
    if (isContent(change.before) && change.before.hash === hash)
      return { side: { kind: "parent", ref: checkpoint.id }, path: change.from ?? change.path };
  }
  return { side: { kind: "checkpoint", ref: outcome.source.id }, path };
}
