import type { JSX } from "preact";
import { Icon } from "../controls";
import { revealHidden } from "../hidden-characters";
import type { Scale } from "./backdrop";
import type { Chart, Spot } from "./chart";
import { CHECK_ICONS, factsOf } from "./point-text";

const TALLEST_BAR = 18;

export function pointId(id: string): string {
  return `point-${id}`;
}

interface Props {
  chart: Chart;
  spot: Spot;
  scale: Scale;
  isSelected: boolean;
  isFocus: boolean;
  onChoose: (spot: Spot, extend: boolean) => void;
}

export function Point({ chart, spot, scale, isSelected, isFocus, onChoose }: Props): JSX.Element {
  const { id, column, lane, point } = spot;
  const [name, ...facts] = factsOf(chart, spot).map(revealHidden);
  const mark = markOf(point);
  return (
    <div
      id={pointId(id)}
      class={isFocus ? "point focus" : "point"}
      style={{ left: `${column * scale.column}px`, top: `${lane * scale.lane}px` }}
      role="option"
      title={`${name}\n${facts.join(" · ")}`}
      aria-label={[name, ...facts].join(", ")}
      aria-selected={isSelected}
      aria-posinset={column + 1}
      aria-setsize={chart.spots.length}
      onClick={({ shiftKey, ctrlKey, metaKey }) => onChoose(spot, shiftKey || ctrlKey || metaKey)}
    >
      {point && point.size > 0 && <span class="bar" style={{ height: `${barHeight(point.size)}px` }} />}
      <span class={`marker ${mark?.look ?? ""}`}>
        {mark ? <Icon name={mark.icon} /> : <span class={`dot ${point?.type}`} />}
      </span>
    </div>
  );
}

/** Nothing for a plain dot. */
function markOf(point: Spot["point"]): { icon: string; look?: string } | undefined {
  if (!point) return { icon: "folder-opened" };
  if (point.isWaiting) return { icon: "debug-pause", look: "waiting" };
  if (point.isUndone) return { icon: "discard", look: "muted" };
  if (point.type === "switch" && !point.check) return { icon: "arrow-swap", look: "muted" };
  return point.check ? { icon: CHECK_ICONS[point.check.result], look: point.check.result } : undefined;
}

/** Each doubling adds the same height, so that one file and a hundred can both be read. */
function barHeight(size: number): number {
  return Math.min(TALLEST_BAR, Math.round(3 + 2.5 * Math.log2(size)));
}
