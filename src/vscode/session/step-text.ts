// A step as a person types it.
import { CheckpointError } from "../../model/errors";
import type { Step } from "../../model/session-state";

export const STEP_EXAMPLE = "12 of 25: Add the login form";

/** Null for nothing. */
export function parseStep(typed: string): Step | null {
  const text = typed.trim();
  if (text === "") return null;
  const [start, index, total] = /^(?:step\s+)?(\d+)\s*(?:\/|of)\s*(\d+)(?=$|[\s:,])[\s:,]*/i.exec(text) ?? [];
  if (start === undefined)
    throw new CheckpointError(
      "INVALID_INPUT",
      `"${text}" is not a step.`,
      `Write it like "${STEP_EXAMPLE}".`,
    );
  return { index: Number(index), total: Number(total), title: text.slice(start.length) || null };
}

export function formatStep(step: Step | null): string {
  return step ? `${step.index} of ${step.total}${step.title ? `: ${step.title}` : ""}` : "";
}
