import { formatDuration } from "../../model/wording";
import type { Check } from "../../model/workflow";
import { styled, type Span } from "./line";

const COLOURS = { passed: "green", failed: "red", unknown: "yellow" } as const;

export function checkResult(check: Check | null): Span {
  return check ? styled(COLOURS[check.result], check.result) : "-";
}

/** "failed: npm test (in web, 2.5 s, exit 1)" */
export function describeCheck({ result, command, directory, durationMs, exitCode, note }: Check): string {
  const details = [
    directory !== "." && `in ${directory}`,
    formatDuration(durationMs),
    exitCode && `exit ${exitCode}`,
    note,
  ];
  return `${result}: ${command} (${details.filter(Boolean).join(", ")})`;
}
