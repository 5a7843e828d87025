import type { Checkpoint } from "../../model/checkpoint";
import { formatAge, formatBytes, titleOf } from "../../model/wording";
import { checkResult } from "./check";
import { GAP, listing } from "./layout";
import { abridged, styled, widthOfSpan, type Line, type Span } from "./line";

/** On a narrow terminal these give way, in this order, until a label has enough room. */
const DISPENSABLE = ["SIZE", "PHASE"];
const LABEL_ROOM = 28;

export function checkpointTable(
  checkpoints: Checkpoint[],
  { withThread, room }: { withThread: boolean; room: number },
): Line[] {
  const columns = new Map(
    Object.entries<(checkpoint: Checkpoint) => Span>({
      ID: ({ shortId }) => styled("cyan", shortId),
      ...(withThread && { THREAD: ({ thread }) => thread }),
      TYPE: ({ type }) => type,
      PHASE: ({ workflow }) => workflow.phase ?? "-",
      CREATED: ({ createdAt }) => formatAge(createdAt),
      SIZE: ({ sizeBytes }) => formatBytes(sizeBytes),
      ...(checkpoints.some(({ check }) => check) && { CHECK: ({ check }) => checkResult(check) }),
      LABEL: (checkpoint) => abridged(titleWithNotes(checkpoint)),
    }),
  );
  const neededWidth = (): number =>
    [...columns].reduce((sum, [heading, cell]) => {
      const width = checkpoints.reduce(
        (most, each) => Math.max(most, widthOfSpan(cell(each))),
        heading.length,
      );
      return sum + (heading === "LABEL" ? Math.min(width, LABEL_ROOM) : width + GAP);
    }, 0);
  for (const heading of DISPENSABLE) if (neededWidth() > room) columns.delete(heading);
  return listing(
    [...columns.keys()],
    checkpoints.map((checkpoint) => [...columns.values()].map((cell) => cell(checkpoint))),
  );
}

/** "review (waiting, pinned)" */
function titleWithNotes(checkpoint: Checkpoint): string {
  const notes = [checkpoint.graph?.isWaiting && "waiting", checkpoint.pinned && "pinned"].filter(Boolean);
  return titleOf(checkpoint) + (notes.length > 0 ? ` (${notes.join(", ")})` : "");
}
