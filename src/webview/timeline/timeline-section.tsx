import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isFolded } from "../../model/history-rows";
import { WORKSPACE, type Review, type Timeline } from "../../model/pages/review";
import { plural } from "../../model/wording";
import { IconButton, SectionHeader } from "../controls";
import { tell } from "../host";
import { chartOf, type Spot } from "./chart";
import { Lanes } from "./lanes";
import { moved, select, sidesOf, type Move, type OnPick, type Selection } from "./selection";
import { Steps } from "./steps";

interface Props {
  timeline: Timeline;
  selection: Selection | undefined;
  review: Review | undefined;
  onSelect: OnPick;
}

export function TimelineSection({ timeline, selection, review, onSelect }: Props): JSX.Element {
  const [open, setOpen] = useState(true);
  const chart = useMemo(() => chartOf(timeline), [timeline]);
  // Two keys can come between one drawing and the next.
  const latest = useRef(selection);
  latest.current = selection;

  const choose = (spot: Spot, extend: boolean): void => {
    const next = select(spot, extend ? latest.current : undefined);
    if (next.focus === WORKSPACE && next.anchor === undefined) return;
    latest.current = next;
    onSelect(next, sidesOf(chart, next));
  };
  const target = (move: Move): Spot | undefined => moved(chart, latest.current?.focus ?? WORKSPACE, move);
  const step = (move: Move, extend = false): void => {
    const spot = target(move);
    if (spot && spot.id !== latest.current?.focus) choose(spot, extend);
    else if (move === "back" && timeline.hasOlder) tell({ type: "loadOlder" });
  };

  useLayoutEffect(() => {
    const replay = (event: KeyboardEvent): void => {
      const { key, altKey, ctrlKey, metaKey, shiftKey } = event;
      const isTaken = event.defaultPrevented || event.target instanceof HTMLInputElement;
      if (isTaken || altKey || ctrlKey || metaKey || shiftKey) return;
      if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? "back" : "forward");
    };
    document.addEventListener("keydown", replay);
    return () => document.removeEventListener("keydown", replay);
  });

  const count = `${timeline.hasOlder ? "The last " : ""}${plural(timeline.points.length, "item")}`;
  const row = review?.rows.to;
  return (
    <section class="section timeline" aria-label="Timeline">
      <div class="timeline-header">
        <SectionHeader title="Timeline" summary={count} open={open} onToggle={setOpen} />
        <span class="hint muted">Shift+click a second point to compare</span>
        <IconButton
          icon="chevron-left"
          label="Previous (Left Arrow)"
          disabled={!target("back") && !timeline.hasOlder}
          onClick={() => step("back")}
        />
        <IconButton
          icon="chevron-right"
          label="Next (Right Arrow)"
          disabled={!target("forward")}
          onClick={() => step("forward")}
        />
      </div>
      {open && (
        <Lanes
          chart={chart}
          hasOlder={timeline.hasOlder}
          selection={selection}
          onChoose={choose}
          onMove={step}
        />
      )}
      {open && review && row && isFolded(row) && (
        <Steps
          key={row.id}
          review={review}
          row={row}
          onChoose={(id) => onSelect({ focus: row.id }, { to: id ?? row.id })}
        />
      )}
    </section>
  );
}
