import type { RefObject } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { TextDiff } from "../../model/diff-results";

/** When a diff is read again, the pending hunk nearest the middle stays where it was, whatever came or went above it. */
export function useSteadyScroll(scroller: RefObject<HTMLElement | null>, diff: TextDiff): void {
  // This runs before the new rows are drawn.
  const before = useMemo(() => offsetsIn(scroller.current), [diff]);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || element.scrollTop === 0) return;
    const now = offsetsIn(element);
    const [anchor] = [...before]
      .filter(([id]) => now.has(id))
      .sort(([, a], [, b]) => Math.abs(a) - Math.abs(b));
    if (anchor) element.scrollTop += (now.get(anchor[0]) ?? 0) - anchor[1];
  }, [diff]);
}

/** How far below the middle of the view each hunk's bar is. */
function offsetsIn(scroller: HTMLElement | null): Map<string | undefined, number> {
  if (!scroller) return new Map();
  const middle = scroller.getBoundingClientRect().top + scroller.clientHeight / 2;
  const bars = [...scroller.querySelectorAll<HTMLElement>("[data-hunk]")];
  return new Map(bars.map((bar) => [bar.dataset.hunk, bar.getBoundingClientRect().top - middle]));
}
