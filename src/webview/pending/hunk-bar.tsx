import type { JSX } from "preact";
import type { ShownHunk } from "../../model/pages/waiting";
import { plural } from "../../model/wording";
import { Icon, IconButton } from "../controls";
import { revealHidden } from "../hidden-characters";
import { tell } from "../host";
import type { Walk } from "./use-walk";
import { Verdicts } from "./verdicts";

const NAMES = { lines: "Hunk", file: "Whole File", mode: "Permissions", name: "Rename" };
const MOVES: Record<string, 1 | -1> = { ArrowDown: 1, ArrowUp: -1 };

interface Props {
  hunk: ShownHunk;
  path: string;
  /** Counts from 1. It is given for a hunk of lines. */
  line?: number;
  /** A turn's own page has said it already. */
  showsPrompt: boolean;
  walk: Walk;
}

/** Stands above a pending hunk. */
export function HunkBar({
  hunk: { id, kind, note, turns },
  path,
  line,
  showsPrompt,
  walk,
}: Props): JSX.Element {
  const name = line === undefined ? NAMES[kind] : `Hunk at Line ${line}`;
  const [turn, ...earlier] = showsPrompt ? turns : [];
  return (
    <div
      class="hunk-bar"
      data-hunk={id}
      role="group"
      aria-label={revealHidden([`${name} of ${path}`, note, turn?.title].filter(Boolean).join(", "))}
      tabIndex={-1}
      onKeyDown={(event) => {
        const direction = MOVES[event.key];
        if (!direction || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        walk.move(direction);
      }}
    >
      <Verdicts spoken={name} onPress={(verdict) => walk.settle(verdict, [id], path)} />
      {note && <span class="hunk-note clipped">{revealHidden(note)}</span>}
      {turn && (
        <button
          class="hunk-prompt"
          title={turns.map(({ detail }) => detail.split("\n").map(revealHidden).join("\n")).join("\n\n")}
          aria-label={`Show the turn: ${revealHidden(turn.title)}`}
          onClick={() => tell({ type: "openTurn", turn: turn.id })}
        >
          <Icon name="comment" />
          <span class="clipped">{revealHidden(turn.title)}</span>
          {earlier.length > 0 && <span class="earlier">and {plural(earlier.length, "earlier turn")}</span>}
        </button>
      )}
      <IconButton
        icon="go-to-file"
        label={`Open ${name} in Editor`}
        onClick={() => tell({ type: "openPending", path, hunks: [id] })}
      />
    </div>
  );
}
