// Turns the ids that the user picked on the page's timeline into two sides. An id that the page was never given is refused.
import type { HistoryRow } from "../../model/history-rows";
import type { Side } from "../../model/operations";
import { WORKSPACE, type Review } from "../../model/pages/review";
import { outOfDate } from "./shown-review";
import { sidesOfCheckpoint, sidesOfRow, type Sides } from "./sides";
import type { TimelineFeed } from "./timeline-feed";

/** Without `from`, what the point or the step `to` itself changed. A point is compared by its last step. */
export function sidesPicked(
  timeline: TimelineFeed,
  shown: Review | undefined,
  { from, to }: { from?: string; to: string },
): Sides {
  const givenStep = (id: string): string => {
    const compared = [shown?.comparison.from, shown?.comparison.to];
    if (timeline.hasStep(id) || compared.some((side) => side?.checkpoint?.id === id)) return id;
    throw outOfDate();
  };
  if (from === undefined) {
    const row = rowAt(timeline, shown, to);
    return row ? sidesOfRow(row) : sidesOfCheckpoint(givenStep(to));
  }
  const [older, newer] = [from, to].map((id) => rowAt(timeline, shown, id)?.last);
  const sideAt = (id: string): Side =>
    id === WORKSPACE
      ? { kind: "folder" }
      : { kind: "checkpoint", ref: rowAt(timeline, shown, id)?.last.id ?? givenStep(id) };
  // Points stand in the order in which they began, and of two that overlap the later may end first.
  const isSwapped = older && newer && older.thread === newer.thread && older.createdAt > newer.createdAt;
  return isSwapped ? { from: sideAt(to), to: sideAt(from) } : { from: sideAt(from), to: sideAt(to) };
}

/** A row that is being compared may be older than those that the timeline has loaded. */
export function rowAt(timeline: TimelineFeed, shown: Review | undefined, id: string): HistoryRow | undefined {
  return timeline.rowAt(id) ?? [shown?.rows.from, shown?.rows.to].find((row) => row?.id === id) ?? undefined;
}
