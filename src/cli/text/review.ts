// What waits for review, as text.
import { titleOfAgent } from "../../model/agents";
import type { PendingFile, PendingHunk, Review } from "../../model/review";
import { clip, formatCount, plural } from "../../model/wording";
import type { Spell } from "../../model/wording/remedy-commands";
import { fields } from "./layout";
import { abridged, styled, type Line } from "./line";
import { patchLine } from "./patch";

export function countWaiting({ files }: Review): string {
  const count = files.reduce((sum, { hunks }) => sum + hunks.length, 0);
  if (count === 0) return "Nothing waits for review.";
  return `${plural(count, "change")} in ${plural(files.length, "file")} ${count === 1 ? "waits" : "wait"} for review.`;
}

export function reviewLines(
  review: Review,
  { withHunks, spell }: { withHunks: boolean; spell: Spell },
): Line[] {
  const { files, kept } = review;
  const prompts = new Map(
    review.turns.map(({ id, agent, prompt }) => [id, `${titleOfAgent(agent)}: ${clip(prompt ?? id, 200)}`]),
  );
  const hunkLines = ({ id, turns, patch }: PendingHunk): Line[] => [
    [
      styled("yellow", `hunk ${id}`),
      "  ",
      abridged(turns.map((turn) => prompts.get(turn) ?? turn).join("; ")),
    ],
    ...patch.split("\n").slice(0, -1).map(patchLine),
  ];
  const choice = "[--hunk ID] [-- PATH...]";
  return [
    ...files.flatMap((file) => [heading(file), ...(withHunks ? [...file.hunks.flatMap(hunkLines), ""] : [])]),
    countWaiting(review),
    ...fields({
      ...(files.length > 0 && {
        Keep: `${spell("review", "keep")} ${choice}`,
        Undo: `${spell("review", "undo")} ${choice}`,
      }),
      ...(kept.length > 0 && { Commit: `${spell("commit")} (kept in ${plural(kept.length, "file")})` }),
    }),
  ];
}

function heading({ path, kind, from, added, removed }: PendingFile): Line {
  const counts =
    added === null || removed === null ? "binary" : `+${formatCount(added)} -${formatCount(removed)}`;
  return [styled("bold", from === undefined ? path : `${from} -> ${path}`), `  ${kind}, ${counts}`];
}
