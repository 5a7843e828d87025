import { warning } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import { WORKFLOW_FILE, type Gate, type WorkflowDefinition } from "../../model/workflow";

const MAX_PROBLEMS_SHOWN = 10;

export function definitionWarnings({ problems }: WorkflowDefinition): Warning[] {
  return problems.slice(0, MAX_PROBLEMS_SHOWN).map(({ line, column, message }) => ({
    code: "WORKFLOW_FILE",
    message: `${WORKFLOW_FILE}:${line}:${column}: ${message}`,
  }));
}

export function gateWarning({ text }: Gate): Warning {
  return warning(
    "GATE_PENDING",
    `Waiting for approval: “${text}”.`,
    advise`Answer with ${{ kind: "approve" }} or ${{ kind: "reject" }}.`,
  );
}
