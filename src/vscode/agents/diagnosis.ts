import { agentFindings, connectionWarnings } from "../../agents/connect";
import type { Diagnosis, Finding } from "../../model/health";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Buttons } from "../ui/remedies";
import { offer } from "../ui/run-command";
import { placeOfFolder } from "./place";

/** Adds which agents are connected, when each was heard from, and why a hook last failed. */
export function withAgents({ checks }: Diagnosis, folder: TrackedFolder): Diagnosis {
  const hint = "This clears when a hook next saves.";
  const all = [
    ...checks,
    ...agentFindings(placeOfFolder(folder), folder.overview?.sessions ?? []),
    ...failedRuns(folder).map((message): Finding => ({ name: "Hooks", status: "warning", message, hint })),
  ];
  return { ok: all.every(({ status }) => status !== "failed"), checks: all };
}

export function remediesForAgents(folder: TrackedFolder): Buttons {
  return {
    ...(connectionWarnings(placeOfFolder(folder)).length > 0 && {
      "Connect Agent": offer("connectAgent", { folder: folder.key }),
    }),
    // An agent that is no longer used never saves again.
    ...(failedRuns(folder).length > 0 && { "Dismiss Failure": () => folder.call("dismissHookFailure", {}) }),
  };
}

/** The overview also warns of broken connections, which have findings of their own. */
function failedRuns(folder: TrackedFolder): string[] {
  const broken = connectionWarnings(placeOfFolder(folder)).map(({ message }) => message);
  return (folder.overview?.warnings ?? [])
    .filter(({ code, message }) => code === "HOOK_FAILED" && !broken.includes(message))
    .map(({ message }) => message);
}
