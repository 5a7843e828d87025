import {
  applyPlan,
  installLauncher,
  planConnect,
  planDisconnect,
  type ConnectPlan,
} from "../../agents/connect";
import { agentNamed } from "../../agents/hooks/caller";
import { AGENT_TITLES, AGENTS, type AgentName } from "../../model/agents";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import { needsBaseline } from "../../model/results";
import type { CommandDefinition } from "../command";
import { canAsk, confirmPlan } from "../confirmation";
import { usageError } from "../failure";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { diffOf, settingsJson, settingsLines } from "../text/connect";
import { fields } from "../text/layout";
import { styled } from "../text/line";

const AGENT_CHOICE = `AGENT is one of: ${AGENTS.join(", ")}.`;

export const connect: CommandDefinition<[agent: string], WriteOptions> = {
  name: "connect",
  operands: "<AGENT>",
  summary: "save each turn of a coding agent, such as claude or codex",
  json: "{agent, applied, changes: [{path, summary, diff}], notes}",
  details: `${AGENT_CHOICE}\nIt asks, then adds hooks and an MCP server to the agent's personal settings,\nfor this repository and its worktrees.`,
  options: [DRY_RUN],
  async run(invocation, [name], { dryRun }) {
    const place = { folder: invocation.folder, environment: process.env };
    const agent = requireAgent(name);
    if (dryRun) return preview(planConnect(place, agent));
    const plan = await approve(invocation, "connect", () => planConnect(place, agent));
    installLauncher(place.environment, { node: process.execPath, cli: __filename });
    applyPlan(place, plan);
    const state = plan.changes.length > 0 ? "is now" : "was already";
    const headline = `${AGENT_TITLES[agent]} ${state} connected to ${place.folder}.`;
    return report(plan, headline, await ensureBaseline(invocation, headline));
  },
};

export const disconnect: CommandDefinition<[agent: string], WriteOptions> = {
  name: "disconnect",
  operands: "<AGENT>",
  summary: "remove what connect added to an agent's settings",
  json: "as for connect",
  details: `${AGENT_CHOICE} The history is kept.`,
  options: [DRY_RUN],
  async run(invocation, [name], { dryRun }) {
    const place = { folder: invocation.folder, environment: process.env };
    const agent = requireAgent(name);
    if (dryRun) return preview(planDisconnect(place, agent));
    const plan = await approve(invocation, "disconnect", () => planDisconnect(place, agent));
    applyPlan(place, plan);
    const state = plan.changes.length > 0 ? "is no longer" : "was not";
    return report(plan, `${AGENT_TITLES[agent]} ${state} connected to ${place.folder}.`);
  },
};

function requireAgent(name: string): AgentName {
  const agent = agentNamed(name);
  if (!agent) throw usageError(`No agent is called "${name}".`, AGENT_CHOICE);
  return agent;
}

async function approve(
  invocation: Invocation,
  command: string,
  makePlan: () => ConnectPlan,
): Promise<ConnectPlan> {
  let plan = makePlan();
  while (plan.changes.length > 0 && !invocation.options.yes) {
    await confirmPlan(invocation, {
      plan: settingsJson(plan, false),
      text: settingsLines(
        plan,
        canAsk(invocation.stderr) ? invocation.spell(command, plan.agent, "--dry-run") : undefined,
      ),
      effect: `changes ${AGENT_TITLES[plan.agent]}'s settings`,
    });
    // A running agent rewrites its files all the time. The answer holds if the same lines are to change.
    const approved = editsOf(plan);
    plan = makePlan();
    if (editsOf(plan) === approved) break;
    await invocation.stderr.writeLines([
      styled("yellow", "The settings changed in the meantime, and so did the plan."),
    ]);
  }
  return plan;
}

/** It comes after connecting, so that restoring it keeps hooks that are in the folder. */
async function ensureBaseline(invocation: Invocation, headline: string): Promise<string[]> {
  try {
    if (!needsBaseline(await invocation.call("overview", {}))) return [];
    const { checkpoint } = await invocation.call("save", { type: "auto", label: "Baseline" });
    return [`Saved the baseline, ${checkpoint.shortId}.`];
  } catch (error) {
    if (hasCode(error, "INTERNAL")) throw error;
    const { code, message, advice } = toCheckpointError(error);
    throw new CheckpointError(code, `${headline} Its baseline could not be saved: ${message}`, advice);
  }
}

function editsOf({ changes }: ConnectPlan): string {
  const edits = changes.map((change) => [
    change.path,
    diffOf(change).filter((line) => !line.startsWith("@")),
  ]);
  return JSON.stringify(edits);
}

function preview(plan: ConnectPlan): Report {
  return {
    json: settingsJson(plan, false),
    text: [...settingsLines(plan), ...plan.notes, "Nothing was changed."],
  };
}

function report(plan: ConnectPlan, headline: string, more: string[] = []): Report {
  const files = plan.changes.filter(({ isRecord }) => !isRecord).map(({ path }) => path);
  return {
    json: settingsJson(plan, true),
    text: [headline, ...fields({ Changed: files }), ...more, ...plan.notes],
  };
}
