import type { JSX } from "preact";
import { plural } from "../../model/wording";
import { Icon, IconButton } from "../controls";
import type { Row, Unfolded } from "./rows";

const STEP = 20;

interface Props {
  fold: Extract<Row, { kind: "fold" }>;
  position: number;
  onUnfold: (gap: number, end: keyof Unfolded, count: number) => void;
}

export function FoldRow({
  fold: { gap, count, hasAbove, hasBelow },
  position,
  onUnfold,
}: Props): JSX.Element {
  const hidden = plural(count, "unchanged line");
  return (
    <div role="row" aria-rowindex={position}>
      <div class="fold" role="cell">
        <button
          class="fold-all"
          aria-label={`Show ${hidden}`}
          title="Show All"
          onClick={() => onUnfold(gap, "top", count)}
        >
          <Icon name="unfold" />
          {hidden}
        </button>
        {count > STEP && hasAbove && (
          <IconButton
            icon="fold-down"
            label={`Show the First ${STEP} Lines`}
            onClick={() => onUnfold(gap, "top", STEP)}
          />
        )}
        {count > STEP && hasBelow && (
          <IconButton
            icon="fold-up"
            label={`Show the Last ${STEP} Lines`}
            onClick={() => onUnfold(gap, "bottom", STEP)}
          />
        )}
      </div>
    </div>
  );
}
