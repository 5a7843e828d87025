import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { GRAPH_PREFIX, isGraphThread } from "../../model/graph";
import { Icon } from "../controls";
import { revealHidden } from "../hidden-characters";
import { tell } from "../host";
import { Backdrop } from "./backdrop";
import type { Chart, Spot } from "./chart";
import { Point, pointId } from "./point";
import type { Move, Selection } from "./selection";
import { useViewport } from "./use-viewport";

const COLUMN = { least: 18, most: 56 };
const LANE = { plain: 42, withBands: 58 };
/** The stylesheet leaves room at both ends for the ring around a chosen point. */
const MARGINS = 4;
const SPARE_COLUMNS = 20;

const MOVES: Record<string, Move> = {
  ArrowLeft: "back",
  ArrowRight: "forward",
  ArrowUp: "up",
  ArrowDown: "down",
  Home: "first",
  End: "last",
  PageUp: "pageBack",
  PageDown: "pageForward",
};

interface Props {
  chart: Chart;
  hasOlder: boolean;
  selection: Selection | undefined;
  onChoose: (spot: Spot, extend: boolean) => void;
  onMove: (move: Move, extend: boolean) => void;
}

/** Draws only the columns near the visible ones. */
export function Lanes({ chart, hasOlder, selection, onChoose, onMove }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const { left, width } = useViewport(scroller);
  const { spots, lanes } = chart;
  const scale = {
    column: Math.max(COLUMN.least, Math.min(COLUMN.most, Math.floor((width - MARGINS) / spots.length))),
    lane: chart.bands.length > 0 ? LANE.withBands : LANE.plain,
  };
  const first = Math.max(0, Math.floor(left / scale.column) - SPARE_COLUMNS);
  const last = Math.ceil((left + width) / scale.column) + SPARE_COLUMNS;
  const [anchor, focus] = [selection?.anchor, selection?.focus].map((id) => chart.byId.get(id ?? ""));
  const drawn = spots.filter((spot) => spot === focus || (first <= spot.column && spot.column <= last));

  // Older checkpoints arrive on the left and must move nothing. New ones are followed only from the end.
  const earlier = useRef<Spot[]>([]);
  useLayoutEffect(() => {
    const element = scroller.current;
    const before = earlier.current;
    earlier.current = spots;
    if (!element) return;
    const wasAtEnd = element.scrollLeft + element.clientWidth >= (before.length - 1) * scale.column;
    const added = chart.byId.get(before[0]?.id ?? "")?.column ?? 0;
    element.scrollLeft = wasAtEnd ? element.scrollWidth : element.scrollLeft + added * scale.column;
  }, [spots]);
  useLayoutEffect(() => {
    if (focus)
      document.getElementById(pointId(focus.id))?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [focus?.id, width]);
  useEffect(() => {
    const isNearStart = (scroller.current?.scrollLeft ?? 0) < SPARE_COLUMNS * scale.column;
    if (hasOlder && width > 0 && isNearStart) tell({ type: "loadOlder" });
  }, [hasOlder, first === 0, width > 0]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const move = MOVES[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    onMove(move, event.shiftKey);
  };

  return (
    <div class="lanes" style={{ "--column": `${scale.column}px`, "--lane": `${scale.lane}px` }}>
      {lanes.length > 1 && (
        <div class="lane-names" aria-hidden="true">
          {lanes.map(({ thread, isCurrent }) => (
            <div
              key={thread}
              class={isCurrent ? "current" : "muted"}
              title={`${revealHidden(thread)}${isCurrent ? " (the current thread)" : ""}`}
            >
              <Icon
                name={isCurrent ? "target" : isGraphThread(thread) ? "type-hierarchy-sub" : "repo-forked"}
              />
              <span class="clipped">
                {revealHidden(isGraphThread(thread) ? thread.slice(GRAPH_PREFIX.length) : thread)}
              </span>
            </div>
          ))}
        </div>
      )}
      <div
        ref={scroller}
        class="chart-scroller"
        role="listbox"
        tabIndex={0}
        aria-label="Checkpoints"
        aria-description="Left and Right step through them. With Shift, they compare two."
        aria-orientation="horizontal"
        aria-multiselectable="true"
        aria-activedescendant={focus && pointId(focus.id)}
        onKeyDown={onKeyDown}
      >
        <div
          class="chart"
          role="none"
          style={{ width: `${spots.length * scale.column}px`, height: `${lanes.length * scale.lane}px` }}
        >
          {anchor && focus && (
            <div
              class="range"
              style={{
                left: `${(Math.min(anchor.column, focus.column) + 0.5) * scale.column}px`,
                width: `${Math.abs(anchor.column - focus.column) * scale.column}px`,
              }}
            />
          )}
          <Backdrop chart={chart} scale={scale} first={first} last={last} />
          {drawn.map((spot) => (
            <Point
              key={spot.id}
              chart={chart}
              spot={spot}
              scale={scale}
              isSelected={spot === anchor || spot === focus}
              isFocus={spot === focus}
              onChoose={onChoose}
            />
          ))}
        </div>
      </div>
    </div>
  );
}
