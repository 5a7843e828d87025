import { adviceOf } from "../../model/errors";
import type { Diagnosis, Verification } from "../../model/health";
import { describeDiagnosis, describeVerification } from "../../model/health-wording";
import { inEditorWords } from "../../model/remedy-buttons";

const BEFORE_REPAIR = ['Run "Checkpoint: Repair History" to heal what can be healed. It removes nothing.'];
const AFTER_REPAIR = [
  "If you have a file's lost version, put it in the folder and repair again.",
  "A damaged checkpoint's other files can be brought back with Restore File.",
  "To give a checkpoint up, delete it in the History view and repair again.",
];

export function verificationText(folder: string, result: Verification, wasRepaired: boolean): string {
  return paragraphs([
    [folder, describeVerification(result)],
    result.problems.map(({ checkpoint, message }) => `  ${checkpoint ?? "store"}  ${message}`),
    result.repairs,
    result.ok ? [] : wasRepaired ? AFTER_REPAIR : BEFORE_REPAIR,
  ]);
}

export function diagnosisText(folder: string, result: Diagnosis): string {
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
