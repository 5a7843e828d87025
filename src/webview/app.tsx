import type { JSX } from "preact";
import { useEffect, useErrorBoundary, useReducer } from "preact/hooks";
import { toCheckpointError } from "../model/errors";
import { Busy, Failure } from "./controls";
import { connect, tell } from "./host";
import { INITIAL_STATE, nextState } from "./page-state";
import { describeReview } from "./review-header";
import { ReviewPage } from "./review-page";
import { selectionOf, type OnPick } from "./timeline/selection";
import { TimelineSection } from "./timeline/timeline-section";

export function App(): JSX.Element {
  const [{ status, review, timeline, picked, choices, progress }, dispatch] = useReducer(
    nextState,
    INITIAL_STATE,
  );
  const [crash, recover] = useErrorBoundary() as [unknown, () => void];

  useEffect(() => {
    connect((news) => {
      recover();
      dispatch(news);
    });
  }, []);

  const refresh = (): void => tell({ type: "refresh" });
  const pick: OnPick = (selection, sides = { from: selection.anchor, to: selection.focus }) => {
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
          review={review}
          onSelect={pick}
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
            choices={choices}
            progress={progress}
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
