import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Change } from "../model/checkpoint";
import type { LineCounts } from "../model/diff-results";
import type { Reply } from "../model/review-messages";
import { formatCount, plural } from "../model/wording";
import { Counts, FileRow, rowId } from "./file-row";
import { canOpen } from "./file-notes";
import { ask, tell } from "./host";
import { LazyRows } from "./lazy-rows";

const BATCH_SIZE = 50;
const ROW_HEIGHT = 22;

interface Props {
  review: number;
  changes: Change[];
  selected: number;
  onSelect: (index: number) => void;
}

type CountReply = Reply<LineCounts[]>;

export function FileList({ review, changes, selected, onSelect }: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  // By the index at which each batch starts.
  const [batches, setBatches] = useState<ReadonlyMap<number, CountReply>>(new Map());
  const replies = [...batches.values()];
  const counted = replies.flatMap((reply) => ("result" in reply ? reply.result : []));
  const failure = replies.find((reply) => "error" in reply)?.error;

  useLayoutEffect(() => {
    const reveal = (): void => document.getElementById(rowId(selected))?.scrollIntoView({ block: "nearest" });
    reveal();
    window.addEventListener("resize", reveal);
    return () => window.removeEventListener("resize", reveal);
  }, [selected]);
  useEffect(() => {
    if (document.hasFocus()) list.current?.focus();
  }, []);

  const open = (index: number): void => {
    const change = changes[index];
    if (change && canOpen(change)) tell({ type: "open", review, index });
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.max(1, Math.floor((list.current?.clientHeight ?? 0) / ROW_HEIGHT) - 1);
    const moves: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    const move = moves[event.key];
    if (move) onSelect(Math.max(0, Math.min(changes.length - 1, selected + move)));
    else if (event.key === "Enter") open(selected);
    else return;
    event.preventDefault();
  };

  return (
    <section class="files" aria-label="Files">
      <div class="pane-header">
        <h2 class="section-title clipped">{plural(changes.length, "change")}</h2>
        {counted.length === changes.length && (
          <Counts added={sum(counted, "added")} removed={sum(counted, "removed")} />
        )}
      </div>
      <div
        ref={list}
        class="file-list"
        role="listbox"
        tabIndex={0}
        aria-label={`Changed files, ${formatCount(changes.length)}`}
        aria-activedescendant={rowId(selected)}
        onKeyDown={onKeyDown}
      >
        <LazyRows
          count={changes.length}
          batchSize={BATCH_SIZE}
          rowHeight={ROW_HEIGHT}
          scroller={list}
          keep={selected}
        >
          {(start, end) => {
            const reply = batches.get(start);
            const onReply = (next: CountReply): void =>
              setBatches((known) => new Map(known).set(start, next));
            return (
              <>
                {changes.slice(start, end).map((change, offset) => (
                  <FileRow
                    key={offset}
                    change={change}
                    counts={reply && "result" in reply ? reply.result[offset] : undefined}
                    index={start + offset}
                    total={changes.length}
                    isSelected={start + offset === selected}
                    onSelect={onSelect}
                    onOpen={open}
                  />
                ))}
                {!reply && <CountRequest review={review} start={start} end={end} onReply={onReply} />}
              </>
            );
          }}
        </LazyRows>
      </div>
      {failure && (
        <p class="count-failure warning" role="status">
          Some line counts are missing. {failure.message}
        </p>
      )}
    </section>
  );
}

interface CountRequestProps {
  review: number;
  start: number;
  end: number;
  onReply: (reply: CountReply) => void;
}

/** Asks for as long as it is drawn, so that rows scrolled past cost the engine nothing more. */
function CountRequest({ review, start, end, onReply }: CountRequestProps): null {
  useEffect(() => ask(review, { kind: "count", start, end }, onReply), [review, start, end]);
  return null;
}

function sum(counts: LineCounts[], side: "added" | "removed"): number {
  return counts.reduce((total, file) => total + (file[side] ?? 0), 0);
}
