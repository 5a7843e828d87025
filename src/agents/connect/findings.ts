// What `doctor`, `status` and the status bar say about connected agents.
import { AGENT_TITLES, AGENTS, type AgentName, type AgentPresence } from "../../model/agents";
import { adviceOf, hasCode, hinting, systemCode, toCheckpointError, warning } from "../../model/errors";
import type { Finding } from "../../model/health";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import { formatAge } from "../../model/wording";
import { checkpointHome } from "../../service/stores/places";
import { projectScope } from "../../service/stores/project-scope";
import { hookCommands, hookScriptPath } from "./commands";
import { readText } from "./files";
import { JsonDocument } from "./json-document";
import { launcherProblem } from "./launcher";
import { describeLoss, reconnectAdvice, stateOfHooks } from "./lost-hooks";
import { isPlugin, pluginPath, stateOfPlugin } from "./plugin-file";
import { connectionsOf } from "./record";
import { sitesOf, type Site } from "./sites";
import { whySkipped } from "./skipped-hooks";
import type { ConnectPlace } from "./types";

/** A finding, with the code of the warning that it gives where that is not a hook's failure. */
type Coded = Finding & { code?: Warning["code"] };

export function agentFindings(place: ConnectPlace, sessions: AgentPresence[]): Finding[] {
  const findings = orFailure("Agents", () => inspect(place, sessions));
  const advice = advise`${{ kind: "connect" }} saves each of an agent's turns.`;
  return findings.length > 0
    ? findings.map(({ code: _code, ...finding }) => finding)
    : [{ name: "Agents", status: "ok", message: "None is connected.", hint: null, advice }];
}

export function connectionWarnings(place: ConnectPlace): Warning[] {
  return orFailure("Agents", () => inspect(place, []))
    .filter(({ status }) => status !== "ok")
    .map((finding) => warning(finding.code ?? "HOOK_FAILED", finding.message, adviceOf(finding)));
}

export function describeLastHeard(agent: AgentName, sessions: AgentPresence[]): string {
  const times = sessions.filter((session) => session.agent === agent).map(({ lastHeard }) => lastHeard);
  const latest = times.sort().at(-1);
  return latest === undefined ? "not heard from yet" : `last heard from ${formatAge(latest)}`;
}

function inspect(place: ConnectPlace, sessions: AgentPresence[]): Coded[] {
  const connections = connectionsOf(place);
  const home = checkpointHome(place.environment);
  return AGENTS.flatMap((agent): Coded[] => {
    const name = AGENT_TITLES[agent];
    const wasHeard = sessions.some((session) => session.agent === agent);
    const heard = describeLastHeard(agent, sessions);
    const sites = connections.filter((one) => one.agent === agent).flatMap((one) => one.sites);
    const hooks = sites.findLast(({ holds }) => holds === "hooks") ?? hooksLeftInFolder(place, agent);
    if (!hooks)
      return wasHeard ? [{ name, status: "ok", message: `Not connected; ${heard}.`, hint: null }] : [];

    return orFailure(name, () => {
      const failed = { name, status: "failed", ...hinting(reconnectAdvice(agent)) } as const;
      const text = readText(hooks.path) ?? "";
      const problem = launcherProblem(home, filesNeeded(agent, home, hooks, text));
      if (problem) return [{ ...failed, message: `${problem}, so turns of ${name} may not be saved.` }];
      const state = isPlugin(hooks)
        ? stateOfPlugin(home, text)
        : stateOfHooks(agent, home, hooks, new JsonDocument(hooks.path, text).valueAt(["hooks"]));
      if (state === "lost")
        return [{ ...failed, code: "HOOKS_MISSING", message: describeLoss(agent, hooks) }];
      const skipped = whySkipped(place, agent, hooks);
      if (skipped)
        return [
          {
            name,
            status: "failed",
            code: "HOOKS_SKIPPED",
            message: skipped.message,
            ...hinting(skipped.advice),
          },
        ];
      if (state === "whole") return [{ name, status: "ok", message: `Connected; ${heard}.`, hint: null }];
      const message = isPlugin(hooks)
        ? `Checkpoint's plugin in ${hooks.path} was edited, or is from another release.`
        : `The hooks of ${name} can be updated. They are from an earlier release, and still save its turns.`;
      const advice = advise`To update them, run ${{ kind: "connect", agent }} again.`;
      return [{ name, status: "warning", code: "HOOKS_OUTDATED", message, ...hinting(advice) }];
    });
  });
}

/** What the agent's settings run or load, apart from the launcher. */
function filesNeeded(agent: AgentName, home: string, site: Site, text: string): string[] {
  if (isPlugin(site)) return [pluginPath(home)];
  const { short } = hookCommands(home, agent, site.isShared);
  return Object.values(short).some((command) => text.includes(JSON.stringify(command)))
    ? [hookScriptPath(home)]
    : [];
}

/** Rebuilding a container erases the launcher and the record of connections, and leaves these. */
function hooksLeftInFolder({ folder, environment }: ConnectPlace, agent: AgentName): Site | undefined {
  if (agent !== "claude") return undefined;
  const command = JSON.stringify(hookCommands(checkpointHome(environment), agent, false).full);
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

function orFailure(name: string, look: () => Coded[]): Coded[] {
  try {
    return look();
  } catch (error) {
    const { message, advice } = toCheckpointError(error);
    return [{ name, status: "failed", message, ...hinting(advice) }];
  }
}
