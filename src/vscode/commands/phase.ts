import { hasCode, type ErrorJson } from "../../model/errors";
import type { SaveResult } from "../../model/results";
import type { Gate } from "../../model/workflow";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { waitingIn } from "../session/gate-text";
import type { Notifier } from "../ui/notifier";
import { pickOrType } from "../ui/questions";
import { runCommand } from "../ui/run-command";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";
import { saveIn } from "./save";

export function phaseCommands(folders: Folders, notifier: Notifier): Commands {
  return {
    async setPhase(given): Promise<SaveResult | { error: ErrorJson }> {
      const folder = await chooseFolder(folders, given);
      const phase = given.phase ?? (await askPhase(folder));
      try {
        return await saveIn(folder, notifier, (options) => folder.call("setPhase", { phase }, options));
      } catch (error) {
        if (!hasCode(error, "GATE_PENDING") || typeof error.data?.phase !== "string") throw error;
        const gated = error.data.phase;
        const isAsked = waitingIn(folder.overview).some((gate) => gate.phase === gated);
        notifier.warn(error.message, {
          [isAsked ? "Review Changes" : "Request Approval"]: () => requestAndReview(folder, gated),
        });
        return { error: error.toJSON() };
      }
    },
  };
}

/** Asking for a phase that is already asked for gives the request that is waiting. */
async function requestAndReview({ key: folder }: TrackedFolder, phase: string): Promise<void> {
  const request = { folder, phase, text: `Move to ${phase}` };
  const { id } = await runCommand<Partial<Gate>>("requestApproval", request);
  if (id !== undefined) await runCommand("reviewGate", { folder, id });
}

/** The declared phases, those used here before, and whatever the user types. */
async function askPhase(folder: TrackedFolder): Promise<string> {
  const { workflow, definition } = await folder.call("overview", {});
  const used = (await folder.call("list", { types: ["phase"], limit: 100, inherited: true })).map(
    (each) => each.workflow.phase,
  );
  const isGated = new Map(definition.phases.map(({ name, gated }) => [name, gated]));
  const known = [...new Set([...isGated.keys(), workflow.phase, ...used])].filter((phase) => phase !== null);
  return pickOrType(
    known.map((value) => ({
      value,
      description:
        value === workflow.phase ? "current" : isGated.get(value) ? "$(lock) needs approval" : undefined,
    })),
    { title: "Set Phase", placeholder: "Choose a phase, or type a new one", typedAs: "New phase" },
  );
}
