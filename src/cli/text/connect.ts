// A change to an agent's settings, as text and as JSON.
import { structuredPatch } from "diff";
import type { ConfigChange, ConnectPlan } from "../../agents/connect";
import { formatCount, plural } from "../../model/wording";
import { styled, type Line } from "./line";
import { patchLine } from "./patch";

/** An agent's hooks repeat one long command for each event, and would push the question off the screen. */
const MAX_SHOWN = 20;

export function diffOf({ path, before, after, isRecord }: ConfigChange): string[] {
  if (isRecord) return [];
  // No context: the lines around an entry may hold keys and account details.
  const { hunks } = structuredPatch(path, path, before ?? "", after ?? "", "", "", { context: 0 });
  return hunks.flatMap(({ newStart, lines }) => [
    `@@ line ${newStart}`,
    ...lines.filter((line) => !line.startsWith("\\")).map((line) => line.replace(/\r$/, "")),
  ]);
}

/** With `commandForAll`, a long diff is only counted. */
export function settingsLines({ changes }: ConnectPlan, commandForAll?: string): Line[] {
  // Checkpoint's own record is worth a line only when nothing else changes.
  const shown = changes.length > 1 ? changes.filter(({ isRecord }) => !isRecord) : changes;
  return shown.flatMap((change) => {
    const diff = diffOf(change);
    const count = (sign: string): number => diff.filter((line) => line.startsWith(sign)).length;
    const counted = `  ${plural(count("+"), "line")} added, ${formatCount(count("-"))} removed. To see them: ${commandForAll}`;
    return [
      styled("bold", `${change.summary}: ${change.path}`),
      ...(commandForAll && diff.length > MAX_SHOWN ? [counted] : diff.map(patchLine)),
    ];
  });
}

export function settingsJson({ agent, changes, notes }: ConnectPlan, applied: boolean): object {
  const listed = changes.map((change) => ({
    path: change.path,
    summary: change.summary,
    diff: diffOf(change),
  }));
  return { agent, applied, changes: listed, notes };
}
