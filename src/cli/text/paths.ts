// Lists of paths: what changed, and what was left out.
import { nameOfActor, type Actor } from "../../model/agents";
import { type Change, type Skipped } from "../../model/checkpoint";
import { LOST_HEADING, sortSkips } from "../../model/wording/outcome-summary";
import { whySkipped } from "../../model/wording";
import { section } from "./layout";
import { styled, type Line, type Span, type Style } from "./line";

const MAX_CHANGES = 100;
const KIND_STYLES: Record<Change["kind"], Style> = {
  added: "green",
  modified: "yellow",
  deleted: "red",
  renamed: "cyan",
};

export function nameOf({ path, from, before, after, unsaved }: Change): string {
  if (unsaved) return `${path} (unsaved)`;
  if (from !== undefined) return `${from} → ${path}`;
  return (after ?? before)?.kind === "directory" ? `${path || "."}/` : path;
}

export function describeChange(change: Change, word: string = change.kind): Span[] {
  return [styled(KIND_STYLES[change.kind], word), nameOf(change)];
}

/** Actors are named once any is known. `session` is one that the reader has been told already. */
export function changeLines(heading: string, changes: readonly Change[], session?: string | null): Line[] {
  const hasActors = changes.some(({ actor }) => actor && actor.kind !== "unknown");
  const describeActor = (actor: Actor): string =>
    nameOfActor(actor) +
    (actor.kind === "agent" && actor.session !== session ? `, session ${actor.session}` : "");
  const describe = (change: Change): Span[] => [
    ...describeChange(change),
    ...(change.ignored ? [styled("dim", "ignored")] : []),
    ...(hasActors && change.actor ? [styled("dim", describeActor(change.actor))] : []),
  ];
  return section(heading, changes, describe, MAX_CHANGES);
}

/** Every failure is listed, and the first few of the paths that a rule left out. */
export function skippedLines(skipped: readonly Skipped[]): Line[] {
  const { failed, others, lost, byRule } = sortSkips(skipped);
  return [
    ...failureLines(failed),
    ...section(styled("yellow", LOST_HEADING), lost, describeSkipped),
    ...section("Others' changes, left as they are:", others, ({ path, detail = "" }) => [
      path,
      styled("dim", detail),
    ]),
    ...section("Skipped:", byRule, describeSkipped),
  ];
}

export function failureLines(failed: readonly Skipped[]): Line[] {
  return section(styled("red", "Left out because of a problem:"), failed, describeSkipped, Infinity);
}

export function describeSkipped(skipped: Skipped): Span[] {
  const { path, detail } = skipped;
  return [
    path,
    styled("dim", detail === undefined ? whySkipped(skipped) : `${whySkipped(skipped)} (${detail})`),
  ];
}
