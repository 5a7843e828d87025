// What the list, the tabs and the text editor say about pending changes.
import { titleOfAgent } from "../../model/agents";
import { countEdited } from "../../model/diff-results";
import type { PendingFile, PendingHunk, Review, ReviewedTurn } from "../../model/review";
import { clip, formatAge, formatCount } from "../../model/wording";

export function titleOfTurn({ prompt, agent }: ReviewedTurn, length = 100): string {
  return clip(prompt ?? "", length) || `${titleOfAgent(agent)} turn`;
}

/** Who made it and when, and then the prompt. */
export function describeTurn({ agent, startedAt, isWorking, prompt }: ReviewedTurn): string {
  const head = `${titleOfAgent(agent)}, ${formatAge(startedAt)}${isWorking ? ", still working" : ""}`;
  return prompt ? `${head}\n${clip(prompt, 1000)}` : head;
}

/** Newest first. */
export function turnsOf(review: Review, hunks: readonly PendingHunk[]): ReviewedTurn[] {
  const ids = new Set(hunks.flatMap(({ turns }) => turns));
  return review.turns.filter(({ id }) => ids.has(id));
}

/** "+3 −1" for some of the hunks of some files. Empty where there are no lines. */
export function countLines(files: readonly PendingFile[]): string {
  const { added, removed } = countEdited(files.flatMap(({ hunks }) => hunks.flatMap(({ edits }) => edits)));
  return added + removed > 0 ? `+${formatCount(added)} −${formatCount(removed)}` : "";
}

/** What a hunk does, where its lines do not show that. */
export function describeHunk(file: PendingFile, { kind }: PendingHunk): string | undefined {
  if (kind === "name") return `renamed from ${file.from}`;
  if (kind === "mode")
    return `mode changed from ${file.modes?.from.toString(8)} to ${file.modes?.to.toString(8)}`;
  if (kind === "lines") return undefined;
  if (file.kind === "added") return "new";
  if (file.kind === "deleted") return "deleted";
  // A notebook is one hunk, however little of it has changed.
  return file.added === null ? "replaced" : undefined;
}

/** "renamed from old.js, mode changed from 644 to 755". Empty for a file in which only lines changed. */
export function describeFile(file: PendingFile): string {
  return file.hunks.flatMap((hunk) => describeHunk(file, hunk) ?? []).join(", ");
}
