import { sep } from "node:path";
import type { Activity } from "../../model/activity";
import type { TurnConversation } from "../../model/conversation";
import type { ParsedInputOf } from "../../model/operations";
import { linesOf } from "../../transcripts/log-format";
import { Messages } from "../../transcripts/messages";
import type { Engine } from "../engine";
import { findTurnLog, type TurnLog } from "../lookup/turn-log";
import { resolveTurn } from "../lookup/turn-record";
import { promptOfTurn, replyOfTurn } from "./turns";

export async function conversation(
  engine: Engine,
  { ref }: ParsedInputOf<"conversation">,
  activity: Activity,
): Promise<TurnConversation> {
  const catalog = await engine.catalog.current(activity);
  const { turn, named } = resolveTurn(engine, catalog, ref);
  const last = catalog.conversations.endOf(turn.id, Number.MAX_SAFE_INTEGER) ?? named;
  const prompt = promptOfTurn(engine, catalog, last);
  const closing = replyOfTurn(engine, { ...last, turn: named.turn });
  const found = await findTurnLog(engine, catalog, { turn, prompt, purpose: "show" }, activity);

  const messages = new Messages(engine.folder + sep);
  // The hook's prompt is as it was typed. The log's may have more around it.
  if (prompt !== null) messages.add({ kind: "prompt", text: prompt });
  const isRead = typeof found !== "string" && (await readTurn(found, messages, activity));
  const lack = typeof found === "string" ? found : isRead ? null : "no-copy";
  if (closing && messages.last?.kind !== "reply") messages.add({ kind: "reply", text: closing });
  return { turn: turn.id, agent: turn.agent, ...messages.finish(), lack };
}

/** False if the log has nothing of the turn yet. */
async function readTurn(
  { format, log, prompt, heardUpTo }: TurnLog,
  messages: Messages,
  activity: Activity,
): Promise<boolean> {
  const read = format.reader();
  let isRead = false;
  for (const { start, entry } of linesOf(log, prompt.start)) {
    if (activity.isDue()) await activity.pause();
    const parts = read(entry);
    if (start >= Math.max(prompt.end, heardUpTo) && parts.some(({ kind }) => kind === "prompt")) break;
    if (start >= prompt.end || !messages.last) for (const part of parts) messages.add(part);
    isRead ||= parts.length > 0;
  }
  return isRead;
}
