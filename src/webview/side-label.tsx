import type { JSX } from "preact";
import type { ComparedSide } from "../model/results";
import { describePhase, titleOf } from "../model/wording";
import { Icon } from "./controls";
import { revealHidden } from "./hidden-characters";
import { formatTime } from "./timeline/point-text";

export function nameOfSide({ checkpoint, isFolder }: ComparedSide): string {
  return checkpoint ? titleOf(checkpoint) : isFolder ? "Workspace" : "Nothing";
}

interface Props {
  side: ComparedSide;
  /** In place of its checkpoint's. */
  name?: string;
  folderName: string;
  /** Given when the other side is on another. */
  thread: string | undefined;
}

export function SideLabel({ side, name = nameOfSide(side), folderName, thread }: Props): JSX.Element {
  const { checkpoint, isFolder, state } = side;
  const facts = checkpoint
    ? [
        formatTime(checkpoint.createdAt),
        describePhase(state.workflow),
        checkpoint.arrivedAt && "imported",
        checkpoint.shortId,
      ]
    : [isFolder ? `${folderName} as it is now` : "Before the first checkpoint"];
  const detail = facts.filter(Boolean).join(" · ");
  return (
    <span class="side" title={`${name}\n${detail}`}>
      <span class="side-title">
        {thread !== undefined && (
          <span class="side-thread clipped">
            <Icon name="repo-forked" label="On the thread" /> {revealHidden(thread)}
          </span>
        )}
        <span class="side-name clipped">{name}</span>
      </span>
      <span class="side-detail clipped">{detail}</span>
    </span>
  );
}
