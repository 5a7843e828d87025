import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Change } from "../model/checkpoint";
import {
  canOpen,
  directionsOf,
  fileDirectionsOf,
  hasHunks,
  type Direction,
  type Review,
} from "../model/pages/review";
import type { Reply, ReviewAction, ShownDiff } from "../model/pages/review-messages";
import { Busy, Failure, Icon, IconButton } from "./controls";
import { DiffView } from "./diff/diff-view";
import { DIRECTION_LOOKS } from "./diff/hunk-gutter";
import { fileNotes, hasLinesToShow } from "./file-notes";
import { FileName } from "./file-row";
import { revealHidden } from "./hidden-characters";
import { ask, tell } from "./host";
import { ImagePair } from "./image-pair";

const FILE_ACTIONS = {
  revert: "Revert These Changes to the File",
  restore: "Restore This Version of the File",
};

interface Props {
  review: Review;
  index: number;
  change: Change;
  sideBySide: boolean;
  ignoreWhitespace: boolean;
}

export function FilePane({
  review: { id: review, comparison },
  index,
  change,
  sideBySide,
  ignoreWhitespace,
}: Props): JSX.Element {
  const [answer, setAnswer] = useState<{ reply: Reply<ShownDiff>; ignoreWhitespace: boolean }>();
  const reply = answer?.reply;
  const isWaiting = canOpen(change) && answer?.ignoreWhitespace !== ignoreWhitespace;
  useEffect(() => {
    if (!isWaiting) return;
    return ask(review, { kind: "diff", index, ignoreWhitespace }, (next) =>
      setAnswer({ reply: next, ignoreWhitespace }),
    );
  }, [review, index, ignoreWhitespace, isWaiting]);

  const shown = !isWaiting && reply && "result" in reply ? reply.result : undefined;
  const diff = shown?.diff;
  const notes = isWaiting ? [] : fileNotes(change, diff, ignoreWhitespace);
  const directions = directionsOf(comparison);
  const fileDirections = fileDirectionsOf(comparison, change);
  const write = (action: ReviewAction): void => tell({ type: "write", review, action });
  const hunks =
    shown && !change.unsaved && hasHunks(shown.diff)
      ? {
          directions,
          onWrite: (direction: Direction, edit: number) =>
            write({ kind: "hunk", direction, diff: shown.id, edit }),
        }
      : undefined;
  const placeKey = [
    comparison.from.checkpoint?.id,
    comparison.to.checkpoint?.id,
    change.path,
    change.unsaved,
  ].join(" ");
  return (
    <section class="file-pane" aria-label={`Changes in ${revealHidden(change.path)}`}>
      <div class="pane-header">
        <h2 class="file-title" title={revealHidden(change.path)}>
          <FileName change={change} />
        </h2>
        {canOpen(change) && (
          <div class="actions" role="group" aria-label="File">
            {fileDirections.map((direction) => (
              <IconButton
                key={direction}
                icon={DIRECTION_LOOKS[direction].icon}
                label={FILE_ACTIONS[direction]}
                onClick={() => write({ kind: "file", direction, index })}
              />
            ))}
            <IconButton
              icon="go-to-file"
              label="Open in Diff Editor"
              onClick={() => tell({ type: "open", review, index })}
            />
          </div>
        )}
      </div>
      <div class="notes" role="status">
        {notes.map((note) => (
          <p key={note}>
            <Icon name="info" />
            {revealHidden(note)}
          </p>
        ))}
      </div>
      <ImagePair review={review} index={index} change={change} />
      {isWaiting && <Busy text="Reading the file…" />}
      {!isWaiting && reply && "error" in reply && (
        <Failure error={reply.error} onRetry={() => setAnswer(undefined)} />
      )}
      {diff?.content === "text" && hasLinesToShow(diff) && (
        <DiffView diff={diff} change={change} sideBySide={sideBySide} hunks={hunks} placeKey={placeKey} />
      )}
    </section>
  );
}
