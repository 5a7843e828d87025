import type { JSX } from "preact";
import type { Timing } from "../../model/storage";
import { formatAge, formatDuration } from "../../model/wording";

export const MAX_COLUMNS = 60;

function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
}

/** Decoration: its figures are always beside it in words. `spare` is the part of `value` that could go. */
export function Bar({
  value,
  most,
  spare = 0,
}: {
  value: number;
  most: number;
  spare?: number;
}): JSX.Element {
  return (
    <svg class="bar" aria-hidden="true">
      <rect class="spare" width={percent(value, most)} height="100%" />
      <rect class="used" width={percent(value - spare, most)} height="100%" />
    </svg>
  );
}

/** The newest is on the right. A failure is a hollow column of full height, so that colour is not its only mark. */
export function Columns({ timings, label }: { timings: readonly Timing[]; label: string }): JSX.Element {
  const slowest = Math.max(1, ...timings.map(({ ms, ok }) => (ok ? ms : 0)));
  return (
    <svg class="columns" role="img" aria-label={label}>
      {timings.map(({ at, ms, ok }, index) => {
        const height = ok ? Math.max(3, (100 * ms) / slowest) : 98;
        return (
          <rect
            key={index}
            class={ok ? "used" : "fault"}
            x={percent(MAX_COLUMNS - timings.length + index, MAX_COLUMNS)}
            width={percent(0.7, MAX_COLUMNS)}
            y={`${100 - height}%`}
            height={`${height}%`}
          >
            <title>{`${ok ? formatDuration(ms) : "Failed"}, ${formatAge(new Date(at).toISOString())}`}</title>
          </rect>
        );
      })}
    </svg>
  );
}
