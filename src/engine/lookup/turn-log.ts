// Where a turn is in the stored copies of its agent's log.
import type { Activity } from "../../model/activity";
import type { Transcript, TurnRef } from "../../model/agents";
import type { LogLack } from "../../model/conversation";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { readConfig } from "../../store/directory/config-file";
import { findPrompt } from "../../transcripts/find-prompt";
import { LOG_FORMATS } from "../../transcripts/formats";
import { saysAnything, type Line, type LogFormat } from "../../transcripts/log-format";
import type { Engine } from "../engine";

/** How much is read from before the turn, in case the agent logged the prompt before it ran the hook. */
const LOOK_BACK_BYTES = 1024 * 1024;

type Holder = CatalogEntry & { transcript: Transcript };

export interface TurnLog {
  /** The id of the checkpoint that has this copy. */
  holder: string;
  format: LogFormat;
  /** The copy, or its end. The offsets below are into this. */
  log: Buffer;
  prompt: Line;
  /** The log had come this far when the turn was last heard from. */
  heardUpTo: number;
}

/** With `isWhole`, the log is read from its beginning. */
export async function findTurnLog(
  { store }: Engine,
  catalog: CatalogQueries,
  { turn, prompt: text, isWhole }: { turn: TurnRef; prompt: string | null; isWhole: boolean },
  activity: Activity,
): Promise<TurnLog | LogLack> {
  const first = catalog.turns.firstOf(turn.id);
  const holders = catalog.conversations
    .withTranscripts(turn, first?.number ?? 0)
    .filter((entry): entry is Holder => !!entry.transcript && store.objects.holds(entry.transcript.hash));
  const own = holders.filter((entry) => entry.turn?.id === turn.id);
  const last = own.at(-1);
  // The closing reply may reach the log only after the turn's last hook, so the next copy is the fuller.
  const next = holders.find(({ number }) => number > (last?.number ?? 0));
  const holder = last && last.transcript.size > (next?.transcript.size ?? 0) ? last : next;
  if (!holder || !first) {
    const config = readConfig(store);
    return config["agents.transcripts"] && config["agents.prompts"] ? "no-copy" : "off";
  }
  const format = LOG_FORMATS.get(turn.agent);
  if (!format) return "unreadable";

  const mark = first.turn?.role === "start" ? first.transcript?.size : undefined;
  const from = isWhole ? 0 : Math.max(0, (mark ?? 0) - LOOK_BACK_BYTES);
  const { hash, size } = holder.transcript;
  const log = store.objects.range(hash, from, Math.max(0, size - from));
  const sought = { text, at: Date.parse(first.createdAt), mark: mark && mark - from };
  const prompt = (await findPrompt(log, format, sought, activity)) ?? placeOfPrompt(log, sought.mark);
  if (!prompt || (!prompt.entry && holder.id !== first.id && !saysAnything(log, format))) return "unreadable";
  return { holder: holder.id, format, log, prompt, heardUpTo: (last?.transcript.size ?? 0) - from };
}

/** The log may not have the prompt yet. It belongs after the last whole line that was there at its hook. */
function placeOfPrompt(log: Buffer, mark: number | undefined): Line | undefined {
  if (mark === undefined || mark > log.length) return undefined;
  const start = log.subarray(0, mark).lastIndexOf("\n") + 1;
  return { start, end: start, entry: undefined };
}
