import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Review } from "../model/pages/review";
import { promptOf } from "../model/wording";
import { ContextSection } from "./context-section";
import { ConversationPane } from "./conversation-pane";
import { filterChanges } from "./file-filter";
import { FileList } from "./file-list";
import { FilePane } from "./file-pane";
import { GraphSection } from "./graph-section";
import { tell } from "./host";
import type { Choices } from "./page-state";
import { stopsOf } from "./pending/stops";
import { AllReviewed, WaitingActions, WaitingFailure } from "./pending/summary";
import { useWalk, type Walk } from "./pending/use-walk";
import { ReviewHeader } from "./review-header";
import { SkippedSection } from "./skipped-section";
import { stepShown, StepStory } from "./step-story";
import type { OnPick } from "./timeline/selection";

const NARROW = matchMedia("(width < 760px)");
/** There is room for a conversation beside the changes, and then for those in two columns as well. */
const FITS_CONVERSATION = matchMedia("(width >= 900px)");
const FITS_ALL = matchMedia("(width >= 1500px)");

interface Props {
  review: Review;
  choices: Choices;
  progress: number;
  onChoose: (choice: Choices) => void;
  onPick: OnPick;
}

export function ReviewPage({ review, choices, progress, onChoose, onPick }: Props): JSX.Element {
  const { from, to, changes, skipped } = review.comparison;
  const isNarrow = useMatch(NARROW);
  const fitsConversation = useMatch(FITS_CONVERSATION);
  const fitsAll = useMatch(FITS_ALL);
  const turn = review.isOwnTurn ? to.checkpoint?.turn : undefined;
  const hasChanges = changes.length > 0;
  const showsConversation =
    !!turn && (choices.showsConversation ?? review.showsConversation ?? (fitsConversation || !hasChanges));
  const isBeside = showsConversation && hasChanges && fitsConversation;
  const sideBySide = !isNarrow && (choices.sideBySide ?? (review.sideBySide && (fitsAll || !isBeside)));
  const step = stepShown(review);
  const { isPending, waiting } = review;
  const shown = useMemo(() => filterChanges(changes, choices.filter ?? ""), [changes, choices.filter]);
  const [selected, select] = useSelected(review, shown, choices.path);
  const onSelect = (index: number): void => {
    select(index);
    onChoose({ path: changes[index]?.path });
  };
  const stops = useMemo(() => stopsOf(changes, shown, waiting), [changes, shown, waiting]);
  const walk = useWalk({ stops, waiting, selected, onSelect });
  const files = hasChanges ? (
    <Files
      // What waits changes while it is being read, and the reader's place must stay.
      key={isPending || review.id}
      review={review}
      choices={choices}
      sideBySide={sideBySide}
      shown={shown}
      index={selected}
      walk={walk}
      onSelect={onSelect}
      onChoose={onChoose}
    />
  ) : isPending && waiting ? (
    <AllReviewed waiting={waiting} />
  ) : (
    <p class="placeholder">{describeNoChange(review)}</p>
  );
  return (
    <div class={isNarrow ? "comparison narrow" : "comparison"}>
      <ReviewHeader
        review={review}
        sideBySide={isNarrow ? undefined : sideBySide}
        ignoreWhitespace={choices.ignoreWhitespace ?? false}
        onChoose={onChoose}
        onPick={onPick}
      >
        {waiting && (
          <WaitingActions
            review={review}
            waiting={waiting}
            shown={[...new Set(stops.map(({ id }) => id))]}
            walk={walk}
          />
        )}
      </ReviewHeader>
      {waiting && <WaitingFailure waiting={waiting} />}
      {step && <StepStory review={review} step={step} omitsWords={showsConversation} onPick={onPick} />}
      {isPending ? null : to.checkpoint?.graph || (from.checkpoint?.graph && !review.isOwnChange) ? (
        <GraphSection
          review={review}
          open={choices.showsContext ?? true}
          onToggle={(showsContext) => onChoose({ showsContext })}
        />
      ) : (
        <ContextSection
          before={from.state}
          after={to.state}
          gateTitles={review.gateTitles}
          omitsPrompt={step !== null && promptOf(step) !== undefined}
          open={choices.showsContext ?? !isNarrow}
          onToggle={(showsContext) => onChoose({ showsContext })}
        />
      )}
      {skipped.length > 0 && <SkippedSection skipped={skipped} />}
      {turn ? (
        <div class={isBeside ? "turn-parts beside" : hasChanges ? "turn-parts" : "turn-parts alone"}>
          <ConversationPane
            key={turn.id}
            review={review.id}
            progress={progress}
            open={showsConversation}
            onToggle={(isShown) => {
              onChoose({ showsConversation: isShown });
              tell({ type: "showConversation", isShown });
            }}
          />
          {files}
        </div>
      ) : (
        files
      )}
      {waiting && (
        <p class="spoken" role="status">
          {walk.said}
        </p>
      )}
    </div>
  );
}

