import { agentFindings, connectionWarnings } from "../../agents/connect";
import { adviceOf } from "../../model/errors";
import type { Diagnosis, Finding, Verification } from "../../model/health";
import { describeDiagnosis, describeVerification } from "../../model/wording/health";
import { inEditorWords, problemText } from "../../model/wording/remedy-buttons";
import { placeOfFolder } from "../agents/place";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { buttonsFor, type Buttons } from "../ui/remedies";
import type { Reports } from "../ui/reports";
import type { Arguments } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

export function healthCommands(folders: Folders, reports: Reports, notifier: Notifier): Commands {
  async function verify(given: Arguments, repair: boolean): Promise<Verification> {
    const folder = await chooseFolder(folders, given);
    const result = await withProgress(
      `Checkpoint: ${repair ? "repairing" : "verifying"} the history of ${folder.name}`,
      (options) => folder.call("verify", { repair }, options),
    );
    folder.damaged = new Set(result.damaged);
    await folder.refresh();
    const show = reports.publish(`History of ${folder.name}`, verificationText(folder.key, result, repair));
    const message = `${folder.name}: ${describeVerification(result)}`;
    if (result.ok) notifier.info(message, repair ? { "Show Details": show } : {});
    else if (repair) notifier.warn(`${message} The repair could do no more.`, { "Show Details": show });
    else notifier.warn(message, { ...buttonsFor([{ kind: "repair" }], folder.key), "Show Details": show });
    return result;
  }

  async function doctor(given: Arguments): Promise<Diagnosis> {
    const folder = await chooseFolder(folders, given);
    const own = await withProgress(`Checkpoint: checking ${folder.name}`, (options) =>
      folder.call("doctor", {}, options),
    );
    await folder.refresh();
    const result = withAgents(own, folder);
    const show = reports.publish(`Doctor for ${folder.name}`, diagnosisText(folder.key, result));
    const worst = ["failed", "warning"].flatMap((wanted) =>
      result.checks.filter(({ status }) => status === wanted),
    )[0];
    const message = `${folder.name}: ${describeDiagnosis(result)}`;
    const buttons = {
      ...buttonsFor(worst && adviceOf(worst), folder.key),
      ...buttonsFor(folder.protection.remedies, folder.key),
      ...remediesForAgents(folder),
      "Show Details": show,
    };
    if (worst) notifier.warn(`${message} ${worst.message}`, buttons);
    else notifier.info(message, buttons);
    return result;
  }

  return { verify: (given) => verify(given, false), repair: (given) => verify(given, true), doctor };
}

const BEFORE_REPAIR = ['Run "Checkpoint: Repair History" to heal what can be healed. It removes nothing.'];
const AFTER_REPAIR = [
  "If you have a file's lost version, put it in the folder and repair again.",
  "A damaged checkpoint's other files can be brought back with Restore File.",
  "To give a checkpoint up, delete it in the History view and repair again.",
];

function verificationText(folder: string, result: Verification, wasRepaired: boolean): string {
  return paragraphs([
    [folder, describeVerification(result)],
    result.problems.map(({ checkpoint, message }) => `  ${checkpoint ?? "store"}  ${message}`),
    result.repairs,
    result.ok ? [] : wasRepaired ? AFTER_REPAIR : BEFORE_REPAIR,
  ]);
}

function diagnosisText(folder: string, result: Diagnosis): string {
  return paragraphs([
    [folder, describeDiagnosis(result)],
    ...result.checks.map(({ name, status, message, ...wayOut }) => [
      `${name}: ${status}`,
      `  ${message}`,
      ...(adviceOf(wayOut) ? [`  ${inEditorWords(adviceOf(wayOut))}`] : []),
    ]),
  ]);
}

function paragraphs(groups: string[][]): string {
  return groups
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}

/** Adds which agents are connected, when each was heard from, and why a hook last failed. */
function withAgents({ checks }: Diagnosis, folder: TrackedFolder): Diagnosis {
  const hint = "This clears when a hook next saves.";
  const all = [
    ...checks,
    ...agentFindings(placeOfFolder(folder), folder.overview?.sessions ?? []),
    ...failedRuns(folder).map((message): Finding => ({ name: "Hooks", status: "warning", message, hint })),
  ];
  return { ok: all.every(({ status }) => status !== "failed"), checks: all };
}

/** An agent that is no longer used never saves again, which is what clears its failure. */
function remediesForAgents(folder: TrackedFolder): Buttons {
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
