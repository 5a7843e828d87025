import { Option } from "commander";
import { connectedAgents } from "../../agents/connect";
import { titleOfAgent } from "../../model/agents";
import type { Turn } from "../../model/turns";
import { clip, formatAge, formatCount } from "../../model/wording";
import { CHANGED_GIT, notesOnTurn } from "../../model/wording/history-rows";
import type { CommandDefinition } from "../command";
import { positiveInteger } from "../input/option-values";
import type { Invocation } from "../invocation";
import { checkResult } from "../text/check";
import { listing } from "../text/layout";
import { abridged, styled, type Line, type Span } from "../text/line";

const PAGE = 30;

export const turns: CommandDefinition<[], { session?: string; limit?: number }> = {
  name: "turns",
  summary: "list what each prompt to an agent changed, newest first",
  json: "turn[]",
  details:
    "A turn's id is a REF.\n\nExamples:\n  checkpoint diff --turn latest\n  checkpoint revert --turn latest",
  options: [
    new Option("--session <ID>", "of this agent session"),
    new Option("--limit <N>", `at most this many (default: ${PAGE} as text, all as JSON)`).argParser(
      positiveInteger,
    ),
  ],
  async run(invocation, _operands, { session, limit }) {
    const paged = limit === undefined && !invocation.options.json;
    const found = await invocation.call("turns", { session, limit: paged ? PAGE + 1 : limit });
    if (found.length === 0) return { json: found, text: [await whyNone(invocation)] };
    const shown = paged ? found.slice(0, PAGE) : found;
    const withBranch = new Set(shown.flatMap(({ branch }) => branch ?? [])).size > 1;
    const text: Line[] = listing(
      ["ID", "AGENT", ...(withBranch ? ["BRANCH"] : []), "STARTED", "FILES", "LINES", "CHECK", "PROMPT"],
      shown.map((turn) => rowOf(turn, withBranch)),
    );
    if (shown.length < found.length) text.push(styled("dim", "There are older ones: add --limit N."));
    return { json: found, text };
  },
};

async function whyNone(invocation: Invocation): Promise<string> {
  const connected = connectedAgents({ folder: await invocation.realFolder(), environment: process.env });
  return connected.length > 0
    ? `No turns in this folder's history. The next prompt to ${connected.map(titleOfAgent).join(" or ")} here makes one.`
    : `No turns yet. To record an agent's: ${invocation.spell("connect")}`;
}

function rowOf(turn: Turn, withBranch: boolean): Span[] {
  const { id, agent, startedAt, changes, lines, check, prompt } = turn;
  const notes = notesOnTurn({ ...turn, unsureCount: turn.unsure.length });
  if (turn.changesGit) notes.push(CHANGED_GIT);
  return [
    styled("cyan", id),
    titleOfAgent(agent),
    ...(withBranch ? [clip(turn.branch ?? "-", 32)] : []),
    formatAge(startedAt),
    formatCount(changes.length),
    `+${formatCount(lines.added)} -${formatCount(lines.removed)}`,
    checkResult(check),
    abridged([...notes.map((note) => `(${note})`), clip(prompt ?? "-", 200)].join(" ")),
  ];
}
