import type { JSX } from "preact";
import type { ComparedSide } from "../model/results";
import { describePhase, titleOf } from "../model/wording";
import { formatTime } from "./timeline/point-text";

export function nameOfSide({ checkpoint, isFolder }: ComparedSide): string {
  return checkpoint ? titleOf(checkpoint) : isFolder ? "Workspace" : "Nothing";
}

export function SideLabel({ side, folderName }: { side: ComparedSide; folderName: string }): JSX.Element {
  const { checkpoint, isFolder, state } = side;
  const name = nameOfSide(side);
  const facts = checkpoint
    ? [formatTime(checkpoint.createdAt), describePhase(state.workflow), checkpoint.shortId]
    : [isFolder ? `Files on disk in ${folderName}` : "Before the first checkpoint"];
  const detail = facts.filter(Boolean).join(" · ");
  return (
    <span class="side" title={`${name}\n${detail}`}>
      <span class="side-name clipped">{name}</span>
      <span class="side-detail clipped">{detail}</span>
    </span>
  );
}
