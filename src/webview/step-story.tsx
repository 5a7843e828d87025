import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { titleOfAgent } from "../model/agents";
import type { Checkpoint } from "../model/checkpoint";
import { turnShown, type Review } from "../model/pages/review";
import { checkHeadline, clip, formatDuration, promptOf } from "../model/wording";
import { doubtsOfTurn } from "../model/wording/history-rows";
import { Icon, SHORT_TEXT, ShowAll } from "./controls";
import { TurnFacts } from "./pending/summary";
import { CHECK_ICONS } from "./timeline/point-text";
import type { OnPick } from "./timeline/selection";

/** The checkpoint that the page is about, when it shows one step or one turn. */
export function stepShown(review: Review): Checkpoint | null {
  return review.isOwnChange ? review.comparison.to.checkpoint : turnShown(review);
}

interface Props {
  review: Review;
  step: Checkpoint;
  /** The page shows the prompt and the closing message elsewhere. */
  omitsWords: boolean;
  onPick: OnPick;
}

/** What was asked, what was answered, how long it took and how the checks ended. */
export function StepStory({ review, step, omitsWords, onPick }: Props): JSX.Element {
  const { turn, agent, checks, createdAt } = step;
  const previous = review.comparison.from.checkpoint;
  const { isOwnTurn, rows } = review;
  const whole = rows.to?.turn;
  const prompt = whole?.prompt ?? promptOf(step);
  const since = (time: string): string =>
    formatDuration(Math.max(0, Date.parse(createdAt) - Date.parse(time)));
  const duration =
    whole && turn?.role !== "start"
      ? turn?.role === "end"
        ? `The turn took ${since(whole.startedAt)}`
        : `${since(whole.startedAt)} into the turn`
      : previous && `${since(previous.createdAt)} after the previous checkpoint`;
  // A turn mostly ends on a checkpoint of its own, with the same files as the one that was checked.
  const lastCheck = checks.length === 0 && step.id === whole?.after ? whole.check : undefined;
  return (
    <section class="section story" aria-label={isOwnTurn ? "This turn" : "This step"}>
      {prompt && !omitsWords && <Speech icon="account" speaker="Prompt" text={prompt} />}
      {prompt && !omitsWords && turn?.role === "end" && agent.message && (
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
        {review.waiting && <TurnFacts waiting={review.waiting} />}
        {whole?.undone && (
          <li>
            <Icon name="discard" />
            The turn was undone
          </li>
        )}
        {isOwnTurn &&
          whole &&
          doubtsOfTurn(whole).map(({ word, detail }) => (
            <li key={word} class="warning">
              <Icon name="question" />
              {detail}
            </li>
          ))}
        {whole && !isOwnTurn && (
          <li>
            <button class="link" onClick={() => onPick({ focus: whole.id })}>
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
