import { agentFindings } from "../../agents/connect";
import type { Diagnosis, Finding } from "../../model/health";
import type { TrackedFolder } from "../folders/tracked-folder";
import { placeOfFolder } from "./launcher";

/** Adds which agents are connected, when each was heard from, and why a hook last failed. */
export function withAgents({ checks }: Diagnosis, folder: TrackedFolder): Diagnosis {
  const { sessions = [], warnings = [] } = folder.overview ?? {};
  const hint = "This clears when a hook next saves.";
  const failures = warnings
    .filter(({ code }) => code === "HOOK_FAILED")
    .map(({ message }): Finding => ({ name: "Hooks", status: "warning", message, hint }));
  const all = [...checks, ...agentFindings(placeOfFolder(folder), sessions), ...failures];
  return { ok: all.every(({ status }) => status !== "failed"), checks: all };
}
