// What the editor says before and after it writes to a folder.
import { type Skipped } from "../../model/checkpoint";
import {
  isNotable,
  LOST_HEADING,
  sortSkips,
  summarizeOutcome,
  type OutcomeSummary,
} from "../../model/wording/outcome-summary";
import { summarizeGit } from "../../model/wording/git-outcome";
import { problemText } from "../../model/wording/remedy-buttons";
import { describeRecoveredState } from "../../model/wording/removed-worktrees";
import type { Conflict, Outcome, Warning } from "../../model/results";
import { clip, formatCount, nameSome, SKIP_WORDS } from "../../model/wording";

const NOT_REWOUND =
  "The agent's conversation is not rewound: it still remembers the later turns. Rewind to Before This Turn takes back both.";
const NOT_TOLD = "No agent's conversation is rewound. A connected agent is told which files changed.";

/** The button that does a write again, with the ignored files that it had only named. */
export const WITH_IGNORED = "With Ignored Files…";

/** The same, with git's own state. */
export const WITH_GIT = "With Git…";

const MAX_LISTED = 10;
const MAX_NAMED = 3;

export interface NamedOutcome {
  folder: { name: string };
  outcome: Outcome;
}

export function isOverAnotherProject(plans: readonly NamedOutcome[]): boolean {
  return plans.some(({ outcome }) => outcome.warnings.some(isReplacement));
}

function isReplacement({ code }: Warning): boolean {
  return code === "FOLDER_REPLACED";
}

export function describeSkipped({ path, reason, detail }: Skipped): string {
  return describeConflict({ path, detail: detail ?? SKIP_WORDS[reason] });
}

export function describeConflict({ path, detail }: Conflict): string {
  return `${path} (${detail.replace(/\.$/, "")})`;
}

/** The body of the question before a write: warnings, then each folder's plan, then the way back. */
export function describePreview(
  plans: readonly NamedOutcome[],
  {
    leads,
    notes,
    listsFiles = false,
  }: { leads: readonly string[]; notes: readonly string[]; listsFiles?: boolean },
): string {
  const nameFolders = plans.length > 1 || notes.length > 0;
  const warningsOf = (isWanted: (warning: Warning) => boolean): string[] =>
    plans.flatMap(({ folder, outcome }) =>
      outcome.warnings
        .filter(isWanted)
        .map((warning) => `⚠ ${nameFolders ? `${folder.name}: ` : ""}${textOfWarning(warning, outcome)}`),
    );
  const warnings = warningsOf((warning) => !isReplacement(warning));
  const sections = plans.map(({ folder, outcome }) =>
    [
      ...(nameFolders ? [folder.name] : []),
      ...describePlan(outcome, listsFiles && outcome.operation !== "recover"),
    ].join("\n"),
  );
  const conversation = plans.some(({ outcome }) => involvesAgent(outcome))
    ? [listsFiles ? NOT_TOLD : NOT_REWOUND]
    : [];
  const wayBack = plans.some(({ outcome }) => outcome.operation === "recover")
    ? []
    : ["A safety checkpoint is saved first, so you can undo this."];
  return [
    ...warningsOf(isReplacement),
    ...plans.flatMap(({ outcome }) => describeRecoveredState(outcome)),
    ...leads,
    ...warnings,
    ...sections,
    ...notes,
    ...conversation,
    ...wayBack,
  ].join("\n\n");
}

/** The other ways to restore from another branch were offered in the question before. */
function textOfWarning(warning: Warning, { otherBranch }: Outcome): string {
  const wasAsked = warning.code === "GIT_MOVED" && (otherBranch?.canSwitch || otherBranch?.canReapply);
  return (wasAsked && warning.cause) || problemText(warning);
}

/** A rewind says for itself what becomes of the conversation, and a recovery takes nothing back. */
function involvesAgent({ operation, stateBefore, stateAfter }: Outcome): boolean {
  return (
    operation !== "rewind" &&
    operation !== "recover" &&
    [stateBefore, stateAfter].some(({ agent }) => agent.session !== null)
  );
}

/** One to a line. */
export function listSome(lines: readonly string[]): string {
  const rest = lines.length - MAX_LISTED;
  return [...lines.slice(0, MAX_LISTED), ...(rest > 0 ? [`and ${formatCount(rest)} more`] : [])].join("\n");
}

/** What a revert leaves because git or someone unknown changed it. */
export function describeOthers({ skipped }: Outcome): string[] {
  const others = sortSkips(skipped).others.map(describeSkipped);
  return others.length > 0 ? [`Others' changes, left as they are: ${nameSome(others, MAX_LISTED)}`] : [];
}

