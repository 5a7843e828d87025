import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { SessionState } from "../model/session-state";
import { stateChanges, type GateTitles, type ValueChange } from "../model/state-changes";
import { Icon, Section } from "./controls";

const SHORT_TEXT = 240;

interface Props {
  before: SessionState;
  after: SessionState;
  gateTitles: GateTitles;
  /** The page shows it elsewhere. */
  omitsPrompt: boolean;
  open: boolean;
  onToggle: (open: boolean) => void;
}

export function ContextSection({
  before,
  after,
  gateTitles,
  omitsPrompt,
  open,
  onToggle,
}: Props): JSX.Element | null {
  const changes = useMemo(
    () =>
      stateChanges(before, after, gateTitles).filter(({ subject }) => !omitsPrompt || subject !== "Prompt"),
    [before, after, gateTitles, omitsPrompt],
  );
  if (changes.length === 0) return null;
  const summary = `Changed: ${changes.map(({ subject }) => subject.toLowerCase()).join(", ")}`;
  return (
    <Section title="Phase and agent context" summary={summary} open={open} onToggle={onToggle}>
      <dl class="context">
        {changes.map(({ subject, values }) => (
          <div key={subject}>
            <dt>{subject}</dt>
            {values.map((value, index) => (
              <Value key={index} {...value} />
            ))}
          </div>
        ))}
      </dl>
    </Section>
  );
}

function Value({ name, before, after }: ValueChange): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const isLong = Math.max(before?.length ?? 0, after?.length ?? 0) > SHORT_TEXT;
  const shown = (text: string): string =>
    showsAll || text.length <= SHORT_TEXT ? text : `${text.slice(0, SHORT_TEXT)}…`;
  return (
    <dd>
      {name !== undefined && <span>{name.endsWith("?") ? name : `${name}:`} </span>}
      {before !== null && <del>{shown(before)}</del>}
      {before !== null && after !== null && <Icon name="arrow-right" label="changed to" />}
      {after !== null && <ins>{shown(after)}</ins>}
      {before === null && <span class="muted"> (new)</span>}
      {after === null && <span class="muted"> (removed)</span>}
      {isLong && (
        <button class="link" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show less" : "Show all"}
        </button>
      )}
    </dd>
  );
}
