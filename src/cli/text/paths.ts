// Lists of paths: what changed, and what was left out.
import { nameOfActor, type Actor } from "../../model/agents";
import { isFailure, type Change, type Skipped } from "../../model/checkpoint";
import { SKIP_WORDS } from "../../model/wording";
import { section } from "./layout";
import { styled, type Line, type Span, type Style } from "./line";

const MAX_CHANGES = 100;
const KIND_STYLES: Record<Change["kind"], Style> = {
  added: "green",
  modified: "yellow",
  deleted: "red",
  renamed: "cyan",
};

export function nameOf({ path, from, before, after }: Change): string {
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
    ...(hasActors && change.actor ? [styled("dim", describeActor(change.actor))] : []),
  ];
  return section(heading, changes, describe, MAX_CHANGES);
}

/** Every failure is listed, and the first few of the paths that a rule left out. */
export function skippedLines(skipped: readonly Skipped[]): Line[] {
  const others = skipped.filter(({ reason }) => reason === "other-actor");
  const byRule = skipped.filter((entry) => !isFailure(entry) && entry.reason !== "other-actor");
  return [
    ...failureLines(skipped),
    ...section("Left as they are:", others, ({ path, detail = "" }) => [path, styled("dim", detail)]),
    ...section("Skipped:", notableFirst(byRule), describeSkipped),
  ];
}

export function failureLines(skipped: readonly Skipped[]): Line[] {
  const heading = styled("red", "Left out because of a problem:");
  return section(heading, skipped.filter(isFailure), describeSkipped, Infinity);
}

export function notableFirst(skipped: readonly Skipped[]): Skipped[] {
  return [...skipped.filter(isNotable), ...skipped.filter((entry) => !isNotable(entry))];
}

/** False for what people expect to be left out, which would only be noise after each save. */
export function isNotable({ reason, detail }: Skipped): boolean {
  return detail !== undefined || !["ignored", "dependency", "worktree"].includes(reason);
}

export function describeSkipped({ path, reason, detail }: Skipped): Span[] {
  return [
    path,
    styled("dim", detail === undefined ? SKIP_WORDS[reason] : `${SKIP_WORDS[reason]} (${detail})`),
  ];
}
