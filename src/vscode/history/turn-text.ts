// What the tree says about a turn.
import { titleOfAgent } from "../../model/agents";
import { checkHeadline, clip, plural } from "../../model/wording";
import { shortName } from "./actor-text";
import { CHECK_LOOKS, describeCheck } from "./check-text";
import { shortAge } from "./checkpoint-text";
import { lastCheck, type Turn } from "./turn";

export function nameOfTurn({ end, speaker, agent }: Turn): string {
  return end?.label ?? (speaker?.agent.prompt || `${titleOfAgent(agent)} turn`);
}

export function looksOfTurn(turn: Turn): { word?: string; icon: string; color?: string } {
  if (turn.isWorking) return { word: "working", icon: "loading~spin" };
  const last = lastCheck(turn);
  // A bare "failed" would read as the turn's own failure.
  if (last && !last.isStale)
    return { ...CHECK_LOOKS[last.check.result], word: checkHeadline(last.check).toLowerCase() };
  return { word: turn.end ? undefined : "unfinished", icon: "comment" };
}

/** "Claude · test passed · 3 changes · 5 min" */
export function summarizeTurn(turn: Turn, changes: number | undefined): string {
  return [
    shortName(turn.agent),
    looksOfTurn(turn).word,
    changes ? plural(changes, "change") : changes === 0 && !turn.isWorking && "no changes",
    turn.checkpoints[0].arrivedAt && "imported",
    shortAge(turn.checkpoints[0].createdAt),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Plain text, never Markdown: prompts and messages can hold anything. */
export function tooltipOfTurn(turn: Turn, changes: number | undefined): string {
  const { speaker, agent, session, checkpoints } = turn;
  const last = lastCheck(turn);
  const message = speaker?.agent.message;
  const when = new Date(checkpoints[0].createdAt).toLocaleString();
  return [
    clip(speaker?.agent.prompt || nameOfTurn(turn), 500),
    summarizeTurn(turn, changes),
    message && `Closing message: ${clip(message, 600)}`,
    last && `${describeCheck(last.check)}${last.isStale ? "\nFiles changed after it ran." : ""}`,
    [
      `Agent: ${[titleOfAgent(agent), speaker?.agent.model].filter(Boolean).join(", ")}`,
      `Session: ${session}`,
      `Saved: ${when}`,
    ].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