/** A turn often ends on a checkpoint without files, which must not read as a turn that changed none. */
function describeNoChange({ isOwnChange, rows, comparison: { from, to, skipped } }: Review): string {
  if (to.checkpoint?.graph?.hasFiles === false) return "This step was saved without files.";
  if (from.checkpoint?.graph?.hasFiles === false)
    return "The earlier step was saved without files, so none are compared.";
  if (skipped.length > 0) return "None of the files that could be compared differ.";
  return isOwnChange && rows.to?.turn?.fileCount
    ? "This step changed no files, but other steps of its turn did."
    : "No files differ.";
}

interface FilesProps extends Pick<Props, "review" | "choices" | "onChoose"> {
  sideBySide: boolean;
  shown: number[];
  index: number;
  onSelect: (index: number) => void;
  walk: Walk;
}

function Files({
  review,
  choices,
  sideBySide,
  shown,
  index,
  walk,
  onSelect,
  onChoose,
}: FilesProps): JSX.Element {
  const change = review.comparison.changes[index];
  return (
    <div class="workspace">
      <FileList
        review={review}
        shown={shown}
        selected={index}
        filter={choices.filter ?? ""}
        onSelect={onSelect}
        onFilter={(filter) => onChoose({ filter })}
      />
      {change ? (
        <FilePane
          key={review.isPending ? change.path : index}
          review={review}
          index={index}
          change={change}
          sideBySide={sideBySide}
          ignoreWhitespace={!review.isPending && (choices.ignoreWhitespace ?? false)}
          walk={walk}
        />
      ) : (
        <p class="file-pane placeholder" role="status">
          No changed file matches the filter.
        </p>
      )}
    </div>
  );
}

/** The place of the file that is shown. When a file stops waiting, the one below it takes its place. */
function useSelected(
  review: Review,
  shown: number[],
  path: string | undefined,
): [number, (index: number) => void] {
  const { changes } = review.comparison;
  const chosen = useRef<{ review: number; index: number; path: string | undefined } | undefined>(undefined);
  const [, redraw] = useState({});
  if (chosen.current?.review !== review.id) {
    const last = review.isPending && review.path === undefined ? chosen.current : undefined;
    const wanted = last?.path ?? path;
    const found = [
      changes.findIndex((change) => change.path === wanted),
      changes.findIndex(({ from }) => from !== undefined && from === wanted),
      last ? (shown.find((index) => index >= last.index) ?? shown.at(-1) ?? -1) : -1,
    ];
    const index = found.find((each) => each >= 0) ?? 0;
    chosen.current = { review: review.id, index, path: changes[index]?.path };
  }
  const select = (index: number): void => {
    chosen.current = { review: review.id, index, path: changes[index]?.path };
    redraw({});
  };
  return [shown.includes(chosen.current.index) ? chosen.current.index : (shown[0] ?? -1), select];
}

function useMatch(query: MediaQueryList): boolean {
  const [matches, setMatches] = useState(query.matches);
  useEffect(() => {
    const update = (): void => setMatches(query.matches);
    update();
    query.addEventListener("change", update);
    return () => query.removeEventListener("change", update);
  }, [query]);
  return matches;
}
