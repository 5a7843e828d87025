import { Option } from "commander";
import { connectedAgents, connectionWarnings, describeLastHeard } from "../../agents/connect";
import { titleOfAgent, type AgentName, type AgentPresence } from "../../model/agents";
import { partChanges } from "../../model/checkpoint";
import { messageOf } from "../../model/errors";
import { isIncludable } from "../../model/inclusion";
import type { Status } from "../../model/results";
import { isContent } from "../../model/tree";
import { describeSwitch, formatAge, plural, titleOf } from "../../model/wording";
import { OUTDATED_CHECK } from "../../model/wording/worktrees";
import type { CommandDefinition } from "../command";
import type { Invocation } from "../invocation";
import { offerAfterStatus } from "../offers";
import { describeCheck } from "../text/check";
import { unprotectedLines } from "../text/coverage";
import { fields } from "../text/layout";
import type { Line } from "../text/line";
import { changeLines } from "../text/paths";
import { excerpt, positionFields, warningLines } from "../text/session";
import type { Spell } from "../../model/wording/remedy-commands";

export const status: CommandDefinition<[], { dismiss?: boolean }> = {
  name: "status",
  summary: "show what is not saved yet, and what is not protected",
  json: "{folder, store, thread, head, workflow, agent, changes, ignored, skipped, suggestions, warnings}",
  options: [new Option("--dismiss", "clear the warning that an agent's hook failed")],
  async run(invocation, _operands, { dismiss }) {
    if (dismiss) await invocation.call("dismissHookFailure", {});
    const result = await invocation.call("status", {});
    const hasHookFailed = result.warnings.some(({ code }) => code === "HOOK_FAILED");
    const place = { folder: result.folder, environment: process.env };
    result.warnings.push(...connectionWarnings(place));
    const connected = connectedAgents(place);
    const { latest, undo, redo, plan } = result;
    const pending = result.gates.filter((gate) => gate.status === "pending");
    // Coverage scans again, so it is asked only when there is a remedy to print.
    const needsRemedies = !invocation.options.json && !result.skipped.every(isIncludable);
    const coverage = needsRemedies && (await invocation.call("coverage", {}));
    const unprotected = coverage ? [...coverage.unprotected, ...coverage.kept] : result.skipped;
    const text = [
      ...warningLines(result.warnings),
      ...(hasHookFailed ? [`To dismiss the hook's failure: ${invocation.spell("status", "--dismiss")}`] : []),
      `Folder ${result.folder}`,
      ...fields({
        Thread: result.threadCount > 1 ? `${result.thread} (one of ${result.threadCount})` : null,
        Latest: latest
          ? `${latest.shortId}  ${titleOf(latest)} (${formatAge(latest.createdAt)})`
          : "none yet",
        ...positionFields(result),
        Plan: plan && `${plan.path} (${plan.source})`,
        // Each has a warning already, and its id is needed only to choose among several.
        Gates: pending.length > 1 ? pending.map((gate) => `${gate.id}  ${excerpt(gate.text)}`) : null,
        Check: invocation.options.json ? null : await lastCheck(invocation, result),
        Agent: result.agent.name && titleOfAgent(result.agent.name),
        Connected: connected.map((agent) => describeAgent(agent, result.sessions)),
        "Can undo": undo && undo.original.label,
        "Can redo": redo && redo.original.label,
      }),
      ...unsavedLines(result, invocation.spell),
      ...unprotectedLines(unprotected, invocation.spell),
      ...(await offerAfterStatus(invocation, result)),
    ];
    return { json: { ...result, connected }, text };
  },
};

function unsavedLines(status: Status, spell: Spell): Line[] {
  const { head, changes, ignored, switched } = status;
  if (head === null) {
    const files = changes.filter(({ after }) => isContent(after));
    return [`To protect its ${plural(files.length, "file")}: ${spell("save")}`];
  }
  const { own, ofSwitch } = partChanges(status);
  const all = [...own, ...ignored];
  const lead = switched ? [`${describeSwitch(switched, ofSwitch.length)} since the latest checkpoint.`] : [];
  if (all.length === 0) return [...lead, switched ? "No other changes." : "No changes."];
  return [...lead, ...changeLines(`${plural(all.length, "change")} not in a checkpoint:`, all)];
}

function describeAgent(agent: AgentName, sessions: AgentPresence[]): string {
  const isAtWork = sessions.some((session) => session.agent === agent && session.isWorking);
  return `${titleOfAgent(agent)} (${isAtWork ? "at work" : describeLastHeard(agent, sessions)})`;
}

/** The rest of the status is worth having even when the history cannot be searched. */
async function lastCheck(invocation: Invocation, { latest, changes }: Status): Promise<string | null> {
  if (!latest) return null;
  try {
    const { check } = await invocation.call("lastCheck", {});
    if (!check) return null;
    const ran = `${describeCheck(check)} on ${check.checkpoint}`;
    return check.isCurrent && changes.length === 0
      ? ran
      : `${OUTDATED_CHECK}, not run on these files. Before, ${ran}`;
  } catch (error) {
    if (invocation.signal.aborted) throw error;
    return `could not be looked up: ${messageOf(error)}`;
  }
}
