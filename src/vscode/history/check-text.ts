// What the views say about the result of a test or a build.
import { checkHeadline, formatDuration } from "../../model/wording";
import type { Check } from "../../model/workflow";

export const CHECK_LOOKS: Record<Check["result"], { word: string; icon: string; color?: string }> = {
  passed: { word: "passed", icon: "pass", color: "testing.iconPassed" },
  failed: { word: "failed", icon: "error", color: "testing.iconFailed" },
  unknown: { word: "result unknown", icon: "question" },
};

export function describeCheck(check: Check): string {
  const { result, exitCode, command, directory, durationMs, note } = check;
  const why = note ?? (result === "failed" ? `exit code ${exitCode}` : null);
  return [
    `${checkHeadline(check)}${why ? `: ${why}` : ""}`,
    `Command: ${command}`,
    `Directory: ${directory === "." ? "the top of the folder" : directory}`,
    `Duration: ${formatDuration(durationMs)}`,
  ].join("\n");
}
