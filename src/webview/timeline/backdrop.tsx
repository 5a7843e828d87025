import type { JSX } from "preact";
import { revealHidden } from "../hidden-characters";
import type { Chart, Link, Stretch } from "./chart";

/** In pixels. */
export interface Scale {
  column: number;
  lane: number;
}

/** From a lane's foot to its line. The stylesheet centres each dot on it. */
const LINE_RISE = 12;
const HUES = 5;

interface Props {
  chart: Chart;
  scale: Scale;
  /** The columns worth drawing. */
  first: number;
  last: number;
}

/** What lies behind the points: phases, each thread's line, forks and merges. */
export function Backdrop({ chart, scale, first, last }: Props): JSX.Element {
  const isNear = ({ start, end }: Omit<Stretch, "lane">): boolean => start <= last && end >= first;
  const x = (column: number): number => (column + 0.5) * scale.column;
  const y = (lane: number): number => (lane + 1) * scale.lane - LINE_RISE;
  const along = ({ lane, start, end }: Stretch): string =>
    `M${x(Math.max(start, first))} ${y(lane)}H${x(Math.min(end, last))}`;
  // A fork leaves its thread at once, and a merge keeps to its own until the last moment.
  const across = ({ kind, from, to }: Link): string => {
    const bend = x(kind === "fork" ? from.column : to.column - 1);
    const middle = bend + scale.column / 2;
    const [top, foot] = [y(from.lane), y(to.lane)];
    return `M${x(from.column)} ${top}H${bend}C${middle} ${top} ${middle} ${foot} ${bend + scale.column} ${foot}H${x(to.column)}`;
  };
  return (
    <div aria-hidden="true">
      {chart.bands.filter(isNear).map(({ lane, start, end, phase, hue }) => (
        <div
          key={start}
          class={`band hue-${hue % HUES}`}
          style={{
            left: `${start * scale.column}px`,
            width: `${(end - start + 1) * scale.column}px`,
            top: `${lane * scale.lane}px`,
          }}
        >
          <span class="clipped">{revealHidden(phase)}</span>
        </div>
      ))}
      <svg class="tracks">
        <path class="track" d={chart.lanes.filter(isNear).map(along).join("")} />
        {chart.links
          .filter(({ from, to }) => isNear({ start: from.column, end: to.column }))
          .map((link) => (
            <path key={`${link.kind} ${link.to.id}`} class={`track ${link.kind}`} d={across(link)} />
          ))}
      </svg>
    </div>
  );
}
