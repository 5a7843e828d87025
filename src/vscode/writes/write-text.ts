// What the editor says before and after it writes to a folder.
import { isDeepStrictEqual } from "node:util";
import { countChanges, isFailure, type Change, type Skipped } from "../../model/checkpoint";
import { problemText } from "../../model/remedy-buttons";
import type { Conflict, Outcome, Warning } from "../../model/results";
import { continueFrom } from "../../model/session-state";
import { stateChanges } from "../../model/state-changes";
import {
  clip,
  describePhase,
  describeWrite,
  formatCount,
  nameSome,
  plural,
  SKIP_WORDS,
} from "../../model/wording";
import { WRITES } from "../../model/writes";

const NOT_REWOUND = "The agent's conversation is not rewound: it still remembers the later turns.";
const NOT_TOLD = "The agent's conversation does not change, so tell it what you did.";

const MAX_LISTED = 10;
const MAX_NAMED = 3;
const CHANGE_WORDS = { added: "Add", modified: "Change", deleted: "Remove", renamed: "Rename" };

export interface NamedOutcome {
  folder: { name: string };
  outcome: Outcome;
}

export function changesFiles({ changes, unsaved }: Outcome): boolean {
  return changes.length > 0 || unsaved.length > 0;
}

export function changesContext({ stateBefore, stateAfter }: Outcome): boolean {
  return !isDeepStrictEqual(stateBefore, stateAfter);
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
        .map((warning) => `⚠ ${nameFolders ? `${folder.name}: ` : ""}${problemText(warning)}`),
    );
  const warnings = warningsOf((warning) => !isReplacement(warning));
  const sections = plans.map(({ folder, outcome }) =>
    [...(nameFolders ? [folder.name] : []), ...describePlan(outcome, listsFiles)].join("\n"),
  );
  const conversation = plans.some(({ outcome }) => involvesAgent(outcome))
    ? [listsFiles ? NOT_TOLD : NOT_REWOUND]
    : [];
  const wayBack = "A safety checkpoint is saved first, so you can undo this.";
  return [
    ...warningsOf(isReplacement),
    ...leads,
    ...warnings,
    ...sections,
    ...notes,
    ...conversation,
    wayBack,
  ].join("\n\n");
}

/** The warning of an open turn says as much already. */
function involvesAgent({ stateBefore, stateAfter, warnings }: Outcome): boolean {
  const hasSession = [stateBefore, stateAfter].some(({ agent }) => agent.session !== null);
  return hasSession && !warnings.some(({ code }) => code === "TURN_OPEN");
}

/** One to a line. */
export function listSome(lines: readonly string[]): string {
  const rest = lines.length - MAX_LISTED;
  return [...lines.slice(0, MAX_LISTED), ...(rest > 0 ? [`and ${formatCount(rest)} more`] : [])].join("\n");
}

/** What a revert leaves because git or someone unknown changed it. */
export function describeOthers({ skipped }: Outcome): string[] {
  const others = skipped.filter(({ reason }) => reason === "other-actor").map(describeSkipped);
  return others.length > 0 ? [`Others' changes, left as they are: ${nameSome(others, MAX_LISTED)}`] : [];
}

/** Inferred changes come first, so that a long list never hides them. */
function listChanges({ changes, marked }: Outcome): string {
  const isInferred = ({ actor }: Change): boolean => actor?.kind === "agent" && actor.inferred;
  return listSome(
    changes
      .toSorted((a, b) => Number(isInferred(b)) - Number(isInferred(a)))
      .map((change) => {
        const { kind, from, path } = change;
        const flags = [isInferred(change) && "inferred", marked.includes(path) && "conflict markers"].filter(
          Boolean,
        );
        const names = from === undefined ? path : `${from} → ${path}`;
        return `${CHANGE_WORDS[kind]} ${names}${flags.length > 0 ? ` (${flags.join(", ")})` : ""}`;
      }),
  );
}

/** A few are named too, in the order of their counts. */
function countFiles(changes: Change[]): string {
  if (changes.length === 0) return "no change";
  const order = ["modified", "added", "deleted", "renamed"];
  const paths = order.flatMap((kind) =>
    changes.filter((change) => change.kind === kind).map(({ path }) => path),
  );
  const names = paths.length <= MAX_NAMED ? ` (${paths.join(", ")})` : "";
  return `${describeWrite(countChanges(changes))}${names}`;
}

function describePlan(outcome: Outcome, listsFiles: boolean): string[] {
  const { changes, stateBefore, stateAfter, unsaved, skipped } = outcome;
  const [before, after] = [stateBefore, stateAfter].map(({ workflow }) => describePhase(workflow) ?? "none");
  const parts = stateChanges(stateBefore, stateAfter)
    .map(({ subject }) => subject.toLowerCase())
    .filter((subject) => before === after || !["phase", "step"].includes(subject));
  const returning = unsaved.filter(({ text }) => text !== null).length;
  const discarded = unsaved.length - returning;
  // What the user would expect to change comes before what is ignored anyway.
  const surprise = (path: Skipped): number =>
    Number(isFailure(path) || path.detail !== undefined || path.reason === "withheld");
  const leftAlone = skipped
    .filter(({ reason }) => reason !== "other-actor")
    .toSorted((a, b) => surprise(b) - surprise(a))
    .map(describeSkipped);
  return [
    listsFiles && changes.length > 0 ? listChanges(outcome) : `Files: ${countFiles(changes)}`,
    before !== after && `Phase: ${before} → ${after}`,
    changesContext(outcome) &&
      (parts.length > 0 || before === after) &&
      `Context: ${parts.length > 0 ? `different ${parts.join(", ")}` : "changes"}`,
    returning > 0 && `Unsaved text: comes back in ${plural(returning, "editor")}`,
    discarded > 0 && `Unsaved text: replaced in ${plural(discarded, "editor")}; Undo brings it back`,
    ...describeOthers(outcome),
    leftAlone.length > 0 && `Left alone: ${nameSome(leftAlone)}`,
  ].filter((line) => line !== false);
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
  const counts = written.map(({ folder, outcome }) => {
    const changes = describeWrite(countChanges(outcome.changes), WRITES[outcome.operation].addedWord);
    return written.length > 1 ? `${changes} in ${folder.name}` : changes;
  });
  const states = isFilesOnly ? [] : written.map(({ outcome }) => outcome.stateAfter);
  const phase = states.map(({ workflow }) => describePhase(workflow)).find(Boolean);
  const next = states.map(continueFrom).find(Boolean);
  return [
    `${done}: ${counts.join("; ")}.`,
    phase && `Phase: ${phase}.`,
    next && `Continue with: ${clip(next, 120).replace(/\.$/, "")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
