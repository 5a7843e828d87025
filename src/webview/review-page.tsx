import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Review } from "../model/review-messages";
import { ContextSection } from "./context-section";
import { Icon, IconButton } from "./controls";
import { FileList } from "./file-list";
import { FilePane } from "./file-pane";
import { SideLabel } from "./side-label";
import { SkippedSection } from "./skipped-section";

/** What the reader has chosen. It outlasts a refresh, and the next comparison. */
export interface Choices {
  path?: string;
  sideBySide?: boolean;
  showsContext?: boolean;
}

interface Props {
  review: Review;
  choices: Choices;
  onChoose: (choice: Partial<Choices>) => void;
  onRefresh: () => void;
}

export function ReviewPage({ review, choices, onChoose, onRefresh }: Props): JSX.Element {
  const { from, to, changes, skipped } = review.comparison;
  const isNarrow = useIsNarrow();
  const sideBySide = !isNarrow && (choices.sideBySide ?? review.sideBySide);
  const [index, setIndex] = useState(() =>
    Math.max(
      0,
      changes.findIndex(({ path }) => path === choices.path),
    ),
  );
  const change = changes[index];
  const select = (chosen: number): void => {
    setIndex(chosen);
    onChoose({ path: changes[chosen]?.path });
  };

  return (
    <div class={isNarrow ? "page narrow" : "page"}>
      <header class="page-header">
        <h1 title={`Changes in ${review.folderName}`}>
          <SideLabel side={from} folderName={review.folderName} />
          <Icon name="arrow-right" label="compared with" />
          <SideLabel side={to} folderName={review.folderName} />
        </h1>
        <div class="actions" role="group" aria-label="View">
          {(from.isFolder || to.isFolder) && (
            <IconButton icon="refresh" label="Refresh" onClick={onRefresh} />
          )}
          {change && !isNarrow && (
            <>
              <IconButton
                icon="split-horizontal"
                label="Side by Side"
                pressed={sideBySide}
                onClick={() => onChoose({ sideBySide: true })}
              />
              <IconButton
                icon="list-flat"
                label="Inline"
                pressed={!sideBySide}
                onClick={() => onChoose({ sideBySide: false })}
              />
            </>
          )}
        </div>
      </header>
      <ContextSection
        before={from.state}
        after={to.state}
        open={choices.showsContext ?? !isNarrow}
        onToggle={(showsContext) => onChoose({ showsContext })}
      />
      {skipped.length > 0 && <SkippedSection skipped={skipped} />}
      {change ? (
        <div class="workspace">
          <FileList review={review.id} changes={changes} selected={index} onSelect={select} />
          <FilePane key={index} review={review.id} index={index} change={change} sideBySide={sideBySide} />
        </div>
      ) : (
        <p class="placeholder" role="status">
          {skipped.length > 0 ? "None of the files that could be compared differ." : "No files differ."}
        </p>
      )}
    </div>
  );
}

const narrowWindow = matchMedia("(width < 760px)");

function useIsNarrow(): boolean {
  const [isNarrow, setIsNarrow] = useState(narrowWindow.matches);
  useEffect(() => {
    const update = (): void => setIsNarrow(narrowWindow.matches);
    update();
    narrowWindow.addEventListener("change", update);
    return () => narrowWindow.removeEventListener("change", update);
  }, []);
  return isNarrow;
}
