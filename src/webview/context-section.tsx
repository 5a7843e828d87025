import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { SessionState } from "../model/session-state";
import { stateChanges, type GateTitles } from "../model/wording/state-changes";
import { Section } from "./controls";
import { Value } from "./value";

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
