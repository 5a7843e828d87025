import type { JSX } from "preact";
import { revertible, threadsCompared, turnShown, WORKSPACE, type Review } from "../model/pages/review";
import { plural } from "../model/wording";
import { Icon, IconButton } from "./controls";
import { tell } from "./host";
import type { Choices } from "./page-state";
import { nameOfSide, SideLabel } from "./side-label";
import type { Selection } from "./timeline/selection";

interface Props {
  review: Review;
  /** Undefined where the page is too narrow to choose. */
  sideBySide: boolean | undefined;
  ignoreWhitespace: boolean;
  onChoose: (choice: Choices) => void;
  onPick: (selection: Selection) => void;
}

export function ReviewHeader({ review, sideBySide, ignoreWhitespace, onChoose, onPick }: Props): JSX.Element {
  const { from, to } = review.comparison;
  const write = (kind: "checkpoint" | "turn"): void =>
    tell({ type: "write", review: review.id, action: { kind } });
  const threads = threadsCompared(review);
  const saved = !from.isFolder && to.checkpoint;
  return (
    <header class="page-header">
      <h1 title={`Changes in ${review.folderName}`}>
        <SideLabel side={from} folderName={review.folderName} thread={threads?.[0]} />
        <Icon name="arrow-right" label="compared with" />
        <SideLabel side={to} folderName={review.folderName} thread={threads?.[1]} />
      </h1>
      <div class="actions writes" role="group" aria-label="Take back">
        {turnShown(review) && (
          <button
            class="button"
            title="Take back this turn's changes, and keep all others"
            onClick={() => write("turn")}
          >
            Undo This Turn
          </button>
        )}
        {revertible(review) && (
          <button
            class="button secondary"
            title="Take back this checkpoint's changes, and keep later ones"
            onClick={() => write("checkpoint")}
          >
            Revert Checkpoint
          </button>
        )}
      </div>
      <div class="actions" role="group" aria-label="View">
        {saved ? (
          <IconButton
            icon="git-compare"
            label="Compare with Workspace"
            onClick={() => onPick({ anchor: saved.id, focus: WORKSPACE })}
          />
        ) : (
          <IconButton icon="refresh" label="Refresh" onClick={() => tell({ type: "refresh" })} />
        )}
        <IconButton
          icon="whitespace"
          label="Ignore Whitespace"
          pressed={ignoreWhitespace}
          onClick={() => onChoose({ ignoreWhitespace: !ignoreWhitespace })}
        />
        {sideBySide !== undefined && (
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
  );
}

/** What a screen reader says when the page moves on. */
export function describeReview({ isOwnChange, comparison: { from, to, changes } }: Review): string {
  const name = isOwnChange ? nameOfSide(to) : `${nameOfSide(from)} compared with ${nameOfSide(to)}`;
  return `${name}: ${plural(changes.length, "change")}`;
}
