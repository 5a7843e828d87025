import { createHash } from "node:crypto";
import { isAbsolute } from "node:path";
import type { Activity } from "../../model/activity";
import { resumeCommand, type Transcript } from "../../model/agents";
import { CheckpointError, messageOf, systemCode } from "../../model/errors";
import { readAt } from "../../model/file-system";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import { formatBytes } from "../../model/wording";
import { PIECE_SIZE } from "../../store/packs/block";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { resolveRef } from "../lookup/refs";
import type { Recorder } from "../record/recorder";

/** It is hashed at each turn while the agent waits. */
const MAX_TRANSCRIPT_BYTES = 256 * 1024 * 1024;

/** Pieces that did not change are stored already, and the last is a delta, so growth costs what was appended. */
export async function copyTranscript(
  recorder: Recorder,
  path: string,
  previous: Transcript | null,
): Promise<Transcript | undefined> {
  const { engine, config, activity } = recorder;
  const { fs } = engine;
  const { objects } = recorder.transaction;
  if (!config["agents.transcripts"] || !isAbsolute(path)) return undefined;
  const descriptor = openTranscript(engine, path);
  if (descriptor === undefined) return undefined;
  try {
    const wanted = fs.fstat(descriptor).size;
    const bases = previous ? objects.reader.piecesOf(previous.hash) : [];
    const whole = createHash("sha256");
    const pieces: string[] = [];
    let size = 0;
    for (
      let piece;
      size < wanted &&
      size % PIECE_SIZE === 0 &&
      (piece = readAt(fs, descriptor, size, Math.min(PIECE_SIZE, wanted - size))).length > 0;
    ) {
      whole.update(piece);
      pieces.push(objects.putPiece(piece, bases[pieces.length]));
      size += piece.length;
      if (activity.isDue()) await activity.pause();
    }
    if (size === 0) return undefined;
    const hash = whole.digest("hex");
    if (pieces.length > 1) objects.putPieceList(hash, size, pieces);
    return { hash, size };
  } finally {
    fs.close(descriptor);
  }
}

/** The files matter more, so a transcript that cannot be had is only reported. One not yet written is normal. */
function openTranscript({ fs, options }: Engine, path: string): number | undefined {
  try {
    const stats = fs.stat(path);
    if (!stats?.isFile()) return undefined;
    if (stats.size <= MAX_TRANSCRIPT_BYTES) return fs.open(path, "read");
    options.onNotice(`The transcript was not copied: it is over ${formatBytes(MAX_TRANSCRIPT_BYTES)}.`);
  } catch (error) {
    if (!systemCode(error)) throw error;
    options.onNotice(`The transcript was not copied: ${messageOf(error)}`);
  }
  return undefined;
}

export async function transcript(
  engine: Engine,
  input: ParsedInputOf<"transcript">,
  activity: Activity,
): Promise<OutputOf<"transcript">> {
  const catalog = await engine.catalog.current(activity);
  const entry = resolveRef(engine, catalog, input.ref);
  const { name, session } = presenter(engine)(entry).agent;
  const earlier =
    session === null ? [] : catalog.find({ session, beforeNumber: entry.number + 1, limit: 500 });
  const copy = earlier.find(
    (each) => each.transcript && !engine.store.objects.isWithheld(each.transcript.hash),
  )?.transcript;
  const resume = resumeCommand(name, session);
  if (!copy) {
    throw new CheckpointError(
      "UNKNOWN_PATH",
      "No transcript was copied for that checkpoint's agent session.",
      advise`Turn copying on with ${{ kind: "changeSetting", key: "agents.transcripts", value: "on" }}.`,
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
