// The page's line to the extension.
import type {
  HostMessage,
  HostNews,
  PageMessage,
  Reply,
  ReviewRequest,
  ReviewResults,
  WalkNews,
} from "../model/pages/review-messages";

const editor = acquireVsCodeApi();
const waiting = new Map<number, (reply: Reply<unknown>) => void>();
let lastId = 0;
const walks = new Set<(news: WalkNews) => void>();

export function tell(message: PageMessage): void {
  editor.postMessage(message);
}

/** Call once, before any request. */
export function connect(onNews: (news: HostNews) => void): void {
  window.addEventListener("message", ({ origin, data }: MessageEvent<HostMessage>) => {
    if (origin !== window.origin) return;
    if (data.type === "settled" || data.type === "key") return walks.forEach((hear) => hear(data));
    if (data.type !== "reply") return onNews(data);
    waiting.get(data.id)?.(data.reply);
    waiting.delete(data.id);
  });
  tell({ type: "ready" });
}

/** Gives a function that stops listening. */
export function hearWalkNews(hear: (news: WalkNews) => void): () => void {
  walks.add(hear);
  return () => walks.delete(hear);
}

/** Gives a function that withdraws the request, if it is still unanswered. */
export function ask<Request extends ReviewRequest>(
  review: number,
  request: Request,
  onReply: (reply: Reply<ReviewResults[Request["kind"]]>) => void,
): () => void {
  const id = ++lastId;
  waiting.set(id, onReply as (reply: Reply<unknown>) => void);
  tell({ type: "request", review, id, request });
  return () => {
    if (waiting.delete(id)) tell({ type: "cancel", id });
  };
}
