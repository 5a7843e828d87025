import type { JSX } from "preact";
import type { Verdict } from "../../model/pages/review-messages";
import { Icon } from "../controls";

const LOOKS = { keep: { icon: "check", verb: "Keep" }, undo: { icon: "discard", verb: "Undo" } };

interface Props {
  verdict: Verdict;
  /** What follows the verb on the button, and what follows that for a screen reader. */
  shown?: string;
  spoken?: string;
  title?: string;
  look?: string;
  onPress: (verdict: Verdict) => void;
}

/** The next hunk's button takes this one's place, so a held key or a double click counts once. */
export function VerdictButton({
  verdict,
  shown,
  spoken,
  title,
  look = "verdict",
  onPress,
}: Props): JSX.Element {
  const { icon, verb } = LOOKS[verdict];
  const text = shown ? `${verb} ${shown}` : verb;
  return (
    <button
      class={look}
      data-verdict={verdict}
      title={title}
      aria-label={spoken && `${text} ${spoken}`}
      onKeyDown={(event) => {
        if (event.repeat && event.key === "Enter") event.preventDefault();
      }}
      onClick={({ detail }) => {
        if (detail <= 1) onPress(verdict);
      }}
    >
      {look === "verdict" && <Icon name={icon} />}
      {text}
    </button>
  );
}

export function Verdicts(props: Omit<Props, "verdict">): JSX.Element {
  return (
    <>
      <VerdictButton {...props} verdict="keep" />
      <VerdictButton {...props} verdict="undo" />
    </>
  );
}
