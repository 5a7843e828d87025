// What the editor says before and after it writes to a folder.
import { isDeepStrictEqual } from "node:util";
import { countChanges, isFailure, type Skipped } from "../../model/checkpoint";
import type { Conflict, Outcome, Warning } from "../../model/results";
import { continueFrom } from "../../model/session-state";
import { describePhase, describeWrite, nameSome, plural, SKIP_WORDS } from "../../model/wording";
import { shorten } from "../ui/plain-text";

const NOT_REWOUND = "The agent's conversation is not rewound: it still remembers the later turns.";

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
  { leads, notes }: { leads: readonly string[]; notes: readonly string[] },
): string {
  const nameFolders = plans.length > 1 || notes.length > 0;
  const warningsOf = (isWanted: (warning: Warning) => boolean): string[] =>
    plans.flatMap(({ folder, outcome }) =>
      outcome.warnings
        .filter(isWanted)
        .map(({ message }) => `⚠ ${nameFolders ? `${folder.name}: ` : ""}${message}`),
    );
  const warnings = warningsOf((warning) => !isReplacement(warning));
  const sections = plans.map(({ folder, outcome }) =>
    [...(nameFolders ? [folder.name] : []), ...describePlan(outcome)].join("\n"),
  );
  const conversation = plans.some(({ outcome }) => involvesAgent(outcome)) ? [NOT_REWOUND] : [];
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

function describePlan(outcome: Outcome): string[] {
  const { changes, stateBefore, stateAfter, unsaved, skipped } = outcome;
  const [before, after] = [stateBefore, stateAfter].map(({ workflow }) => describePhase(workflow) ?? "none");
  const returning = unsaved.filter(({ text }) => text !== null).length;
  const discarded = unsaved.length - returning;
  // What the user would expect to change comes before what is ignored anyway.
  const surprise = (path: Skipped): number => Number(isFailure(path) || path.detail !== undefined);
  const leftAlone = skipped.toSorted((a, b) => surprise(b) - surprise(a)).map(describeSkipped);
  return [
    `Files: ${changes.length > 0 ? describeWrite(countChanges(changes)) : "no change"}`,
    before !== after && `Phase: ${before} → ${after}`,
    before === after && changesContext(outcome) && "Context: tasks, decisions or other session state change",
    returning > 0 && `Unsaved text: comes back in ${plural(returning, "editor")}`,
    discarded > 0 && `Unsaved text: set aside in ${plural(discarded, "editor")}; Undo brings it back`,
    leftAlone.length > 0 && `Left alone: ${nameSome(leftAlone)}`,
  ].filter((line) => line !== false);
}

/** "Restored X: 3 changed. Phase: Testing. Continue with: Add the login form." */
export function describeDone(done: string, written: readonly NamedOutcome[]): string {
  const counts = written.map(({ folder, outcome }) => {
    const changes = describeWrite(countChanges(outcome.changes));
    return written.length > 1 ? `${changes} in ${folder.name}` : changes;
  });
  const states = written.map(({ outcome }) => outcome.stateAfter);
  const phase = states.map(({ workflow }) => describePhase(workflow)).find(Boolean);
  const next = states.map(continueFrom).find(Boolean);
  return [
    `${done}: ${counts.join("; ")}.`,
    phase && `Phase: ${phase}.`,
    next && `Continue with: ${shorten(next, 120).replace(/\.$/, "")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
