import { connectedAgents, connectionWarnings } from "../../agents/connect";
import { AGENT_TITLES, type AgentName, type AgentPresence } from "../../model/agents";
import { messageOf } from "../../model/errors";
import { isIncludable } from "../../model/inclusion";
import type { Status } from "../../model/results";
import { formatAge, plural, titleOf } from "../../model/wording";
import type { CommandDefinition } from "../command";
import type { Invocation } from "../invocation";
import { offerAfterStatus } from "../offers";
import { describeCheck } from "../text/check";
import { unprotectedLines } from "../text/coverage";
import { fields } from "../text/layout";
import { changeLines } from "../text/paths";
import { excerpt, positionFields, warningLines } from "../text/session";

export const status: CommandDefinition<[]> = {
  name: "status",
  summary: "show what changed since the newest checkpoint, and what is not protected",
  async run(invocation) {
    const result = await invocation.call("status", {});
    const place = { folder: result.folder, environment: process.env };
    result.warnings.push(...connectionWarnings(place));
    const connected = connectedAgents(place);
    const { latest, changes, undo, redo, plan, gates } = result;
    // Coverage scans again, so it is asked only when there is a remedy to print.
    const needsRemedies = !invocation.options.json && !result.skipped.every(isIncludable);
    const unprotected = needsRemedies ? (await invocation.call("coverage", {})).unprotected : result.skipped;
    const text = [
      ...warningLines(result.warnings),
      `Folder ${result.folder}`,
      ...fields({
        Store: result.store,
        Thread: result.threadCount > 1 ? `${result.thread} (one of ${result.threadCount})` : null,
        Latest: latest
          ? `${latest.shortId}  ${titleOf(latest)} (${formatAge(latest.createdAt)})`
          : "none yet",
        ...positionFields(result),
        Plan: plan && `${plan.path} (${plan.source})`,
        Gate: gates
          .filter((gate) => gate.status === "pending")
          .map((gate) => `${gate.id}  ${excerpt(gate.text)}`),
        Check: invocation.options.json ? null : await lastCheck(invocation, result),
        Agent: result.agent.name,
        Connected: connected.map((agent) => describeAgent(agent, result.sessions)),
        Undo: undo?.label ?? null,
        Redo: redo?.label ?? null,
      }),
      ...(changes.length > 0
        ? changeLines(`${plural(changes.length, "change")} not in a checkpoint:`, changes)
        : ["No changes."]),
      ...unprotectedLines(unprotected, invocation.spell),
      ...(await offerAfterStatus(invocation, result)),
    ];
    return { json: { ...result, connected }, text };
  },
};

function describeAgent(agent: AgentName, sessions: AgentPresence[]): string {
  const own = sessions.filter((session) => session.agent === agent);
  const latest = own.at(-1);
  const heard = latest ? `last heard from ${formatAge(latest.lastHeard)}` : "not heard from yet";
  return `${AGENT_TITLES[agent]} (${own.some(({ isWorking }) => isWorking) ? "at work" : heard})`;
}

/** The rest of the status is worth having even when the history cannot be searched. */
async function lastCheck(invocation: Invocation, { latest }: Status): Promise<string | null> {
  if (!latest) return null;
  try {
    const [checked] = latest.check ? [latest] : await invocation.call("list", { hasCheck: true, limit: 1 });
    return checked?.check ? `${describeCheck(checked.check)} on ${checked.shortId}` : null;
  } catch (error) {
    if (invocation.signal.aborted) throw error;
    return `could not be looked up: ${messageOf(error)}`;
  }
}
