import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Change } from "../../model/checkpoint";
import type { TextDiff } from "../../model/diff-results";
import { LazyRows } from "../lazy-rows";
import { FoldRow } from "./fold-row";
import type { HunkActions } from "./hunk-gutter";
import { LineRow, type Source } from "./line-row";
import { layOut, type Unfolded } from "./rows";
import { colourLines } from "./syntax";
import { useSteadyScroll } from "./use-steady-scroll";

const BATCH_SIZE = 100;
const ROW_HEIGHT = 19;
const FOLDED: ReadonlyMap<number, Unfolded> = new Map();

export interface Bar {
  id: string;
  element: JSX.Element;
}

interface Props {
  diff: TextDiff;
  change: Change;
  sideBySide: boolean;
  hunks: HunkActions | undefined;
  /** By the index of the edit that each stands above. */
  bars: ReadonlyMap<number, Bar>;
  /** The id of one that stays drawn wherever it is. */
  currentBar: string | undefined;
  /** Names the file and its two sides. Drawn again under the same name, the diff keeps its place. */
  placeKey: string;
}

let lastPlace = { key: "", top: 0 };

export function DiffView({
  diff,
  change,
  sideBySide: wantsColumns,
  hunks,
  bars,
  currentBar,
  placeKey,
}: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [folds, setFolds] = useState({ editCount: 0, unfolded: FOLDED });
  // A fold is known by its place among the edits, so it closes again when one of them comes or goes.
  const unfolded = folds.editCount === diff.edits.length ? folds.unfolded : FOLDED;
  // An added or deleted file would leave one column empty.
  const sideBySide = wantsColumns && diff.before !== null && diff.after !== null;
  const rows = useMemo(
    () => layOut(diff, sideBySide, unfolded, new Set(bars.keys())),
    [diff, sideBySide, unfolded, bars.size],
  );
  const kept = rows.findIndex((row) => row.kind === "bar" && bars.get(row.edit)?.id === currentBar);
  useSteadyScroll(scroller, diff);
  const source = useMemo<Source>(() => {
    const before = colourLines(change.from ?? change.path, diff.before?.lines ?? []);
    return { diff, colours: { before, after: colourLines(change.path, diff.after?.lines ?? []) } };
  }, [diff, change]);
  const digits = String(Math.max(diff.before?.lines.length ?? 0, diff.after?.lines.length ?? 0)).length;

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    if (lastPlace.key === placeKey) element.scrollTop = lastPlace.top;
    return () => {
      lastPlace = { key: placeKey, top: element.scrollTop };
    };
  }, [placeKey]);

  const unfold = (gap: number, end: keyof Unfolded, count: number): void => {
    const now = unfolded.get(gap) ?? { top: 0, bottom: 0 };
    setFolds({
      editCount: diff.edits.length,
      unfolded: new Map(unfolded).set(gap, { ...now, [end]: now[end] + count }),
    });
    // The pressed button may go, and focus must not fall out of the diff with it.
    requestAnimationFrame(() => {
      if (document.activeElement === document.body) scroller.current?.focus({ preventScroll: true });
    });
  };

  return (
    <div
      ref={scroller}
      class={`diff ${sideBySide ? "side-by-side" : "inline"}`}
      style={{
        "--digits": String(Math.max(2, digits)),
        "--hunk-actions": String(hunks?.directions.length ?? 0),
      }}
      role="table"
      aria-label={sideBySide ? "Changed lines, side by side" : "Changed lines, inline"}
      aria-rowcount={rows.length}
      tabIndex={0}
      onMouseDown={keepSelectionInColumn}
    >
      <LazyRows
        count={rows.length}
        batchSize={BATCH_SIZE}
        rowHeight={ROW_HEIGHT}
        scroller={scroller}
        keep={kept}
      >
        {(start, end) =>
          rows.slice(start, end).map((row, offset) => {
            const position = start + offset + 1;
            if (row.kind === "bar")
              return (
                <div key={bars.get(row.edit)?.id} role="row" aria-rowindex={position}>
                  <div role="cell">{bars.get(row.edit)?.element}</div>
                </div>
              );
            return row.kind === "fold" ? (
              <FoldRow key={`fold ${row.gap}`} fold={row} position={position} onUnfold={unfold} />
            ) : (
              <LineRow
                key={`${row.before} ${row.after} ${row.kind === "changed" && row.only}`}
                row={row}
                position={position}
                source={source}
                sideBySide={sideBySide}
                hunks={hunks}
              />
            );
          })
        }
      </LazyRows>
    </div>
  );
}

/** Otherwise copied text would mix old and new lines. */
function keepSelectionInColumn({ target, currentTarget }: MouseEvent): void {
  if (!(target instanceof Element) || !(currentTarget instanceof HTMLElement)) return;
  currentTarget.dataset.selecting = target.closest<HTMLElement>("[data-side]")?.dataset.side ?? "";
}
