import type { JSX } from "preact";
import { useEffect, useErrorBoundary, useReducer } from "preact/hooks";
import { toCheckpointError } from "../model/errors";
import { Busy, Failure } from "./controls";
import { connect, tell } from "./host";
import { INITIAL_STATE, nextState } from "./page-state";
import { describeReview } from "./review-header";
import { ReviewPage } from "./review-page";
import { selectionOf, type Selection } from "./timeline/selection";
import { TimelineSection } from "./timeline/timeline-section";

export function App(): JSX.Element {
  const [{ status, review, timeline, picked, choices }, dispatch] = useReducer(nextState, INITIAL_STATE);
  const [crash, recover] = useErrorBoundary() as [unknown, () => void];

  useEffect(() => {
    connect((news) => {
      recover();
      dispatch(news);
    });
  }, []);

  const refresh = (): void => tell({ type: "refresh" });
  const pick = (selection: Selection, sides = { from: selection.anchor, to: selection.focus }): void => {
    dispatch({ type: "picked", selection });
    tell({ type: "compare", ...sides });
  };
  if (crash) return <Failure error={toCheckpointError(crash).toJSON()} onRetry={refresh} />;
  const history = timeline && "result" in timeline ? timeline.result : undefined;
  return (
    <div class="page">
      {history && (
        <TimelineSection
          timeline={history}
          selection={picked ?? (review && selectionOf(review))}
          onSelect={(selection, { from, to }) => pick(selection, { from, to })}
        />
      )}
      {timeline && "error" in timeline && (
        <p class="section timeline-failure warning" role="alert">
          The timeline could not be read. {timeline.error.message}
          <button class="link" onClick={() => tell({ type: "reloadTimeline" })}>
            Try Again
          </button>
        </p>
      )}
      <div class="review" aria-busy={status.stage === "loading"}>
        {status.stage === "failed" && <Failure error={status.error} onRetry={refresh} />}
        {review && (
          <ReviewPage
            review={review}
            points={history?.points ?? []}
            choices={choices}
            onChoose={(choice) => dispatch({ type: "chose", choice })}
            onPick={pick}
          />
        )}
        {status.stage === "loading" && <Busy text={status.progress ?? "Comparing…"} />}
      </div>
      <p class="spoken" role="status">
        {review && describeReview(review)}
      </p>
    </div>
  );
}
