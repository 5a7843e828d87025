// What the editor and the command line both say about a history's health.
import type { Diagnosis, Verification } from "../health";
import { formatBytes, plural } from ".";

export function describeVerification({ ok, damaged, problems, checked, healed }: Verification): string {
  const cure = healed.length > 0 ? `Healed ${plural(healed.length, "checkpoint")}. ` : "";
  if (ok) {
    const read = `${plural(checked.checkpoints, "checkpoint")} (${formatBytes(checked.bytes)})`;
    if (problems.length > 0)
      return `${cure}Every checkpoint is whole, but the store needs a repair: verified ${read}.`;
    return `${cure}No damage${cure && " is left"}: verified ${read}.`;
  }
  if (damaged.length === 0) return `${cure}The store has ${plural(problems.length, "problem")}.`;
  return `${cure}${plural(damaged.length, "checkpoint")} ${damaged.length === 1 ? "is" : "are"} damaged.`;
}

export function describeDiagnosis({ checks }: Diagnosis): string {
  const failures = checks.filter(({ status }) => status === "failed").length;
  const warnings = checks.filter(({ status }) => status === "warning").length;
  if (failures > 0) return `${plural(failures, "check")} failed.`;
  return warnings > 0 ? `No check failed, with ${plural(warnings, "warning")}.` : "All checks passed.";
}
