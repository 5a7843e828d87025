// Copies an agent's log into the store as it grows, and reads a copy back.
import { createHash, type Hash as Digest } from "node:crypto";
import { isAbsolute } from "node:path";
import type { Activity } from "../../model/activity";
import { resumeCommand, type Transcript } from "../../model/agents";
import { keepsTranscripts, settingAgainstTranscripts } from "../../model/config";
import { CheckpointError, messageOf, systemCode } from "../../model/errors";
import { readAt } from "../../model/file-system";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import { advise, type Advice } from "../../model/remedy";
import type { Hash } from "../../model/tree";
import { formatBytes } from "../../model/wording";
import { readConfig } from "../../store/directory/config-file";
import type { HookSession } from "../../store/journal/agent-ledger";
import type { JournalEvent } from "../../store/journal/records";
import type { ObjectWriter } from "../../store/objects/object-writer";
import { promptsOffEvent, stopCopyingEvent } from "../../store/objects/withhold";
import { PIECE_SIZE } from "../../store/packs/block";
import type { Engine } from "../engine";
import { knownDamage } from "../lookup/known-damage";
import { presenter } from "../lookup/present";
import { resolveRef } from "../lookup/refs";
import type { Recorder } from "../record/recorder";
import { hasRoomFor } from "../upkeep/clean-up-note";
import { OVERLAP_BYTES, recordIdsIn } from "../upkeep/log-search";
import { testForForgotten } from "../upkeep/secret-transcripts";

/** It is hashed at each turn while the agent waits. */
const MAX_TRANSCRIPT_BYTES = 256 * 1024 * 1024;

/** The files matter more, so this only becomes a notice. A failure of the store itself still fails the checkpoint. */
class NotCopied extends Error {}

interface Log {
  /** As it was opened. What the agent appends after that is for the next copy. */
  size: number;
  /** They are the pieces of a copy if `start` is a multiple of `PIECE_SIZE`. */
  pieces(start: number, end: number): AsyncGenerator<Buffer>;
}

/** `undefined` if there is no copy to name, which is normal before the agent has written its log. */
export async function copyTranscript(
  recorder: Recorder,
  path: string,
  previous: Transcript | null,
): Promise<Transcript | undefined> {
  if (!keepsTranscripts(recorder.config)) return undefined;
  return withLog(recorder, path, (log) => copyLog(recorder, log, previous));
}

/**
 * Keeps a session's log from ever being copied, because it has a turn from when `agents.prompts` was off. `path` is given
 * at the turn's end, when the log's last record is that turn's. A fork with that record has the turn too.
 */
export async function barLog(
  recorder: Recorder,
  { session, transcript: previous }: HookSession,
  path: string | undefined,
): Promise<void> {
  const known = recorder.engine.store.withheld().promptsOff.get(session);
  if (known) return;
  const record = path ? await withLog(recorder, path, (log) => lastRecordId(log, previous)) : undefined;
  if (record || known === undefined)
    recorder.record(promptsOffEvent(recorder.transaction.objects, session, record ?? null));
}

/** Not one that the `previous` copy has, since a rewind to an earlier turn has those too. */
async function lastRecordId(log: Log, previous: Transcript | null): Promise<string | undefined> {
  const start = Math.max(previous?.size ?? 0, log.size - PIECE_SIZE);
  for await (const end of log.pieces(start, log.size)) return recordIdsIn(end).at(-1);
  return undefined;
}

async function withLog<T>(
  recorder: Recorder,
  path: string,
  use: (log: Log) => Promise<T>,
): Promise<T | undefined> {
  const { fs, options } = recorder.engine;
  if (!isAbsolute(path)) return undefined;
  try {
    if (!onLog(() => fs.stat(path))?.isFile()) return undefined;
    const descriptor = onLog(() => fs.open(path, "read"));
    try {
      return await use(logAt(recorder, descriptor));
    } finally {
      onLog(() => fs.close(descriptor));
    }
  } catch (error) {
    if (!(error instanceof NotCopied)) throw error;
    options.onNotice(`The transcript was not copied: ${error.message}`);
    return undefined;
  }
}

function onLog<T>(access: () => T): T {
  try {
    return access();
  } catch (error) {
    throw systemCode(error) ? new NotCopied(messageOf(error)) : error;
  }
}

function logAt({ engine: { fs }, activity }: Recorder, descriptor: number): Log {
  return {
    size: onLog(() => fs.fstat(descriptor)).size,
    async *pieces(start, end) {
      for (let at = start; at < end; at += PIECE_SIZE) {
        const length = Math.min(PIECE_SIZE, end - at);
        const piece = onLog(() => readAt(fs, descriptor, at, length));
        if (piece.length < length) throw new NotCopied("it was cut short while it was read.");
        yield piece;
        if (activity.isDue()) await activity.pause();
      }
    },
  };
}

