// A bisect as text: its plan and its result.
import { titleOfAgent } from "../../model/agents";
import type { Checkpoint } from "../../model/checkpoint";
import type { BisectResult, BisectState } from "../../model/travel";
import { formatAge, plural, promptOf } from "../../model/wording";
import { fields, section, type Fields } from "./layout";
import { abridged, styled, type Line, type Span } from "./line";
import { excerpt, headline, isTurnsWork, titleOfWork } from "./session";
import { shellWord } from "../../model/wording/remedy-commands";

export function bisectPlanLines(
  { states, expectedRuns }: { states: BisectState[]; expectedRuns: number },
  { command, setup, folder }: { command: string[]; setup: string | undefined; folder: string },
): Line[] {
  const name = (checkpoint: Checkpoint | null | undefined): string =>
    checkpoint ? `${checkpoint.shortId}  ${titleOfWork(checkpoint)}` : "the folder as it is";
  return [
    styled("bold", `Would bisect ${plural(states.length, "state")} in about ${plural(expectedRuns, "run")}`),
    ...fields({
      Good: name(states[0]?.checkpoint),
      Bad: name(states.at(-1)?.checkpoint),
      Command: command.map(shellWord).join(" "),
      Setup: setup ?? null,
      In: folder,
    }),
    ...section(
      "Between them:",
      states.slice(1, -1).flatMap(({ checkpoint }) => checkpoint ?? []),
      describeState,
    ),
    "The folder shows old states meanwhile, so do not work in it. It is put back afterwards.",
  ];
}

export function firstBadLines({ firstBad, isGits, untested, runs }: BisectResult, next: Fields): Line[] {
  const { turn, createdAt } = firstBad;
  const prompt = isTurnsWork(firstBad) && promptOf(firstBad);
  return [
    headline(untested.length > 0 ? "First known bad:" : "First bad:", firstBad),
    ...fields({
      Created: formatAge(createdAt),
      Agent: turn && isTurnsWork(firstBad) ? titleOfAgent(turn.agent) : null,
      Prompt: prompt ? excerpt(prompt) : null,
      By: isGits ? `git, ${firstBad.isRebase ? "in a rebase" : "as in a pull or a merge"}` : null,
      Runs: String(runs),
      ...next,
    }),
    ...section("These were skipped, and any of them may be the first:", untested, describeState),
  ];
}

function describeState(checkpoint: Checkpoint): Span[] {
  return [styled("cyan", checkpoint.shortId), abridged(titleOfWork(checkpoint))];
}
