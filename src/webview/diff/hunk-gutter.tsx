import type { JSX } from "preact";
import type { LineEdit } from "../../model/diff-results";
import type { Direction } from "../../model/pages/review";
import { IconButton } from "../controls";

export const DIRECTION_LOOKS = {
  revert: { icon: "discard", verb: "Revert" },
  restore: { icon: "history", verb: "Restore" },
};

export interface HunkActions {
  directions: Direction[];
  /** The edits that wait for review. They have Keep and Undo instead. */
  pending: ReadonlySet<number>;
  onWrite: (direction: Direction, edit: number) => void;
}

interface Props extends HunkActions {
  edits: LineEdit[];
  /** Set on the first row of an edit. */
  opens: number | undefined;
}

export function HunkGutter({ directions, pending, onWrite, edits, opens }: Props): JSX.Element {
  const edit = edits[opens ?? -1];
  return (
    <div class="hunk-gutter" role="cell">
      {opens !== undefined &&
        edit &&
        !pending.has(opens) &&
        directions.map((direction) => (
          <IconButton
            key={direction}
            icon={DIRECTION_LOOKS[direction].icon}
            label={`${DIRECTION_LOOKS[direction].verb} Hunk at Line ${edit.afterStart + 1}`}
            onClick={() => onWrite(direction, opens)}
          />
        ))}
    </div>
  );
}