/** Pieces that did not change are stored already, and the last is a delta, so growth costs what was appended. */
async function copyLog(
  recorder: Recorder,
  log: Log,
  previous: Transcript | null,
): Promise<Transcript | undefined> {
  const { store } = recorder.engine;
  const { objects } = recorder.transaction;
  const { size } = log;
  if (size === 0) return undefined;
  if (size > MAX_TRANSCRIPT_BYTES) throw new NotCopied(`it is over ${formatBytes(MAX_TRANSCRIPT_BYTES)}.`);
  // Or each prune would drop the copy, and the next hook would take the store over its budget again.
  if (previous && objects.reader.whyAbsent(previous.hash) === "pruned" && !hasRoomFor(store, size))
    throw new NotCopied("the store's budget has no room for it.");
  const bases = previous ? objects.reader.piecesOf(previous.hash) : [];
  const { pieces, whole } = await storedStart(recorder, log, previous, bases);
  const start = pieces.length * PIECE_SIZE;
  await refuseIfPrivate(recorder, log, start, previous);
  for await (const piece of log.pieces(start, size)) {
    whole.update(piece);
    pieces.push(objects.putPiece(piece, bases[pieces.length]));
  }
  const hash = whole.digest("hex");
  if (pieces.length > 1) objects.putPieceList(hash, size, pieces);
  // In blocks of its own, a prune can tell what it costs apart from the files.
  objects.endBlock();
  return { hash, size };
}

/**
 * The whole pieces that the log shares with its previous copy, and the hash so far. They are not read back from the
 * store, as a save does not read back an unchanged file. The log is read, since nothing else shows that it only grew.
 */
async function storedStart(
  { engine: { store }, transaction }: Recorder,
  log: Log,
  previous: Transcript | null,
  stored: readonly Hash[],
): Promise<{ pieces: Hash[]; whole: Digest }> {
  const nothing = { pieces: [], whole: createHash("sha256") };
  if (!previous || previous.size > log.size || previous.size <= PIECE_SIZE) return nothing;
  if (store.damage.isSuspect || knownDamage(store).length > 0) return nothing;
  if (!transaction.objects.reader.holds(previous.hash)) return nothing;
  const pieces = stored.slice(0, -1);
  const whole = createHash("sha256");
  for await (const piece of log.pieces(0, pieces.length * PIECE_SIZE)) whole.update(piece);
  const old = whole.copy();
  for await (const piece of log.pieces(pieces.length * PIECE_SIZE, previous.size)) old.update(piece);
  return old.digest("hex") === previous.hash ? { pieces, whole } : nothing;
}

/** It looks before anything is stored. The session is barred for good, since the file that gave it away may change. */
async function refuseIfPrivate(
  recorder: Recorder,
  log: Log,
  start: number,
  previous: Transcript | null,
): Promise<void> {
  const { store } = recorder.engine;
  const isForgotten = testForForgotten(recorder.engine);
  const offRecords = new Set([...store.withheld().promptsOff.values()].filter((id) => id !== null));
  if (!isForgotten && offRecords.size === 0) return;
  const refuse = (reason: string, bar: (objects: ObjectWriter, session: string) => JournalEvent): never => {
    const { sessions } = store.history.agents;
    const owner = previous && sessions.findLast(({ transcript }) => transcript?.hash === previous.hash);
    // Without a copy yet, it is the session that this hook has made the active one.
    const session = (owner ?? recorder.state.agents.at(-1))?.session;
    if (session) recorder.record(bar(recorder.transaction.objects, session));
    throw new NotCopied(reason);
  };
  let overlap: Buffer = Buffer.alloc(0);
  for await (const piece of log.pieces(start, log.size)) {
    const bytes = Buffer.concat([overlap, piece]);
    if (isForgotten?.(bytes)) refuse("it holds something that was forgotten.", stopCopyingEvent);
    const record = offRecords.size > 0 && recordIdsIn(bytes).find((id) => offRecords.has(id));
    if (record)
      refuse("it has turns from when agents.prompts was off.", (objects, session) =>
        promptsOffEvent(objects, session, record),
      );
    overlap = piece.subarray(-OVERLAP_BYTES);
  }
}

export async function transcript(
  engine: Engine,
  input: ParsedInputOf<"transcript">,
  activity: Activity,
): Promise<OutputOf<"transcript">> {
  const catalog = await engine.catalog.current(activity);
  const entry = resolveRef(engine, catalog, input.ref);
  const { name, session } = presenter(engine)(entry).agent;
  const earlier = session === null ? [] : catalog.find({ session, beforeNumber: entry.number + 1 });
  const copy = earlier.find(
    (each) => each.transcript && !engine.store.objects.isWithheld(each.transcript.hash),
  )?.transcript;
  const resume = resumeCommand(name, session);
  if (!copy) {
    throw new CheckpointError(
      "UNKNOWN_PATH",
      "No transcript was copied for that checkpoint's agent session.",
      whyNoCopy(engine, session),
      { resume },
    );
  }
  const { offset, length = copy.size } = input;
  return {
    bytes: engine.store.objects.range(copy.hash, offset, length),
    size: copy.size,
    kind: "file",
    resume,
  };
}

function whyNoCopy({ store }: Engine, session: string | null): Advice | string {
  const key = settingAgainstTranscripts(readConfig(store));
  if (key) return advise`Turn copying on with ${{ kind: "changeSetting", key, value: "on" }}.`;
  return session !== null && store.withheld().promptsOff.has(session)
    ? "Its log has turns from when agents.prompts was off. A new session's log is copied."
    : "The agent named no log that could be read, or the copy was forgotten or went to make room.";
}
