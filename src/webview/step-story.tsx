import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { titleOfAgent } from "../model/agents";
import type { Checkpoint } from "../model/checkpoint";
import { turnShown, type Review, type TimelinePoint } from "../model/pages/review";
import { checkHeadline, clip, formatDuration, promptOf } from "../model/wording";
import { Icon, SHORT_TEXT, ShowAll } from "./controls";
import { CHECK_ICONS } from "./timeline/point-text";
import type { Selection } from "./timeline/selection";

/** The checkpoint that the page is about, when it shows one step or one turn. */
export function stepShown(review: Review): Checkpoint | null {
  return review.isOwnChange ? review.comparison.to.checkpoint : turnShown(review);
}

interface Props {
  review: Review;
  step: Checkpoint;
  points: TimelinePoint[];
  onPick: (selection: Selection) => void;
}

/** What was asked, what was answered, how long it took and how the checks ended. */
export function StepStory({ review, step, points, onPick }: Props): JSX.Element {
  const { turn, agent, checks, createdAt } = step;
  const previous = review.comparison.from.checkpoint;
  const prompt = promptOf(step);
  const own = turn ? points.filter((point) => point.turn?.id === turn.id) : [];
  const [start, end] = [own.find((point) => point.turn?.role === "start"), own.at(-1)];
  const since = (time: string): string =>
    formatDuration(Math.max(0, Date.parse(createdAt) - Date.parse(time)));
  const duration =
    start && start.id !== step.id
      ? turn?.role === "end"
        ? `The turn took ${since(start.createdAt)}`
        : `${since(start.createdAt)} into the turn`
      : previous && `${since(previous.createdAt)} after the previous checkpoint`;
  const isWholeTurn = previous?.id === start?.id && step.id === end?.id;
  // A turn mostly ends on a checkpoint of its own, with the same files as the one that was checked.
  const span = start && end ? points.slice(points.indexOf(start) + 1, points.indexOf(end) + 1) : [];
  const lastEvent = span.findLast(
    ({ thread, check, size }) => thread === step.thread && (check !== null || size > 0),
  );
  const lastCheck = checks.length === 0 && step.id === end?.id ? lastEvent?.check : undefined;
  return (
    <section class="section story" aria-label="This step">
      {prompt && <Speech icon="account" speaker="Prompt" text={prompt} />}
      {prompt && turn?.role === "end" && agent.message && (
        <Speech icon="sparkle" speaker="Closing message" text={agent.message} />
      )}
      <ul class="facts muted">
        {turn && (
          <li>
            <Icon name="robot" />
            {[titleOfAgent(turn.agent), prompt && agent.model].filter(Boolean).join(", ")}
          </li>
        )}
        {step.graph?.isWaiting && (
          <li class="waiting">
            <Icon name="debug-pause" />
            Waiting: the graph was interrupted after this step
          </li>
        )}
        <li>
          <Icon name="watch" />
          {duration ?? "The first checkpoint"}
        </li>
        {checks.map((check, index) => (
          <li key={index} class={check.result}>
            <Icon name={CHECK_ICONS[check.result]} />
            <span class="clipped" title={check.command}>
              {checkHeadline(check)} in {formatDuration(check.durationMs)}: <code>{check.command}</code>
            </span>
          </li>
        ))}
        {lastCheck && (
          <li class={lastCheck.result}>
            <Icon name={CHECK_ICONS[lastCheck.result]} />
            {checkHeadline(lastCheck)}
          </li>
        )}
        {start && end && start !== end && !isWholeTurn && (
          <li>
            <button class="link" onClick={() => onPick({ anchor: start.id, focus: end.id })}>
              Show the whole turn
            </button>
          </li>
        )}
      </ul>
    </section>
  );
}

function Speech({ icon, speaker, text }: { icon: string; speaker: string; text: string }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const short = clip(text, SHORT_TEXT);
  return (
    <p class="speech">
      <span title={speaker}>
        <Icon name={icon} label={speaker} />
      </span>
      <span>
        {showsAll ? text : short}
        {short !== text.trim() && <ShowAll isOn={showsAll} onToggle={setShowsAll} />}
      </span>
    </p>
  );
}
