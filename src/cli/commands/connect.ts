import { structuredPatch } from "diff";
import {
  applyPlan,
  installLauncher,
  planConnect,
  planDisconnect,
  type ConfigChange,
  type ConnectPlace,
  type ConnectPlan,
} from "../../agents/connect";
import { AGENT_TITLES, AGENTS, type AgentName } from "../../model/agents";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { askYesOrNo, canAsk } from "../terminal/question";
import { styled, type Line } from "../text/line";

const AGENT_CHOICE = `AGENT is one of: ${AGENTS.join(", ")}.`;

export const connect: CommandDefinition<[agent: string], WriteOptions> = {
  name: "connect",
  operands: "<AGENT>",
  summary: "save each turn of a coding agent, in this repository and its worktrees",
  details: `${AGENT_CHOICE} Adds hooks and an MCP server to its personal settings, after showing how.`,
  options: [DRY_RUN],
  async run(invocation, [name], { dryRun }) {
    const place = { folder: invocation.folder, environment: process.env };
    const agent = agentNamed(name);
    if (dryRun) return report(planConnect(place, agent), false, "Nothing was changed.");
    const plan = await approve(invocation, () => planConnect(place, agent));
    installLauncher(place.environment, { node: process.execPath, cli: __filename });
    applyPlan(place, plan);
    const state = plan.changes.length > 0 ? "is now" : "was already";
    const headline = `${AGENT_TITLES[agent]} ${state} connected to ${place.folder}.`;
    return report(plan, true, headline, await ensureBaseline(invocation, headline));
  },
};

export const disconnect: CommandDefinition<[agent: string], WriteOptions> = {
  name: "disconnect",
  operands: "<AGENT>",
  summary: "remove what connect added to an agent's settings",
  details: `${AGENT_CHOICE} The history is kept.`,
  options: [DRY_RUN],
  async run(invocation, [name], { dryRun }) {
    const place: ConnectPlace = { folder: invocation.folder, environment: process.env };
    const agent = agentNamed(name);
    if (dryRun) return report(planDisconnect(place, agent), false, "Nothing was changed.");
    const plan = await approve(invocation, () => planDisconnect(place, agent));
    applyPlan(place, plan);
    const state = plan.changes.length > 0 ? "is no longer" : "was not";
    return report(plan, true, `${AGENT_TITLES[agent]} ${state} connected to ${place.folder}.`);
  },
};

function agentNamed(name: string): AgentName {
  const agent = AGENTS.find((known) => known === name.toLowerCase());
  if (!agent) throw usageError(`No agent is called "${name}".`, AGENT_CHOICE);
  return agent;
}

async function approve(
  { stderr, options, signal }: Invocation,
  makePlan: () => ConnectPlan,
): Promise<ConnectPlan> {
  let plan = makePlan();
  while (plan.changes.length > 0 && !options.yes) {
    const asking = canAsk(stderr);
    if (asking || !options.json) await stderr.writeLines(plan.changes.flatMap(changeLines));
    if (!asking || !(await askYesOrNo("Go ahead?", stderr, signal))) {
      throw new CheckpointError(
        "CONFIRMATION_REQUIRED",
        `The change to ${AGENT_TITLES[plan.agent]}'s settings was not approved, so nothing was changed.`,
        asking ? "Run the command again and answer y to make it." : "Add --yes to make it.",
        { plan: planJson(plan, false) },
      );
    }
    // A running agent rewrites its files all the time. The answer holds if the same lines are to change.
    const approved = editsOf(plan);
    plan = makePlan();
    if (editsOf(plan) === approved) break;
    await stderr.writeLines([styled("yellow", "The settings changed in the meantime, and so did the plan.")]);
  }
  return plan;
}

/** It comes after connecting, so that restoring it keeps hooks that are in the folder. */
async function ensureBaseline(invocation: Invocation, headline: string): Promise<string[]> {
  try {
    if ((await invocation.call("overview", {})).head !== null) return [];
    const { checkpoint } = await invocation.call("save", { type: "auto", label: "Baseline" });
    return [`Saved the baseline, ${checkpoint.shortId}.`];
  } catch (error) {
    if (hasCode(error, "INTERNAL")) throw error;
    const { code, message, hint } = toCheckpointError(error);
    throw new CheckpointError(code, `${headline} Its baseline could not be saved: ${message}`, hint);
  }
}

function diffOf({ path, before, after, isRecord }: ConfigChange): string[] {
  if (isRecord) return [];
  // No context: the lines around an entry may hold keys and account details.
  const { hunks } = structuredPatch(path, path, before ?? "", after ?? "", "", "", { context: 0 });
  return hunks.flatMap(({ newStart, lines }) => [
    `@@ line ${newStart}`,
    ...lines.filter((line) => !line.startsWith("\\")).map((line) => line.replace(/\r$/, "")),
  ]);
}

function editsOf({ changes }: ConnectPlan): string {
  const edits = changes.map((change) => [
    change.path,
    diffOf(change).filter((line) => !line.startsWith("@")),
  ]);
  return JSON.stringify(edits);
}

function changeLines(change: ConfigChange): Line[] {
  const lines = diffOf(change).map((line) =>
    styled(
      line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "cyan",
      line.replaceAll("\t", "    "),
    ),
  );
  return [styled("bold", `${change.summary}: ${change.path}`), ...lines];
}

function planJson({ agent, changes, notes }: ConnectPlan, applied: boolean): object {
  const listed = changes.map((change) => ({
    path: change.path,
    summary: change.summary,
    diff: diffOf(change),
  }));
  return { agent, applied, changes: listed, notes };
}

function report(plan: ConnectPlan, applied: boolean, headline: string, more: string[] = []): Report {
  const files = plan.changes
    .filter(({ isRecord }) => !isRecord)
    .map(({ path, summary }) => `  ${summary}: ${path}`);
  const text = applied
    ? [headline, ...files, ...more, ...plan.notes]
    : [...plan.changes.flatMap(changeLines), ...plan.notes, headline];
  return { json: planJson(plan, applied), text };
}
