import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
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
  const files = hasChanges ? (
    <Files key={review.id} review={review} choices={choices} sideBySide={sideBySide} onChoose={onChoose} />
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
      />
      {step && <StepStory review={review} step={step} omitsWords={showsConversation} onPick={onPick} />}
      {to.checkpoint?.graph || (from.checkpoint?.graph && !review.isOwnChange) ? (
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

type FilesProps = Pick<Props, "review" | "choices" | "onChoose"> & { sideBySide: boolean };

function Files({ review, choices, sideBySide, onChoose }: FilesProps): JSX.Element {
  const { changes } = review.comparison;
  const { filter = "", ignoreWhitespace = false } = choices;
  const shown = useMemo(() => filterChanges(changes, filter), [changes, filter]);
  const [chosen, setChosen] = useState(() =>
    changes.findIndex(({ path, from = path }) => path === choices.path || from === choices.path),
  );
  const index = shown.includes(chosen) ? chosen : (shown[0] ?? -1);
  const change = changes[index];
  const select = (next: number): void => {
    setChosen(next);
    onChoose({ path: changes[next]?.path });
  };
  return (
    <div class="workspace">
      <FileList
        review={review.id}
        changes={changes}
        shown={shown}
        selected={index}
        filter={filter}
        onSelect={select}
        onFilter={(next) => onChoose({ filter: next })}
      />
      {change ? (
        <FilePane
          key={index}
          review={review}
          index={index}
          change={change}
          sideBySide={sideBySide}
          ignoreWhitespace={ignoreWhitespace}
        />
      ) : (
        <p class="file-pane placeholder" role="status">
          No changed file matches the filter.
        </p>
      )}
    </div>
  );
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
