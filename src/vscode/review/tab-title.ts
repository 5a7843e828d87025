import { PENDING_TITLE, threadsCompared, wholeRowShown, type Review } from "../../model/pages/review";
import { clip, titleOf } from "../../model/wording";
import { titleOfRow } from "../../model/wording/history-rows";
import { plainText } from "../ui/plain-text";

const MAX_TAB_LABEL = 40;

export function tabTitle(review: Review): string {
  if (review.isPending) return PENDING_TITLE;
  const { from, to } = review.comparison;
  const threads = threadsCompared(review);
  if (threads) return threads.map((name) => plainText(clip(name, MAX_TAB_LABEL))).join(" ↔ ");
  const checkpoint = to.checkpoint ?? from.checkpoint;
  if (!checkpoint) return "Changes";
  const row = wholeRowShown(review);
  const label = plainText(clip(row ? titleOfRow(row) : titleOf(checkpoint), MAX_TAB_LABEL));
  return from.isFolder || to.isFolder ? `${label} ↔ Workspace` : `Changes: ${label}`;
}
