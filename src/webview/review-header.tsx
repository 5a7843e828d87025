import type { ComponentChildren, JSX } from "preact";
import {
  revertible,
  threadsCompared,
  turnShown,
  wholeRowShown,
  WORKSPACE,
  type Review,
} from "../model/pages/review";
import { plural } from "../model/wording";
import { titleOfRow } from "../model/wording/history-rows";
import { Icon, IconButton } from "./controls";
import { tell } from "./host";
import type { Choices } from "./page-state";
import { describeWaiting, PendingTitle } from "./pending/summary";
import { nameOfSide, SideLabel } from "./side-label";
import type { OnPick } from "./timeline/selection";

interface Props {
  review: Review;
  /** Undefined where the page is too narrow to choose. */
  sideBySide: boolean | undefined;
  ignoreWhitespace: boolean;
  onChoose: (choice: Choices) => void;
  onPick: OnPick;
  /** The buttons for what waits. */
  children: ComponentChildren;
}

export function ReviewHeader({
  review,
  sideBySide,
  ignoreWhitespace,
  onChoose,
  onPick,
  children,
}: Props): JSX.Element {
  const { from, to } = review.comparison;
  const { isPending, waiting } = review;
  const write = (kind: "checkpoint" | "turn" | "rewind"): void =>
    tell({ type: "write", review: review.id, action: { kind } });
  const threads = threadsCompared(review);
  const row = wholeRowShown(review);
  // A turn that is still at work has more to show later.
  const saved = !from.isFolder && !row?.turn?.isWorking && to.checkpoint;
  return (
    <header class="page-header">
      <h1 title={`Changes in ${review.folderName}`}>
        {isPending && waiting ? (
          <PendingTitle folderName={review.folderName} waiting={waiting} />
        ) : (
          <>
            <SideLabel side={from} folderName={review.folderName} thread={threads?.[0]} />
            <Icon name="arrow-right" label="compared with" />
            <SideLabel
              side={to}
              name={row ? titleOfRow(row) : undefined}
              folderName={review.folderName}
              thread={threads?.[1]}
            />
          </>
        )}
      </h1>
      <div class="actions writes" role="group" aria-label={waiting ? "Keep or take back" : "Take back"}>
        {children}
        {turnShown(review) && (
          <button
            class={waiting?.files.length ? "button secondary" : "button"}
            title="Take back all of this turn's changes, and keep all others"
            onClick={() => write("turn")}
          >
            Undo This Turn
          </button>
        )}
        {turnShown(review) && (
          <button
            class="button secondary"
            title="Take the files and the agent's conversation back to before this turn"
            onClick={() => write("rewind")}
          >
            Rewind…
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
            onClick={() =>
              onPick({ anchor: review.rows.to?.id, focus: WORKSPACE }, { from: saved.id, to: WORKSPACE })
            }
          />
        ) : (
          <IconButton icon="refresh" label="Refresh" onClick={() => tell({ type: "refresh" })} />
        )}
        {!isPending && (
          <IconButton
            icon="whitespace"
            label="Ignore Whitespace"
            pressed={ignoreWhitespace}
            onClick={() => onChoose({ ignoreWhitespace: !ignoreWhitespace })}
          />
        )}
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
export function describeReview(review: Review): string {
  if (review.isPending && review.waiting) return describeWaiting(review.waiting);
  const { from, to, changes } = review.comparison;
  const row = wholeRowShown(review);
  const sides = review.isOwnChange ? nameOfSide(to) : `${nameOfSide(from)} compared with ${nameOfSide(to)}`;
  const name = row ? titleOfRow(row) : sides;
  return `${name}: ${plural(changes.length, "change")}`;
}