function describePlan(outcome: Outcome, listsFiles: boolean): string[] {
  const { counts, files, ignored, effects, failed, lost, byRule } = summarizeOutcome(outcome);
  const isNamed = files.length > 0 && files.length <= MAX_NAMED;
  const names = isNamed ? ` (${files.map(({ change }) => change.path).join(", ")})` : "";
  const removed = isNamed || listsFiles ? [] : files.filter(({ change }) => change.kind === "deleted");
  const leftAlone = [...failed, ...byRule.filter((each) => !each.kept || isNotable(each))].map(
    describeSkipped,
  );
  const line = (heading: string, items: string[], most?: number): string[] =>
    items.length > 0 ? [`${heading} ${nameSome(items, most)}`] : [];
  return [
    listsFiles && files.length > 0 ? listSome(files.map(describeFile)) : `Files: ${counts}${names}`,
    ...line(
      "Removes:",
      removed.map(({ change }) => change.path),
      MAX_LISTED,
    ),
    ...Object.entries(effects).map(([name, effect]) => `${name}: ${effect}`),
    ...line(
      `Only "${WITH_IGNORED}" would also:`,
      ignored.map(({ change, verb }) => `${verb} ${change.path}`),
      MAX_LISTED,
    ),
    ...line(
      `⚠ ${LOST_HEADING}`,
      lost.map(({ path }) => path),
      MAX_LISTED,
    ),
    ...describeOthers(outcome),
    ...line("Left alone:", leftAlone),
    ...describeGit(outcome),
  ];
}

/** Each is a paragraph of its own. */
function describeGit({ git, otherBranch }: Outcome): string[] {
  const { changes, left, notes } = summarizeGit(git);
  if (otherBranch && !git?.isIncluded)
    return changes.length > 0
      ? [`\n"${WITH_GIT}" shows how all of git could be put back as it was then.`]
      : [];
  const offer = `Git stays as it is. Only "${WITH_GIT}" would:`;
  const list = (heading: string, items: string[]): string[] =>
    items.length > 0 ? [`${heading}\n${listSome(items.map((item) => `• ${item}`))}`] : [];
  return [
    ...list(git?.isIncluded ? "In git, this will:" : offer, changes),
    ...list("In git, this will not:", left),
    ...notes.map((note) => `⚠ ${note}`),
  ].map((paragraph) => `\n${paragraph}`);
}

/** What became of git, in sentences. */
export function describeGitDone({ git }: Outcome): string[] {
  const { changes, left, notes } = summarizeGit(git);
  const done = git?.isIncluded ? `Done in git: ${nameSome(changes)}.` : "Git differs, and stays as it is.";
  return [
    ...(changes.length > 0 ? [done] : []),
    ...(left.length > 0 ? [`Not done in git: ${nameSome(left)}.`] : []),
    ...notes,
  ];
}

function describeFile({ change: { from, path }, verb, notes }: OutcomeSummary["files"][number]): string {
  const name = from === undefined ? path : `${from} → ${path}`;
  return `${verb.charAt(0).toUpperCase()}${verb.slice(1)} ${name}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

export interface DoneWording {
  /** It leaves the session state alone, so the phase and the next step are no news. */
  isFilesOnly?: boolean;
}

/** "Restored X: 3 changed. Phase: Testing. Continue with: Add the login form." */
export function describeDone(
  done: string,
  written: readonly NamedOutcome[],
  { isFilesOnly }: DoneWording = {},
): string {
  const summaries = written.map(({ folder, outcome }) => ({ folder, ...summarizeOutcome(outcome) }));
  const counts = summaries.map((each) => each.counts + (written.length > 1 ? ` in ${each.folder.name}` : ""));
  const marked = written.flatMap(({ outcome }) => outcome.marked);
  const ignored = written.flatMap(({ outcome }) => outcome.ignored.map(({ path }) => path));
  const positions = isFilesOnly ? [] : summaries;
  const phase = positions.find((each) => each.phase)?.phase;
  const next = positions.find((each) => each.next)?.next;
  return [
    `${done}: ${counts.join("; ")}.`,
    ...written.flatMap(({ outcome }) => describeRecoveredState(outcome)),
    ignored.length > 0 && `Ignored files stay as they are: ${nameSome(ignored)}.`,
    ...written.flatMap(({ outcome }) => describeGitDone(outcome)),
    marked.length > 0 && `Settle the conflict markers in ${nameSome(marked)}.`,
    phase && `Phase: ${phase}.`,
    next && `Continue with: ${clip(next, 120).replace(/\.$/, "")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
