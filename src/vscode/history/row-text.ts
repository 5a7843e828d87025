// What the tree and the quick pick say about a turn, a run of saves, a rebase or a switch of branch.
import { titleOfAgent } from "../../model/agents";
import type { HistoryRow } from "../../model/history-rows";
import { checkHeadline, clip, plural } from "../../model/wording";
import { checkOfRow, doubtsOfTurn, factsOfRow, titleOfRow } from "../../model/wording/history-rows";
import { shortName } from "./actor-text";
import { CHECK_LOOKS, describeCheck } from "./check-text";
import { shortAge } from "./checkpoint-text";

export function looksOfRow({ kind, turn, saves }: HistoryRow): { icon: string; color?: string } {
  if (kind === "switch") return { icon: "arrow-swap", color: "descriptionForeground" };
  if (saves)
    return saves.saveCount > 0 ? { icon: "save-all" } : { icon: "layers", color: "descriptionForeground" };
  if (!turn) return { icon: "git-branch" };
  if (turn.isWorking) return { icon: "loading~spin" };
  if (turn.undone) return { icon: "discard", color: "descriptionForeground" };
  return turn.check ? CHECK_LOOKS[turn.check.result] : { icon: "comment" };
}

/** "Claude · undone · 3 files +10 −2 · test passed · 5 min" */
export function summarizeRow(row: HistoryRow): string {
  const { kind, turn, last } = row;
  const check = turn || kind === "switch" ? checkOfRow(row) : null;
  return [
    ...factsOfRow(row, shortName),
    // A bare "failed" would read as the turn's own failure.
    check && checkHeadline(check).toLowerCase(),
    last.arrivedAt && "imported",
    shortAge(last.createdAt),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Plain text, never Markdown: prompts and messages can hold anything. */
export function tooltipOfRow(row: HistoryRow): string {
  const { turn, saves, first, last, stepCount } = row;
  const [from, until] = [first, last].map(({ createdAt }) => new Date(createdAt).toLocaleString());
  if (!turn) {
    const cause = !saves
      ? "Saved while git was rebasing"
      : saves.saveCount > 0
        ? "Your saves in the editor, and the automatic checkpoints between them"
        : "Saved automatically";
    return `${cause}\n${plural(stepCount, "checkpoint")}, from ${from} until ${until}`;
  }
  // With agents in parallel, the active context may be another session's.
  const context = [last, first].find(({ agent }) => agent.session === turn.session)?.agent;
  return [
    clip(turn.prompt || titleOfRow(row), 500),
    summarizeRow(row),
    ...doubtsOfTurn(turn).map(({ detail }) => detail),
    context?.message && `Closing message: ${clip(context.message, 600)}`,
    turn.check && describeCheck(turn.check),
    [
      `Agent: ${[titleOfAgent(turn.agent), context?.model].filter(Boolean).join(", ")}`,
      `Session: ${turn.session}`,
      ...(last.git.branch === null ? [] : [`Branch: ${last.git.branch}`]),
      `Saved: ${until}`,
    ].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
