// Checkpoints, the session state and warnings, as text.
import { titleOfAgent } from "../../model/agents";
import { describeChannel } from "../../model/wording/channel-changes";
import { countOwnChanges, type Checkpoint } from "../../model/checkpoint";
import { explain, type Warned } from "../../model/errors";
import type { Advice } from "../../model/remedy";
import type { SaveResult } from "../../model/results";
import { continueFrom, type SessionState } from "../../model/session-state";
import { clip, describePhase, formatBytes, formatCount, promptOf, titleOf } from "../../model/wording";
import type { Fields } from "./layout";
import { advised, styled, type Line } from "./line";

const MAX_EXCERPT = 200;
const MAX_ITEMS = 10;

/** "Saved chk_4f9a1c  Before the migration" */
export function headline(verb: string, checkpoint: Checkpoint): Line {
  const isNameless = checkpoint.type === "user" && checkpoint.label === null;
  return [`${verb} `, styled("cyan", checkpoint.shortId), isNameless ? "" : `  ${titleOf(checkpoint)}`];
}

/** For an id that comes without its `shortId`. It is longer than most of those, so as not to be ambiguous. */
export function idPrefix(id: string): string {
  return id.slice(0, "chk_".length + 10);
}

/** The changes of a turn's first checkpoint came before its prompt. */
export function isTurnsWork({ turn }: Checkpoint): boolean {
  return turn !== null && turn.role !== "start";
}

/** Away from its neighbours, "Before: npm test" says nothing of the work that it holds. The prompt does. */
export function titleOfWork(checkpoint: Checkpoint): string {
  const prompt = checkpoint.turn?.role === "during" && promptOf(checkpoint);
  return prompt ? `${clip(prompt, 60)} (${titleOf(checkpoint)})` : titleOf(checkpoint);
}

export function saveHeadline({ checkpoint, created, paused, samePhase }: SaveResult): Line {
  let unsaved = "Nothing changed since";
  if (paused) unsaved = "Not saved, because a restore or a bisect is unfinished. The newest is";
  if (samePhase) unsaved = "Already in that phase. The newest is";
  return headline(created ? "Saved" : unsaved, checkpoint);
}

export function describeFiles(checkpoint: Checkpoint): string {
  const { fileCount, sizeBytes, graph, switched } = checkpoint;
  if (graph?.hasFiles === false) return "not saved with this step";
  const bySwitch = switched?.changeCount
    ? `, and ${formatCount(switched.changeCount)} by a switch of branch`
    : "";
  return `${formatCount(fileCount)} captured, ${formatCount(countOwnChanges(checkpoint))} changed${bySwitch} (${formatBytes(sizeBytes)} added)`;
}

/** Where the work stands and what to pick up next. */
export function positionFields(state: SessionState): Fields {
  const next = continueFrom(state);
  return { Phase: describePhase(state.workflow), Continue: next && excerpt(next) };
}

export function stateFields(state: SessionState): Fields {
  const { workflow, agent, channels } = state;
  const agentParts = [
    agent.name && titleOfAgent(agent.name),
    agent.model,
    agent.session && `session ${agent.session}`,
  ];
  return {
    ...positionFields(state),
    Gate: workflow.gate && workflow.gate.status,
    Decisions: firstFew(workflow.decisions.map(({ text }) => text).reverse()),
    Agent: agentParts.filter(Boolean).join(", ") || null,
    Prompt: agent.prompt && excerpt(agent.prompt),
    Tasks: firstFew(agent.tasks.map(({ title, status }) => `[${status.replace("_", " ")}] ${title}`)),
    Memory: firstFew(agent.memory),
    Channels: firstFew(
      Object.entries(channels).map(([name, value]) => `${name} = ${describeChannel(value)}`),
    ),
  };
}

export function warningLines(warnings: readonly Warned[]): Line[] {
  return warnings.map((each) => warningLine(explain(each)));
}

export function warningLine(advice: Advice): Line {
  return [styled("yellow", "Warning: "), advised(advice)];
}

function firstFew(items: string[]): string[] {
  const shown = items.slice(0, MAX_ITEMS).map(excerpt);
  return items.length > MAX_ITEMS ? [...shown, `and ${formatCount(items.length - MAX_ITEMS)} more`] : shown;
}

export function excerpt(text: string): string {
  const start = [...text.slice(0, 2 * MAX_EXCERPT)].slice(0, MAX_EXCERPT).join("");
  return start === text ? text : `${start}…`;
}
