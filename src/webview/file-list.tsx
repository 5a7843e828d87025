import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Change } from "../model/checkpoint";
import type { LineCounts } from "../model/diff-results";
import type { ErrorJson } from "../model/errors";
import { canOpen, type Review } from "../model/pages/review";
import type { Reply } from "../model/pages/review-messages";
import { waitingFileAt } from "../model/pages/waiting";
import { idsOf } from "../model/review";
import { formatCount, plural } from "../model/wording";
import { Counts, FileRow, rowId, type FileState } from "./file-row";
import { ask, tell } from "./host";
import { LazyRows } from "./lazy-rows";

const BATCH_SIZE = 50;
const ROW_HEIGHT = 22;

interface Props {
  review: Review;
  /** The places in its changes that the filter leaves. */
  shown: number[];
  selected: number;
  filter: string;
  onSelect: (index: number) => void;
  onFilter: (filter: string) => void;
}

type CountReply = Reply<LineCounts[]>;

export function FileList({
  review: {
    id: review,
    comparison: { changes },
    isPending,
    waiting,
  },
  shown,
  selected,
  filter,
  onSelect,
  onFilter,
}: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const [answered, setCounts] = useState<ReadonlyMap<number, LineCounts | undefined>>(new Map());
  const counts = useMemo(
    () => (isPending ? new Map<number, LineCounts>(waiting?.files.entries()) : answered),
    [isPending, waiting, answered],
  );
  const kept = useMemo(() => new Set(waiting?.kept), [waiting]);
  const stateOf = (change: Change): FileState | undefined => {
    const { path, from = path, unsaved } = change;
    if (isPending || unsaved) return undefined;
    return waitingFileAt(waiting, change) ? "waits" : kept.has(path) || kept.has(from) ? "kept" : undefined;
  };
  const [failure, setFailure] = useState<ErrorJson>();
  const counted = shown.flatMap((index) => counts.get(index) ?? []);
  const place = shown.indexOf(selected);
  const takeCounts = (indexes: number[], reply: CountReply): void => {
    const found = "result" in reply ? reply.result : [];
    if ("error" in reply) setFailure(reply.error);
    setCounts((known) => new Map([...known, ...indexes.map((index, at) => [index, found[at]] as const)]));
  };

  useLayoutEffect(() => {
    const reveal = (): void =>
      list.current?.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
    reveal();
    window.addEventListener("resize", reveal);
    return () => window.removeEventListener("resize", reveal);
  }, [changes[selected]?.path, changes[selected]?.unsaved, filter]);
  useEffect(() => {
    if (document.hasFocus() && document.activeElement === document.body) list.current?.focus();
  }, []);

  const open = (index: number): void => {
    const change = changes[index];
    const file = isPending ? waiting?.files[index] : undefined;
    if (file) tell({ type: "openPending", path: file.path, hunks: idsOf([file]) });
    else if (change && canOpen(change)) tell({ type: "open", review, index });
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
    if (move) onSelect(shown[Math.max(0, Math.min(shown.length - 1, place + move))] ?? selected);
    else if (event.key === "Enter") open(selected);
    else return;
    event.preventDefault();
  };

  return (
    <section class="files" aria-label="Files">
      <div class="pane-header">
        <h2 class="section-title clipped">
          {shown.length < changes.length && `${formatCount(shown.length)} of `}
          {plural(changes.length, isPending ? "file" : "change")}
        </h2>
        {counted.length === shown.length && (
          <Counts added={sum(counted, "added")} removed={sum(counted, "removed")} />
        )}
      </div>
      {(changes.length > 1 || filter !== "") && (
        <input
          class="filter"
          type="text"
          placeholder="Filter files (e.g. text, !exclude)"
          aria-label="Filter files"
          spellcheck={false}
          value={filter}
          onInput={({ currentTarget }) => onFilter(currentTarget.value)}
          onKeyDown={({ key }) => {
            if (key === "Escape") onFilter("");
            if (key === "ArrowDown" || key === "Enter") list.current?.focus();
          }}
        />
      )}
      <div
        ref={list}
        class="file-list"
        role="listbox"
        tabIndex={0}
        aria-label={`Changed files, ${formatCount(shown.length)}`}
        aria-activedescendant={place < 0 ? undefined : rowId(selected)}
        onKeyDown={onKeyDown}
      >
        <LazyRows
          count={shown.length}
          batchSize={BATCH_SIZE}
          rowHeight={ROW_HEIGHT}
          scroller={list}
          keep={place}
        >
          {(start, end) => {
            const indexes = shown.slice(start, end);
            const uncounted = indexes.filter((index) => !counts.has(index));
            return (
              <>
                {indexes.map((index, offset) => {
                  const change = changes[index];
                  return (
                    change && (
                      <FileRow
                        key={index}
                        change={change}
                        counts={counts.get(index)}
                        state={stateOf(change)}
                        index={index}
                        position={start + offset + 1}
                        total={shown.length}
                        isSelected={index === selected}
                        onSelect={onSelect}
                        onOpen={open}
                      />
                    )
                  );
                })}
                {uncounted.length > 0 && (
                  <CountRequest review={review} indexes={uncounted} onReply={takeCounts} />
                )}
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
  indexes: number[];
  onReply: (indexes: number[], reply: CountReply) => void;
}

/** Asks for as long as it is drawn, so that rows scrolled past cost the engine nothing more. */
function CountRequest({ review, indexes, onReply }: CountRequestProps): null {
  useEffect(
    () => ask(review, { kind: "count", indexes }, (reply) => onReply(indexes, reply)),
    [review, indexes.join()],
  );
  return null;
}

function sum(counts: LineCounts[], side: "added" | "removed"): number {
  return counts.reduce((total, file) => total + (file[side] ?? 0), 0);
}
