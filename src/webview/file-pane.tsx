import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Change } from "../model/checkpoint";
import type { FileDiff } from "../model/diff-results";
import type { Reply } from "../model/review-messages";
import { Busy, Failure, Icon, IconButton } from "./controls";
import { DiffView } from "./diff/diff-view";
import { canOpen, fileNotes, hasLinesToShow } from "./file-notes";
import { FileName } from "./file-row";
import { revealHidden } from "./hidden-characters";
import { ask, tell } from "./host";

interface Props {
  review: number;
  index: number;
  change: Change;
  sideBySide: boolean;
}

export function FilePane({ review, index, change, sideBySide }: Props): JSX.Element {
  const [reply, setReply] = useState<Reply<FileDiff>>();
  const isWaiting = canOpen(change) && !reply;
  useEffect(
    () => (isWaiting ? ask(review, { kind: "diff", index }, setReply) : undefined),
    [review, index, isWaiting],
  );

  const diff = reply && "result" in reply ? reply.result : undefined;
  const notes = isWaiting ? [] : fileNotes(change, diff);
  return (
    <section class="file-pane" aria-label={`Changes in ${revealHidden(change.path)}`}>
      <div class="pane-header">
        <h2 class="file-title" title={revealHidden(change.path)}>
          <FileName change={change} />
        </h2>
        {canOpen(change) && (
          <IconButton
            icon="go-to-file"
            label="Open in Diff Editor"
            onClick={() => tell({ type: "open", review, index })}
          />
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
      {isWaiting && <Busy text="Reading the file…" />}
      {reply && "error" in reply && <Failure error={reply.error} onRetry={() => setReply(undefined)} />}
      {diff?.content === "text" && hasLinesToShow(diff) && (
        <DiffView diff={diff} change={change} sideBySide={sideBySide} />
      )}
    </section>
  );
}
