// Which points of the timeline are chosen, and how keys move the choice.
import { wholeRowShown, WORKSPACE, type Review } from "../../model/pages/review";
import type { Chart, Spot } from "./chart";

/** Without an anchor it is one row, and means what that row changed. */
export interface Selection {
  anchor?: string;
  focus: string;
}

export type Move = "back" | "forward" | "up" | "down" | "first" | "last" | "pageBack" | "pageForward";

const PAGE = 20;

export function selectionOf(review: Review): Selection {
  const { isOwnChange, comparison, rows } = review;
  const anchor = comparison.from.isFolder ? WORKSPACE : rows.from?.id;
  return {
    anchor: isOwnChange || wholeRowShown(review) ? undefined : anchor,
    focus: rows.to?.id ?? WORKSPACE,
  };
}

/** `sides` is given where they are not the selection's own two ends. */
export type OnPick = (selection: Selection, sides?: { from?: string; to: string }) => void;

/** `extending` keeps that selection's other end. The folder alone means what is not saved yet. */
export function select(spot: Spot, extending?: Selection): Selection {
  const anchor = extending && (extending.anchor ?? extending.focus);
  if (anchor !== undefined && anchor !== spot.id) return { anchor, focus: spot.id };
  return { anchor: spot.point ? undefined : (spot.parent ?? undefined), focus: spot.id };
}

/** The older end first. One that is no longer on the chart counts as the oldest. */
export function sidesOf(chart: Chart, { anchor, focus }: Selection): { from?: string; to: string } {
  const columnOf = (id: string): number => chart.byId.get(id)?.column ?? -1;
  if (anchor !== undefined && columnOf(anchor) > columnOf(focus)) return { from: focus, to: anchor };
  return { from: anchor, to: focus };
}

/** Steps stay in one thread, and leave it only by the link of a fork or a merge. */
export function moved(chart: Chart, id: string, move: Move): Spot | undefined {
  const spot = chart.byId.get(id);
  if (!spot) return chart.spots.at(-1);
  const inLane = (lane: number): Spot[] => chart.spots.filter((each) => each.lane === lane);
  const own = inLane(spot.lane);
  const place = own.indexOf(spot);
  switch (move) {
    case "back":
      return own[place - 1] ?? chart.byId.get(spot.parent ?? "");
    case "forward":
      return own[place + 1] ?? chart.links.find(({ from }) => from === spot)?.to;
    case "first":
      return own[0];
    case "last":
      return own.at(-1);
    case "pageBack":
      return own[Math.max(0, place - PAGE)];
    case "pageForward":
      return own[Math.min(own.length - 1, place + PAGE)];
    case "up":
    case "down": {
      const distance = ({ column }: Spot): number => Math.abs(column - spot.column);
      return inLane(spot.lane + (move === "up" ? -1 : 1)).sort((a, b) => distance(a) - distance(b))[0];
    }
  }
}
