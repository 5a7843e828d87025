import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** How far a sideways scroller is scrolled, and how much it shows. A plain mouse wheel scrolls it too. */
export function useViewport(scroller: RefObject<HTMLElement | null>): { left: number; width: number } {
  const [viewport, setViewport] = useState({ left: 0, width: 0 });
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = (): void => setViewport({ left: element.scrollLeft, width: element.clientWidth });
    const turnWheel = ({ deltaX, deltaY, shiftKey }: WheelEvent): void => {
      if (deltaX === 0 && !shiftKey && element.scrollHeight <= element.clientHeight)
        element.scrollLeft += deltaY;
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure);
    element.addEventListener("wheel", turnWheel, { passive: true });
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
      element.removeEventListener("wheel", turnWheel);
    };
  }, [scroller]);
  return viewport;
}
