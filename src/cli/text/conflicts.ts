// Conflicts as text, with the commands that settle them.
import type { Outcome } from "../../model/results";
import type { StateStrategy } from "../../model/travel";
import { plural } from "../../model/wording";
import { fields, section } from "./layout";
import { styled, type Line } from "./line";
import type { Spell } from "../../model/wording/remedy-commands";

const MIXING = styled("dim", "--keep and --take can be mixed, path by path.");

export interface Choice {
  markers?: boolean;
  keep?: string[];
  take?: string[];
  state?: StateStrategy;
}

/** Spells the command that was run, with one more choice. */
export type Retry = (plan: Outcome, choice: Choice) => string;

/** Without `retry` it is an undo or a redo, which has no sides to choose. */
export function conflictLines(plan: Outcome, spell: Spell, retry?: Retry): Line[] {
  const { conflicts, source } = plan;
  if (retry && conflicts.every(({ isDoubt }) => isDoubt)) return doubtLines(plan, spell, retry);
  const heading = styled("red", `Nothing was changed, because of ${plural(conflicts.length, "conflict")}:`);
  return [
    ...section(heading, conflicts, ({ path, detail }) => [path, detail], Infinity),
    ...(retry
      ? waysOut(plan, retry)
      : [`To go back all the same, with these changes saved first: ${spell("restore", source.shortId)}`]),
  ];
}

function doubtLines(plan: Outcome, spell: Spell, retry: Retry): Line[] {
  const paths = plan.conflicts.map(({ path }) => path);
  const heading = "Nothing was changed yet. It is not known whether the agent made a change in:";
  return [
    ...section(styled("yellow", heading), paths, (path) => [path], Infinity),
    "To go on, run one of these:",
    ...fields({
      "It did, so undo that too": retry(plan, { take: paths }),
      "It did not, so keep that": retry(plan, { keep: paths }),
    }),
    ...(paths.length > 1 ? [MIXING] : []),
    styled("dim", `To see who changed a file, and when: ${spell("history", { path: paths[0] ?? "" })}`),
  ];
}

/** Each command settles every conflict. */
function waysOut(plan: Outcome, retry: Retry): Line[] {
  const inFiles = plan.conflicts.filter(({ inState }) => !inState);
  const paths = inFiles.map(({ path }) => path);
  const needSide = inFiles.filter(({ canMark }) => !canMark).map(({ path }) => path);
  const settle = (choice: Choice, state: StateStrategy): string =>
    retry(plan, { ...choice, state: inFiles.length < plan.conflicts.length ? state : undefined });
  const marking = needSide.length > 0 ? "Mark the text, keep the rest" : "Write conflict markers";
  return [
    "To settle it, run one of these:",
    ...fields({
      [marking]: needSide.length < paths.length ? settle({ markers: true, keep: needSide }, "merge") : null,
      "Keep what is here": settle({ keep: paths }, "merge"),
      "Take the other side": settle({ take: paths }, "overwrite"),
    }),
    ...(paths.length > 1 ? [MIXING] : []),
  ];
}
