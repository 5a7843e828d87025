import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { HistoryRow } from "../../model/history-rows";
import { STEP_PAGE, type Review, type TimelineStep } from "../../model/pages/review";
import type { Reply } from "../../model/pages/review-messages";
import { checkHeadline, plural } from "../../model/wording";
import { Icon } from "../controls";
import { revealHidden } from "../hidden-characters";
import { ask } from "../host";
import { CHECK_ICONS, formatTime } from "./point-text";

interface Props {
  review: Review;
  row: HistoryRow;
  /** With no id, the whole row. */
  onChoose: (step?: string) => void;
}

/** The steps beneath the chosen point, oldest first. They are read only once they are unfolded. */
export function Steps({ review, row, onChoose }: Props): JSX.Element {
  const shown = review.isOwnChange ? review.comparison.to.checkpoint?.id : undefined;
  const [open, setOpen] = useState(shown !== undefined);
  const [limit, setLimit] = useState(STEP_PAGE);
  const [reply, setReply] = useState<Reply<TimelineStep[]>>();
  useEffect(
    () => (open ? ask(review.id, { kind: "steps", limit }, setReply) : undefined),
    [open, limit, review.id],
  );
  const steps = open && reply && "result" in reply ? reply.result : [];
  return (
    <div class="steps" role="group" aria-label="Steps">
      <button class="link" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? "chevron-down" : "chevron-right"} />
        {plural(row.stepCount, "step")}
      </button>
      {open && reply && "error" in reply && (
        <span class="warning" role="alert">
          The steps could not be read. {reply.error.message}
        </span>
      )}
      {steps.length === limit && limit < row.stepCount && (
        <button class="link" onClick={() => setLimit(limit + STEP_PAGE)}>
          Show earlier steps
        </button>
      )}
      {steps.map(({ id, title, size, check, createdAt }) => {
        const name = revealHidden(title);
        const facts = [
          plural(size, "change"),
          ...(check ? [checkHeadline(check)] : []),
          formatTime(createdAt),
        ];
        return (
          <button
            key={id}
            class={`step ${size === 0 ? "muted" : ""}`}
            title={`${name}\n${facts.join(" · ")}`}
            aria-label={[name, ...facts].join(", ")}
            aria-pressed={id === shown}
            onClick={() => onChoose(id === shown ? undefined : id)}
          >
            {check && (
              <span class={check.result}>
                <Icon name={CHECK_ICONS[check.result]} />
              </span>
            )}
            <span class="clipped">{name}</span>
          </button>
        );
      })}
    </div>
  );
}
