// Gives each row of the history, and the live folder, a column and a lane.
import { DEFAULT_THREAD } from "../../model/checkpoint";
import { WORKSPACE, type Timeline, type TimelinePoint } from "../../model/pages/review";
import { DEFAULT_PHASES } from "../../model/session-state";

export interface Spot {
  id: string;
  column: number;
  lane: number;
  /** Null for the live folder. */
  point: TimelinePoint | null;
  parent: string | null;
}

/** Columns of one lane, both ends included. */
export interface Stretch {
  lane: number;
  start: number;
  end: number;
}

export interface Link {
  kind: "fork" | "merge";
  from: Spot;
  to: Spot;
}

export interface Chart {
  /** By column. The live folder is last. */
  spots: Spot[];
  byId: ReadonlyMap<string, Spot>;
  lanes: (Stretch & { thread: string; isCurrent: boolean })[];
  /** `hue` is the same for every band of one phase. */
  bands: (Stretch & { phase: string; hue: number })[];
  links: Link[];
}

export function chartOf({ points, thread, head }: Timeline): Chart {
  const threads = [...new Set([...points.map((point) => point.thread), thread])].sort(
    (a, b) => Number(b === DEFAULT_THREAD) - Number(a === DEFAULT_THREAD),
  );
  const spots = [...points, null].map((point, column): Spot => ({
    id: point?.id ?? WORKSPACE,
    column,
    lane: threads.indexOf(point?.thread ?? thread),
    point,
    parent: point ? point.parent : head,
  }));
  const byId = new Map(spots.map((spot) => [spot.id, spot]));
  const inLanes = threads.map((_, lane) => spots.filter((spot) => spot.lane === lane));
  const lanes = threads.map((name, lane) => ({
    lane,
    thread: name,
    isCurrent: name === thread,
    start: inLanes[lane]?.[0]?.column ?? 0,
    end: inLanes[lane]?.at(-1)?.column ?? 0,
  }));
  const links = spots.flatMap((to) =>
    (["fork", "merge"] as const).flatMap((kind): Link[] => {
      const from = byId.get((kind === "fork" ? to.parent : to.point?.merged) ?? "");
      return from && from.lane !== to.lane ? [{ kind, from, to }] : [];
    }),
  );
  return { spots, byId, lanes, bands: bandsOf(inLanes), links };
}

/** A band reaches to where the next phase begins. The live folder goes on in the last. */
function bandsOf(inLanes: Spot[][]): Chart["bands"] {
  const bands: Chart["bands"] = [];
  for (const spots of inLanes) {
    let band: Chart["bands"][number] | undefined;
    for (const { lane, column, point } of spots) {
      const phase = point ? point.phase : band?.phase;
      if (band) band.end = phase === band.phase ? column : column - 1;
      if (phase === band?.phase) continue;
      band = undefined;
      if (!phase) continue;
      bands.push((band = { lane, start: column, end: column, phase, hue: hueOf(phase) }));
    }
  }
  return bands;
}

/** From the name alone, so that colours stay as they are when older checkpoints load. */
function hueOf(phase: string): number {
  const known = DEFAULT_PHASES.findIndex((name) => name === phase);
  return known >= 0 ? known : [...phase].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
}
