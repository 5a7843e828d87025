import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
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
import { waitingFileAt } from "../model/pages/waiting";
import { idsOf } from "../model/review";
import { Busy, Failure, Icon, IconButton } from "./controls";
import { DiffView, type Bar } from "./diff/diff-view";
import { DIRECTION_LOOKS } from "./diff/hunk-gutter";
import { fileNotes, hasLinesToShow } from "./file-notes";
import { FileName } from "./file-row";
import { revealHidden } from "./hidden-characters";
import { ask, tell } from "./host";
import { ImagePair } from "./image-pair";
import { HunkBar } from "./pending/hunk-bar";
import type { Walk } from "./pending/use-walk";
import { Verdicts } from "./pending/verdicts";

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
  walk: Walk;
}

interface Answer {
  reply: Reply<ShownDiff>;
  ignoreWhitespace: boolean;
  /** What waited in the file when it was asked for. */
  version: string;
}

export function FilePane({
  review: { id: review, comparison, isPending, waiting },
  index,
  change,
  sideBySide,
  ignoreWhitespace,
  walk,
}: Props): JSX.Element {
  const [answer, setAnswer] = useState<Answer>();
  const reply = answer?.reply;
  const pending = change.unsaved ? undefined : waitingFileAt(waiting, change);
  const version = useMemo(() => JSON.stringify(pending ?? null), [pending]);
  const hasContent = canOpen(change) || !!pending;
  const isReading = hasContent && answer?.ignoreWhitespace !== ignoreWhitespace;
  // The lines that are shown stay until the newer ones are there.
  const isStale = isReading || (hasContent && answer?.version !== version);
  useEffect(() => {
    if (!isStale) return;
    return ask(review, { kind: "diff", index, ignoreWhitespace }, (next) =>
      setAnswer({ reply: next, ignoreWhitespace, version }),
    );
  }, [review, index, ignoreWhitespace, version, isStale]);

  const shown = !isReading && reply && "result" in reply ? reply.result : undefined;
  const diff = shown?.diff;
  const notes = isReading ? [] : fileNotes(change, diff, ignoreWhitespace);
  const directions = directionsOf(comparison);
  // Where there is an Undo, a Revert beside it would seem to do the same.
  const fileDirections = fileDirectionsOf(comparison, change).filter(
    (each) => !pending || each === "restore",
  );
  const waitingHunks = pending ? (shown?.hunks ?? []) : [];
  const placed = waitingHunks.flatMap((hunk) => (hunk.edits ? { hunk, edits: hunk.edits } : []));
  const barProps = { path: pending?.path ?? change.path, showsPrompt: isPending, walk };
  const bars = new Map(
    placed.flatMap(({ hunk, edits: [first] }): [number, Bar][] => {
      const edit = hunk.kind === "lines" && diff?.content === "text" && diff.edits[first ?? -1];
      if (!edit || first === undefined) return [];
      const element = <HunkBar {...barProps} hunk={hunk} line={edit.afterStart + 1} />;
      return [[first, { id: hunk.id, element }]];
    }),
  );
  // A file that cannot be read can still be kept or undone as the list shows it.
  const fileHunks = shown ? waitingHunks.map(({ id }) => id) : pending && !isReading ? idsOf([pending]) : [];
  useLayoutEffect(() => {
    if (!isStale) walk.onDrawn(fileHunks);
  });
  const write = (action: ReviewAction): void => tell({ type: "write", review, action });
  const hunks =
    shown && !isPending && !change.unsaved && hasHunks(shown.diff)
      ? {
          directions,
          pending: new Set(placed.flatMap(({ edits }) => edits)),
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
        {hasContent && (
          <div class="actions" role="group" aria-label="File">
            {pending && (
              <div
                class="actions file-verdicts"
                role="group"
                aria-label="What waits in this file"
                tabIndex={-1}
              >
                <Verdicts shown="File" onPress={(verdict) => walk.settle(verdict, fileHunks, pending.path)} />
              </div>
            )}
            {fileDirections.map((direction) => (
              <IconButton
                key={direction}
                icon={DIRECTION_LOOKS[direction].icon}
                label={FILE_ACTIONS[direction]}
                onClick={() => write({ kind: "file", direction, index })}
              />
            ))}
            <IconButton
              icon={isPending ? "diff" : "go-to-file"}
              label="Open in Diff Editor"
              onClick={() => tell({ type: "open", review, index })}
            />
          </div>
        )}
      </div>
      {placed.map(({ hunk }) => hunk.kind !== "lines" && <HunkBar key={hunk.id} {...barProps} hunk={hunk} />)}
      <div class="notes" role="status">
        {notes.map((note) => (
          <p key={note}>
            <Icon name="info" />
            {revealHidden(note)}
          </p>
        ))}
      </div>
      <ImagePair review={review} index={index} change={change} />
      {isReading && <Busy text="Reading the file…" />}
      {!isReading && reply && "error" in reply && (
        <Failure error={reply.error} onRetry={() => setAnswer(undefined)} />
      )}
      {diff?.content === "text" && hasLinesToShow(diff) && (
        <DiffView
          diff={diff}
          change={change}
          sideBySide={sideBySide}
          hunks={hunks}
          bars={bars}
          currentBar={walk.current}
          placeKey={placeKey}
        />
      )}
    </section>
  );
}
