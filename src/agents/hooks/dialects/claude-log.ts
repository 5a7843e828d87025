// Claude Code runs the prompt's hook as soon as the user sends a message, even one that then waits in its queue.
// It runs no hook when the message leaves the queue, so only its log says what became of it.
import type { FollowUp, TimeSpan } from "../../../model/agent-event";
import { MAX_FOLLOW_UPS } from "../../../model/agents";
import { withoutPasteTags } from "../../../model/pasted-text";
import { latestEntries } from "../agent-log";
import { logOf } from "../happenings";
import { shortenText, type Payload } from "../payload";

/** The messages that were queued during the turn that is ending, oldest first. */
export function queuedMessages(payload: Payload): FollowUp[] | undefined {
  const [log, turn] = [logOf(payload), payload.string("prompt_id")];
  if (turn === undefined) return undefined;
  const operations = [...latestEntries(log, '"queue-operation"')].filter(
    (entry) => entry.string("type") === "queue-operation",
  );
  if (operations.length === 0) return undefined;
  const first = firstEntryOf(log, turn);
  if (!first) return undefined;

  const fates = new Map<string, FollowUp["fate"]>();
  for (const entry of operations.filter((each) => timeOf(each) > timeOf(first)).reverse()) {
    const [operation = "", text] = [entry.string("operation"), typedText(entry.string("content"))];
    // The next turn has begun, with the messages that were waiting.
    if (operation === "dequeue") continue;
    const fate = operation === "enqueue" ? "waiting" : operation.startsWith("pop") ? "withdrawn" : "taken";
    if (text !== undefined) fates.set(text, fate);
    // If it does not say which message left the queue, none is known to be waiting.
    else if (fate !== "waiting") fates.clear();
  }
  // The queue also holds Claude Code's own notices, so a message counts as taken only if a hook reported it.
  const notTaken = [...fates].flatMap(([text, fate]) => (fate === "taken" ? [] : { text, fate }));
  return notTaken.length > 0 ? notTaken.slice(-MAX_FOLLOW_UPS) : undefined;
}

/** The time that Claude Code's own /rewind went back over, just before the turn that is ending. It runs no hook for that. */
export function droppedSpan(payload: Payload): TimeSpan | undefined {
  const [log, turn] = [logOf(payload), payload.string("prompt_id")];
  const first = turn === undefined ? undefined : firstEntryOf(log, turn);
  if (!first) return undefined;
  const parent = first.string("parentUuid");
  // Each entry names the one that it follows, which is the one before it unless the conversation went back.
  const skipped: Payload[] = [];
  let [isBefore, from] = [false, parent === undefined ? 0 : NaN];
  for (const entry of latestEntries(log, '"parentUuid"')) {
    const id = entry.string("uuid");
    if (id !== undefined && id === parent) {
      from = timeOf(entry);
      break;
    }
    if (isBefore) skipped.push(entry);
    isBefore ||= id === first.string("uuid");
  }
  const to = skipped.map(timeOf).find(Number.isFinite) ?? NaN;
  return from < to && skipped.some((entry) => entry.has("promptId")) ? { from, to } : undefined;
}

function firstEntryOf(log: string | undefined, turn: string): Payload | undefined {
  return [...latestEntries(log, turn)].findLast((entry) => entry.string("promptId") === turn);
}

export function typedText(prompt: string | undefined): string | undefined {
  return shortenText(prompt && withoutPasteTags(prompt));
}

function timeOf(entry: Payload): number {
  return Date.parse(entry.string("timestamp") ?? "");
}
