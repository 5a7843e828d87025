import type { JSX, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  count: number;
  batchSize: number;
  /** A guess in pixels, used until a batch has been drawn. */
  rowHeight: number;
  scroller: RefObject<HTMLElement | null>;
  /** A row that stays drawn wherever it is. */
  keep?: number;
  children: (start: number, end: number) => JSX.Element | JSX.Element[];
}

/** Draws only the batches of rows near the visible part of `scroller`. Rows may differ in height. */
export function LazyRows({ count, batchSize, rowHeight, scroller, keep = -1, children }: Props): JSX.Element {
  const batches = Array.from({ length: Math.ceil(count / batchSize) }, (_, batch) => {
    const start = batch * batchSize;
    const end = Math.min(count, start + batchSize);
    return (
      <Batch
        key={start}
        scroller={scroller}
        startsNear={batch === 0}
        isKept={start <= keep && keep < end}
        guessedHeight={(end - start) * rowHeight}
        draw={() => children(start, end)}
      />
    );
  });
  return <>{batches}</>;
}

interface BatchProps {
  scroller: RefObject<HTMLElement | null>;
  startsNear: boolean;
  isKept: boolean;
  guessedHeight: number;
  draw: () => JSX.Element | JSX.Element[];
}

function Batch({ scroller, startsNear, isKept, guessedHeight, draw }: BatchProps): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const [isNear, setIsNear] = useState(startsNear);
  // How much taller than the guess it turned out, so that leaving it out moves nothing.
  const extraHeight = useRef(0);
  const guess = useRef(guessedHeight);
  guess.current = guessedHeight;

  useLayoutEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        for (const { isIntersecting, boundingClientRect } of entries) {
          if (boundingClientRect.height > 0) extraHeight.current = boundingClientRect.height - guess.current;
          setIsNear(isIntersecting);
        }
      },
      { root: scroller.current, rootMargin: "100% 0px" },
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [scroller]);

  const isDrawn = isNear || isKept;
  return (
    <div
      ref={element}
      role="none"
      style={isDrawn ? {} : { height: `${guessedHeight + extraHeight.current}px` }}
    >
      {isDrawn && draw()}
    </div>
  );
}
