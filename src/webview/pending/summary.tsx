// What the page says and offers for all that waits in it.
import type { JSX } from "preact";
import { PENDING_TITLE, type Review } from "../../model/pages/review";
import { waitingFileAt, type Waiting } from "../../model/pages/waiting";
import { idsOf } from "../../model/review";
import { plural } from "../../model/wording";
import { problemText } from "../../model/wording/remedy-buttons";
import { Icon } from "../controls";
import { tell } from "../host";
import type { Walk } from "./use-walk";
import { VerdictButton } from "./verdicts";

export function describeWaiting({ files, failure }: Waiting): string {
  if (files.length === 0) return failure ? "What waits for review is not known" : "Nothing waits for review";
  const count = idsOf(files).length;
  return `${plural(count, "change")} in ${plural(files.length, "file")} ${count === 1 ? "waits" : "wait"} for review`;
}

export function PendingTitle({ folderName, waiting }: { folderName: string; waiting: Waiting }): JSX.Element {
  const kept = waiting.kept.length > 0 && `${plural(waiting.kept.length, "file")} to commit`;
  const detail = [folderName, waiting.files.length > 0 && describeWaiting(waiting), kept]
    .filter(Boolean)
    .join(" · ");
  return (
    <span class="side whole" title={detail}>
      <span class="side-name clipped">{PENDING_TITLE}</span>
      <span class="side-detail clipped">{detail}</span>
    </span>
  );
}

interface ActionsProps {
  review: Review;
  waiting: Waiting;
  /** The hunks in the files that the filter leaves. */
  shown: string[];
  walk: Walk;
}

export function WaitingActions({ review, waiting, shown, walk }: ActionsProps): JSX.Element {
  const { isPending, comparison } = review;
  const isFiltered = shown.length < idsOf(waiting.files).length;
  // While all of a turn waits, Undo This Turn does the same.
  const isPart =
    waiting.kept.length > 0 ||
    comparison.changes.some((change) => {
      const { from, ignored, unsaved, before, after } = change;
      if (ignored || unsaved || (after ?? before)?.kind === "directory") return false;
      const file = waitingFileAt(waiting, change);
      return !file || file.path === from;
    });
  const what = isFiltered ? "Listed Files" : isPending ? "All" : isPart ? "the Rest" : "This Turn";
  return (
    <>
      {shown.length > 0 && (
        <VerdictButton
          verdict="keep"
          shown={what}
          look="button"
          title={`Accept ${plural(shown.length, "waiting change")}. No file is written`}
          onPress={(verdict) => walk.settle(verdict, shown)}
        />
      )}
      {shown.length > 0 && what !== "This Turn" && (
        <VerdictButton
          verdict="undo"
          shown={what}
          look="button secondary"
          title={`Take back ${plural(shown.length, "waiting change")}. What you kept and your own edits stay`}
          onPress={(verdict) => walk.settle(verdict, shown)}
        />
      )}
      {isPending && waiting.files.length > 0 && waiting.kept.length > 0 && (
        <CommitButton look="button secondary" />
      )}
    </>
  );
}

function CommitButton({ look }: { look: string }): JSX.Element {
  return (
    <button class={look} onClick={() => tell({ type: "commit" })}>
      Commit Kept Changes…
    </button>
  );
}

/** Items for the list of a turn's facts. */
export function TurnFacts({ waiting }: { waiting: Waiting }): JSX.Element {
  const { files, kept, hasUnseen } = waiting;
  return (
    <>
      {files.length > 0 && (
        <li class="waits">
          <Icon name="circle-filled" />
          {describeWaiting(waiting)}
        </li>
      )}
      {kept.length > 0 && (
        <li class="passed">
          <Icon name="check" />
          Kept in {plural(kept.length, "file")}, not committed yet
        </li>
      )}
      {hasUnseen && (
        <li>
          <button class="link" onClick={() => tell({ type: "refresh" })}>
            Show the turn's newer changes
          </button>
        </li>
      )}
    </>
  );
}

export function WaitingFailure({ waiting: { failure } }: { waiting: Waiting }): JSX.Element | null {
  return (
    failure && (
      <p class="section timeline-failure warning" role="alert">
        What waits for review could not be read, so this may be out of date. {problemText(failure)}
        <button class="link" onClick={() => tell({ type: "refresh" })}>
          Try Again
        </button>
      </p>
    )
  );
}

export function AllReviewed({ waiting }: { waiting: Waiting }): JSX.Element {
  const { kept, failure } = waiting;
  return (
    <section class="all-reviewed" aria-label={describeWaiting(waiting)} tabIndex={-1}>
      <Icon name={failure ? "question" : "check-all"} />
      <h2>{describeWaiting(waiting)}</h2>
      <p class="muted">
        {kept.length > 0
          ? `What you kept in ${plural(kept.length, "file")} is not committed yet.`
          : "An agent's changes appear here until you keep, undo or commit them."}
      </p>
      {kept.length > 0 && <CommitButton look="button" />}
    </section>
  );
}
