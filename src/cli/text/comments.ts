import type { ReviewComment } from "../../model/review";
import { describeWait } from "../../model/wording/comments";
import { styled, type Line } from "./line";

export function commentLines(comment: ReviewComment): Line[] {
  const { id, path, line, text } = comment;
  return [
    [styled("yellow", `comment ${id}`), "  ", styled("bold", `${path}:${line}`), "  ", describeWait(comment)],
    ...text.split(/\r?\n/).map((each) => `  ${each}`),
  ];
}
