// What the tree says about a turn, and about who made a change.
import { titleOfAgent, type Actor } from "../../model/agents";
import type { Checkpoint } from "../../model/checkpoint";
import { plural } from "../../model/wording";
import { shorten } from "../ui/plain-text";
import { lastCheck, type Turn } from "./bundles";
import { CHECK_LOOKS, checkHeadline, describeCheck } from "./check-text";
import { shortAge } from "./checkpoint-text";

/** "Claude": a sidebar has little room after the label. */
function shortName(agent: string): string {
  return titleOfAgent(agent).replace(/ (Code|CLI)$/, "");
}

/** Nothing for an unknown actor. */
export function actorName(actor: Actor | undefined): string | undefined {
  if (actor?.kind === "agent") return `${shortName(actor.agent)}${actor.inferred ? " (inferred)" : ""}`;
  return actor && { user: "you", git: "git", unknown: undefined }[actor.kind];
}

export function describeActor(actor: Actor | undefined): string {
  const name = actorName(actor);
  if (name === undefined) return "Who changed it is not known.";
  const why = actor?.kind === "agent" && actor.inferred && ": no tool named it, but no other turn was open";
  return `Changed by ${name}${why || ""}.`;
}

/** Of the turn that a checkpoint is in. With agents in parallel, the active context may be another session's. */
export function promptOf({ turn, agent }: Checkpoint): string | undefined {
  return (turn?.session === agent.session && agent.prompt) || undefined;
}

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
    shorten(speaker?.agent.prompt || nameOfTurn(turn), 500),
    summarizeTurn(turn, changes),
    message && `Closing message: ${shorten(message, 600)}`,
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
