import { agentFindings, connectionWarnings } from "../../agents/connect";
import type { Diagnosis, Finding } from "../../model/health";
import { problemText } from "../../model/remedy-buttons";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Buttons } from "../ui/remedies";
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

/** An agent that is no longer used never saves again, which is what clears its failure. */
export function remediesForAgents(folder: TrackedFolder): Buttons {
  return failedRuns(folder).length > 0
    ? { "Dismiss Failure": () => folder.call("dismissHookFailure", {}) }
    : {};
}

/** The overview also warns of broken connections, which have findings of their own. */
function failedRuns(folder: TrackedFolder): string[] {
  const broken = connectionWarnings(placeOfFolder(folder)).map(problemText);
  return (folder.overview?.warnings ?? [])
    .filter(({ code }) => code === "HOOK_FAILED")
    .map(problemText)
    .filter((text) => !broken.includes(text));
}
