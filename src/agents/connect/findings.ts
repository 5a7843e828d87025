// What `doctor`, `status` and the status bar say about connected agents.
import { AGENT_TITLES, AGENTS, type AgentName, type AgentPresence } from "../../model/agents";
import { adviceOf, hasCode, hinting, systemCode, toCheckpointError, warning } from "../../model/errors";
import type { Finding } from "../../model/health";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import { formatAge } from "../../model/wording";
import { checkpointHome } from "../../service/stores/places";
import { projectScope } from "../../service/stores/project-scope";
import type { Subscription } from "../hooks/subscriptions";
import { hookCommand } from "./commands";
import { readText } from "./files";
import { missingHooks } from "./hook-entries";
import { JsonDocument } from "./json-document";
import { launcherProblem } from "./launcher";
import { connectionsOf } from "./record";
import { sitesOf, type Site } from "./sites";
import type { ConnectPlace } from "./types";

export function agentFindings(place: ConnectPlace, sessions: AgentPresence[]): Finding[] {
  const findings = orFailure("Agents", () => inspect(place, sessions));
  const advice = advise`${{ kind: "connect" }} saves each of an agent's turns.`;
  return findings.length > 0
    ? findings
    : [{ name: "Agents", status: "ok", message: "None is connected.", hint: null, advice }];
}

export function connectionWarnings(place: ConnectPlace): Warning[] {
  return agentFindings(place, [])
    .filter(({ status }) => status !== "ok")
    .map((finding) =>
      warning(
        finding.status === "failed" ? "HOOK_FAILED" : "HOOKS_OUTDATED",
        finding.message,
        adviceOf(finding),
      ),
    );
}

export function describeLastHeard(agent: AgentName, sessions: AgentPresence[]): string {
  const times = sessions.filter((session) => session.agent === agent).map(({ lastHeard }) => lastHeard);
  const latest = times.sort().at(-1);
  return latest === undefined ? "not heard from yet" : `last heard from ${formatAge(latest)}`;
}

function inspect(place: ConnectPlace, sessions: AgentPresence[]): Finding[] {
  const connections = connectionsOf(place);
  const home = checkpointHome(place.environment);
  return AGENTS.flatMap((agent): Finding[] => {
    const name = AGENT_TITLES[agent];
    const wasHeard = sessions.some((session) => session.agent === agent);
    const heard = describeLastHeard(agent, sessions);
    const sites = connections.filter((one) => one.agent === agent).flatMap((one) => one.sites);
    const hooks = sites.findLast(({ holds }) => holds === "hooks") ?? hooksLeftInFolder(place, agent);
    if (!hooks)
      return wasHeard ? [{ name, status: "ok", message: `Not connected; ${heard}.`, hint: null }] : [];

    return orFailure(name, () => {
      const problem = launcherProblem(home);
      const missing = problem ? [] : missingAt(agent, home, hooks);
      const isBroken = missing.some(({ isOptional }) => !isOptional);
      const why = problem ?? (isBroken ? `Checkpoint's hooks are missing from ${hooks.path}` : undefined);
      if (!why && missing.length > 0) {
        const message = `The hooks of ${name} can be updated, so that a file is kept before each tool writes over it.`;
        return [
          {
            name,
            status: "warning",
            message,
            ...hinting(advise`To update them, run ${{ kind: "connect", agent }} again.`),
          },
        ];
      }
      if (!why) return [{ name, status: "ok", message: `Connected; ${heard}.`, hint: null }];
      const advice = advise`Run ${{ kind: "connect", agent }} again, or ${{ kind: "disconnect", agent }}.`;
      return [
        {
          name,
          status: "failed",
          message: `${why}, so turns of ${name} may not be saved.`,
          ...hinting(advice),
        },
      ];
    });
  });
}

/** Rebuilding a container erases the launcher and the record of connections, and leaves these. */
function hooksLeftInFolder({ folder, environment }: ConnectPlace, agent: AgentName): Site | undefined {
  if (agent !== "claude") return undefined;
  const command = JSON.stringify(hookCommand(checkpointHome(environment), agent, false));
  return sitesOf(agent, projectScope(folder, environment), environment).find(({ holds, isShared, path }) => {
    try {
      return holds === "hooks" && !isShared && readText(path)?.includes(command);
    } catch (error) {
      // Then it is no file that `connect` wrote to, and no business of Checkpoint's.
      if (hasCode(error, "INVALID_INPUT") || systemCode(error)) return false;
      throw error;
    }
  });
}

/** A restore or `git clean` can take the hooks out of a file in the folder. */
function missingAt(agent: AgentName, home: string, { path, isShared }: Site): Subscription[] {
  const document = new JsonDocument(path, readText(path) ?? "");
  return missingHooks(document, agent, hookCommand(home, agent, isShared));
}

function orFailure(name: string, look: () => Finding[]): Finding[] {
  try {
    return look();
  } catch (error) {
    const { message, advice } = toCheckpointError(error);
    return [{ name, status: "failed", message, ...hinting(advice) }];
  }
}
