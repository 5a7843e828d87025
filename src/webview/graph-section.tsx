import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { channelChanges, partsOf, type Channel } from "../model/wording/channel-changes";
import type { Review } from "../model/pages/review";
import type { Json } from "../model/session-state";
import { formatCount, plural } from "../model/wording";
import { Section } from "./controls";
import { Value } from "./value";

const PAGE = 20;

interface Props {
  review: Review;
  open: boolean;
  onToggle: (open: boolean) => void;
}

/** For a comparison with a graph's step on at least one side. */
export function GraphSection({ review, open, onToggle }: Props): JSX.Element {
  const { from, to } = review.comparison;
  const isCompared = review.isOwnChange || [from, to].every(({ checkpoint }) => checkpoint?.graph);
  const channels = useMemo(() => {
    // The session's channels are not the graph's, so against anything else there are only values.
    const own = (to.checkpoint?.graph ? to : from).state.channels;
    return channelChanges(isCompared ? from.state.channels : own, own);
  }, [review]);
  const changed = channels.filter(({ changes }) => changes.length > 0).map(({ name }) => name);
  const summary =
    changed.length > 0
      ? `Changed: ${changed.join(", ")}`
      : `${plural(channels.length, "channel")}${isCompared ? ", none changed" : ""}`;
  return (
    <Section title="Graph state" summary={summary} open={open} onToggle={onToggle}>
      <dl class="context channels">
        {channels.map((channel) => (
          <ChannelRow key={`${review.id} ${channel.name}`} {...channel} />
        ))}
      </dl>
    </Section>
  );
}

function ChannelRow({ name, isDelta, value, changes }: Channel): JSX.Element {
  const isList = Array.isArray(value) && value.length > 0;
  const isSingle = !isList && (typeof value !== "object" || value === null || Array.isArray(value));
  return (
    <div>
      <dt class="clipped" title={name}>
        {name}
      </dt>
      <Paged items={changes} draw={(change) => <Value {...change} />} />
      {isDelta && (
        <dd class="muted">
          A delta channel, with {changes.length > 0 ? "the updates" : "no update"} from this step alone
        </dd>
      )}
      {value !== undefined &&
        (isSingle ? (
          (isDelta || changes.length === 0) && <Parts value={value} />
        ) : (
          <Folded
            value={value}
            words={isList ? `Whole list, ${plural(value.length, "item")}` : "Whole value"}
          />
        ))}
    </div>
  );
}

/** Nothing of the value is drawn until it is asked for. */
function Folded({ value, words }: { value: Json; words: string }): JSX.Element {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <dd>
        <button class="link" aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
          {words}
        </button>
      </dd>
      {isOpen && <Parts value={value} />}
    </>
  );
}

function Parts({ value }: { value: Json }): JSX.Element {
  const parts = useMemo(() => partsOf(value), [value]);
  return <Paged items={parts} draw={({ name, text }) => <Value name={name} before={text} after={text} />} />;
}

function Paged<Item>({ items, draw }: { items: Item[]; draw: (item: Item) => JSX.Element }): JSX.Element {
  const [length, setLength] = useState(PAGE);
  return (
    <>
      {items.slice(0, length).map(draw)}
      {items.length > length && (
        <dd>
          <button class="link" onClick={() => setLength(length * 2)}>
            Show more ({formatCount(items.length - length)} left)
          </button>
        </dd>
      )}
    </>
  );
}
