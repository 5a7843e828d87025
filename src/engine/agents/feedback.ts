// Feedback is the user's comments, and the changes that they undid in a review. A prompt makes it due to a session,
// and that session then takes it with the first reply that can carry context and has room.
import type { Activity } from "../../model/activity";
import type { AgentEvent } from "../../model/agent-event";
import type { ParsedInputOf } from "../../model/operations";
import { isSameSession, type HookSession } from "../../store/journal/agent-ledger";
import { liveSessions } from "../../store/journal/heartbeats";
import type { StoredComment } from "../../store/objects/comments";
import type { Engine } from "../engine";
import { addresseeOf, followRenames, waitingComments } from "../lookup/comments";
import { PrivateFiles } from "../lookup/private-files";
import { isWorking } from "../lookup/turns";
import { commentsEvent } from "../record/comment-list";
import { newsOfWrites } from "./context";
import { commentsNote, undoneNote } from "./feedback-notes";
import { isNamed, type HookCall } from "./hook-call";
import { standingUndos, undoneChanges } from "./undone-changes";

/** After these the agent is no longer answering the prompt, so the rest of the feedback waits for the next one. */
const ENDS_PROMPT: readonly AgentEvent["what"]["kind"][] = ["turn-end", "continue", "session-end"];

/** Call it before the event is taken in. True if the reply to this event should carry feedback. */
export function followFeedback(call: HookCall): boolean {
  const { record, event } = call;
  const { kind } = event.what;
  if (kind === "session-end") record.hasEnded = true;
  else if (kind === "session-start" || kind === "prompt") delete record.hasEnded;
  if (event.subagent !== undefined) return false;
  if (kind === "prompt") makeDue(call);
  if (!record.due) return false;

  // Some agents report a subagent's tool calls as the session's own, and the subagent would keep the reply to itself.
  const started = Number(kind === "subagent-start") - Number(kind === "subagent-end");
  const subagents = Math.max(0, record.due.subagents + started);
  const isHeld = record.due.isHeld || ENDS_PROMPT.includes(kind);
  record.due = { ...record.due, subagents, isHeld };
  return event.takesContext && !isHeld && subagents === 0 && kind !== "session-start";
}

function makeDue({ record, recorder }: HookCall): void {
  const { store } = recorder.engine;
  const waiting = waitingComments(store);
  const isFirstPrompt = record.turn === null;
  if (waiting.length === 0 && record.undone === undefined && !isFirstPrompt) return void delete record.due;

  const sessions = liveSessions(store);
  const others = sessions.filter((each) => !isSameSession(each, record));
  const latest = others.toSorted((a, b) => a.workedAt - b.workedAt).at(-1);
  const inherited = (isFirstPrompt && latest?.undone) || [];
  const undone = standingUndos(store, [...inherited, ...(record.undone ?? [])]).map(({ token }) => token);

  const { handoffTo } = store.history.agents;
  const isHandedOver = handoffTo !== null && isNamed(handoffTo, record.agent);
  const isOwn = (comment: StoredComment): boolean => {
    if (record.due?.comments.includes(comment.id)) return true;
    const addressee = addresseeOf(comment, sessions);
    if (addressee && isSameSession(addressee, record)) return true;
    // Another session has had its prompt, and is about to take the comment.
    if (
      others.some((each) => isWorking(each) && !each.due?.isHeld && each.due?.comments.includes(comment.id))
    )
      return false;
    if (!addressee || isHandedOver) return true;
    // A new conversation with the same agent takes the old one's place, unless both are at work side by side.
    return isFirstPrompt && addressee.agent === record.agent && !isWorking(addressee);
  };
  const comments = waiting.filter(isOwn).map(({ id }) => id);
  setFeedback(record, undone, { comments, subagents: 0, isHeld: false });
}

/** The fields are absent when there is nothing to tell, so that most sessions' records do not change. */
function setFeedback(
  session: HookSession,
  undone: readonly string[],
  due: NonNullable<HookSession["due"]>,
): void {
  if (undone.length > 0) session.undone = undone;
  else delete session.undone;
  if (undone.length + due.comments.length > 0) session.due = due;
  else delete session.due;
}

/** The feedback is marked as told only once it has been put into words, so that a failure loses nothing. */
export async function takeFeedback(
  engine: Engine,
  { room, ...key }: ParsedInputOf<"takeFeedback">,
  activity: Activity,
): Promise<{ context: string | null }> {
  const { store } = engine;
  const find = (): HookSession | undefined =>
    store.history.agents.sessions.find((each) => isSameSession(each, key));
  if (!find()?.due) return { context: null };
  return engine.inTurn(activity, () =>
    store.transact(activity, async ({ objects, commit }) => {
      const session = structuredClone(find());
      if (!session?.due || session.due.isHeld) return { context: null };
      const { due, writes, undone: tokens = [] } = session;
      const files = await PrivateFiles.open(engine, store.objects, activity);
      const waiting = waitingComments(store);
      const dueComments = waiting.filter(({ id }) => due.comments.includes(id));
      const own = await followRenames(engine, dueComments, activity);

      // The list of changed files is always sent, so room is kept for it, and for the line feeds between the three notes.
      const allWrites = newsOfWrites(engine, writes);
      const said = commentsNote(engine, files, own, room - Buffer.byteLength(allWrites) - 2);
      const { changes, reversals } = undoneChanges(engine, files, tokens);
      const roomLeft = room - Buffer.byteLength(said.text + allWrites) - 2;
      const undone = undoneNote(files, changes, roomLeft);
      const otherWrites = undone ? newsOfWrites(engine, writes, undone.named, reversals) : allWrites;

      const left = own.slice(said.count).map(({ id }) => id);
      setFeedback(session, undone ? [] : tokens, { ...due, comments: left });
      const told = new Set(dueComments.slice(0, said.count));
      const rest = waiting.filter((each) => !told.has(each));
      activity.throwIfCancelled();
      commit([
        ...(told.size > 0 ? [commentsEvent(objects, rest)] : []),
        { kind: "session", session: { ...session, writes: [] } },
      ]);
      return { context: [said.text, undone?.text, otherWrites].filter(Boolean).join("\n") || null };
    }),
  );
}
