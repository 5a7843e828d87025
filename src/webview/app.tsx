import type { JSX } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { toCheckpointError } from "../model/errors";
import type { ReviewStatus } from "../model/review-messages";
import { Busy, Failure } from "./controls";
import { connect, tell } from "./host";
import { ReviewPage, type Choices } from "./review-page";

export function App(): JSX.Element {
  const [status, setStatus] = useState<ReviewStatus>({ stage: "loading" });
  const [choices, setChoices] = useState<Choices>({});
  const [crash, recover] = useErrorBoundary() as [unknown, () => void];

  useEffect(() => {
    connect((next) => {
      recover();
      setStatus(next);
      const path = next.stage === "ready" ? next.review.path : undefined;
      if (path !== undefined) setChoices((earlier) => ({ ...earlier, path }));
    });
  }, []);

  const refresh = (): void => tell({ type: "refresh" });
  if (crash) return <Failure error={toCheckpointError(crash).toJSON()} onRetry={refresh} />;
  if (status.stage === "loading") return <Busy text={status.progress ?? "Comparing…"} />;
  if (status.stage === "failed") return <Failure error={status.error} onRetry={refresh} />;
  return (
    <ReviewPage
      key={status.review.id}
      review={status.review}
      choices={choices}
      onChoose={(choice) => setChoices((earlier) => ({ ...earlier, ...choice }))}
      onRefresh={refresh}
    />
  );
}
