// Where a turn is in its agent's log.
import type { Activity } from "../../model/activity";
import type { Transcript, TurnRef } from "../../model/agents";
import { keepsTranscripts } from "../../model/config";
import type { LogLack } from "../../model/conversation";
import { messageOf, systemCode } from "../../model/errors";
import { readAt } from "../../model/file-system";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { readConfig } from "../../store/directory/config-file";
import { hashOf } from "../../store/encoding/hashing";
import { unlessDamaged } from "../../store/objects/object-reader";
import { isLogBarred } from "../../store/objects/withheld";
import { findPrompt } from "../../transcripts/find-prompt";
import { LOG_FORMATS } from "../../transcripts/formats";
import { saysAnything, type Line, type LogFormat } from "../../transcripts/log-format";
import type { Engine } from "../engine";

/** How much is read from before the turn, in case the agent logged the prompt before it ran the hook. */
const LOOK_BACK_BYTES = 1024 * 1024;
const MAX_LIVE_BYTES = 64 * 1024 * 1024;

type Holder = CatalogEntry & { transcript: Transcript };

export interface TurnLog {
  /** The id of the checkpoint that has this copy. Null if it is the agent's own file. */
  holder: string | null;
  format: LogFormat;
  /** The log, or its end. The offsets below are into this. */
  log: Buffer;
  prompt: Line;
  /** The log had come this far when the turn was last heard from. */
  heardUpTo: number;
}

/** To `rewind`, a stored copy is read from its beginning. To `show` the turn, what has not been copied yet counts too. */
export async function findTurnLog(
  engine: Engine,
  catalog: CatalogQueries,
  { turn, prompt: text, purpose }: { turn: TurnRef; prompt: string | null; purpose: "rewind" | "show" },
  activity: Activity,
): Promise<TurnLog | LogLack> {
  const { store } = engine;
  const first = catalog.turns.firstOf(turn.id);
  if (!first) return lackOfCopy(engine, turn);
  const entries = catalog.conversations.withTranscripts(turn, first.number);
  const isUsable = (entry: CatalogEntry): entry is Holder =>
    // A log from another machine can hold an agent's permissions, and the results of commands that never ran.
    (purpose === "show" || !entry.arrival?.sentAs) &&
    !!entry.transcript &&
    store.objects.holds(entry.transcript.hash);
  const last = entries.filter((entry) => entry.turn?.id === turn.id).findLast(isUsable);
  const next = entries.filter(({ number }) => number > (last?.number ?? 0)).find(isUsable);
  const atPrompt = first.turn?.role === "start" ? first.transcript : undefined;
  const from = purpose === "rewind" ? 0 : Math.max(0, (atPrompt?.size ?? 0) - LOOK_BACK_BYTES);

  const copied = Math.max(last?.transcript.size ?? 0, next?.transcript.size ?? 0);
  const live = purpose === "show" ? readLiveLog(engine, turn, from, copied) : undefined;
  // The closing reply may reach the log only after the turn's last hook, so the next copy is the fuller.
  let found = live ? { holder: null, log: live } : next && readCopy(engine, next, from);
  if (last && !live && !(found?.log && startsWith(found.log, from, last.transcript)))
    found = readCopy(engine, last, from);
  if (!found) return lackOfCopy(engine, turn);
  const { holder, log } = found;
  if (!log) return "damaged";
  const format = LOG_FORMATS.get(turn.agent);
  if (!format) return "unreadable";

  // Once the agent has rewritten its log, the old length marks no place in it.
  const mark = atPrompt && startsWith(log, from, atPrompt) ? atPrompt.size - from : undefined;
  const heardUpTo = (last?.transcript.size ?? 0) - from;
  const sought = { text, at: Date.parse(first.createdAt), mark, heardUpTo };
  const prompt = (await findPrompt(log, format, sought, activity)) ?? placeOfPrompt(log, mark);
  if (!prompt || (!prompt.entry && prompt.start < log.length && !saysAnything(log, format)))
    return "unreadable";
  return { holder, format, log, prompt, heardUpTo };
}

function lackOfCopy({ store }: Engine, { session }: TurnRef): LogLack {
  if (!keepsTranscripts(readConfig(store))) return "off";
  return store.withheld().promptsOff.has(session) ? "prompts-were-off" : "no-copy";
}

/** It has no `log` if it is damaged. */
function readCopy(
  { store }: Engine,
  { id, transcript: { hash, size } }: Holder,
  from: number,
): { holder: string | null; log: Buffer | undefined } {
  return { holder: id, log: unlessDamaged(() => store.objects.range(hash, from, Math.max(0, size - from))) };
}

/** Whether a log has only grown since a copy. If it was read only `from` some place on, just its length can tell. */
function startsWith(log: Buffer, from: number, { hash, size }: Transcript): boolean {
  return from > 0 ? from + log.length >= size : hashOf(log.subarray(0, size)) === hash;
}

/** Only for a session's latest turn, and only where the log has grown past its copy and would be copied. */
function readLiveLog(
  { fs, store, options }: Engine,
  turn: TurnRef,
  from: number,
  copied: number,
): Buffer | undefined {
  const { log: path } = store.history.agents.sessions.find((each) => each.turn === turn.id) ?? {};
  if (!path || !keepsTranscripts(readConfig(store)) || isLogBarred(store.withheld(), turn.session))
    return undefined;
  try {
    const stats = fs.stat(path);
    if (!stats?.isFile() || stats.size <= Math.max(copied, from) || stats.size - from > MAX_LIVE_BYTES)
      return undefined;
    const descriptor = fs.open(path, "read");
    try {
      return readAt(fs, descriptor, from, stats.size - from);
    } finally {
      fs.close(descriptor);
    }
  } catch (error) {
    if (!systemCode(error)) throw error;
    options.onNotice(`The agent's log could not be read, so its stored copy is shown: ${messageOf(error)}`);
    return undefined;
  }
}

/** The log may not have the prompt yet. It belongs after the last whole line that was there at its hook. */
function placeOfPrompt(log: Buffer, mark: number | undefined): Line | undefined {
  if (mark === undefined) return undefined;
  const start = log.subarray(0, mark).lastIndexOf("\n") + 1;
  return { start, end: start, entry: undefined };
}
