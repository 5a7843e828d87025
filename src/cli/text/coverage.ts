// What is not protected, with the command that would protect it.
import { type Skipped } from "../../model/checkpoint";
import { INCLUSION_NOTE, isIncludable, keptNotice, worthIncluding } from "../../model/inclusion";
import { sortSkips } from "../../model/wording/outcome-summary";
import { nameSome } from "../../model/wording";
import { section } from "./layout";
import { styled, type Line } from "./line";
import { describeSkipped, failureLines } from "./paths";
import { asPaths, type Spell } from "../../model/wording/remedy-commands";

const MAX_OPERANDS = 20;

export function unprotectedLines(skipped: readonly Skipped[], spell: Spell): Line[] {
  const { failed, byRule } = sortSkips(skipped);
  const kept = byRule.filter((each) => each.kept && each.reason === "ignored").map(({ path }) => path);
  const left = byRule.filter((each) => !each.kept || each.reason !== "ignored");
  return [
    ...failureLines(failed),
    ...(kept.length > 0 ? [`Ignored, and kept on this machine: ${nameSome(kept, 10)}`] : []),
    ...section("Not protected:", left, (each) => [
      ...describeSkipped(each),
      ...(isIncludable(each) && each.reason !== "dependency" ? [spell("include", { path: each.path })] : []),
    ]),
  ];
}

export function keptNoticeLines(paths: readonly string[], spell: Spell): Line[] {
  return [
    [styled("cyan", "Note: "), keptNotice(paths)],
    `  To leave one out, list it in .checkpointignore. To keep none: ${spell("config", "keepIgnored", "off")}`,
  ];
}

export function suggestionLines(paths: readonly string[], spell: Spell): Line[] {
  if (paths.length === 0) return [];
  return [
    [styled("cyan", "Tip: "), `Ignored, so neither git nor Checkpoint can bring back: ${nameSome(paths)}`],
    `  To protect: ${spell("include", ...asPaths(paths))}`,
    `  ${INCLUSION_NOTE}`,
  ];
}

/** For what a write held back or did not restore. */
export function includeLines(skipped: readonly Skipped[], spell: Spell): Line[] {
  const paths = worthIncluding(skipped);
  if (paths.length === 0) return [];
  const which = paths.length > MAX_OPERANDS ? `the first ${MAX_OPERANDS}` : "what was left alone";
  const then = skipped.some(({ notRestored }) => notRestored) ? ", so that a restore can replace it" : "";
  return [`To protect ${which}${then}: ${spell("include", ...asPaths(paths.slice(0, MAX_OPERANDS)))}`];
}
