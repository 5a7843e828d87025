// Finds the line of an agent's log that holds a turn's prompt.
import * as z from "zod";
import type { Activity } from "../model/activity";
import { linesOf, type Line, type LogFormat } from "./log-format";

/** The hooks cut a long prompt, and an agent may add to one. */
const COMPARED_CHARACTERS = 200;
/** How far from the turn's start a prompt may have been logged, where nothing else tells which one it is. */
const MAX_LAG_MS = 15_000;

const timed = z.union([
  z.object({ timestamp: z.string() }).transform(({ timestamp }) => Date.parse(timestamp)),
  z
    .object({ info: z.object({ time: z.object({ created: z.number() }) }) })
    .transform(({ info }) => info.time.created),
]);

export interface Sought {
  /** As the hook reported it. */
  text: string | null;
  /** Epoch milliseconds. */
  at: number;
  /** How long the log was at the prompt's hook, if it was copied then. */
  mark: number | undefined;
  /** How long it was when the turn was last heard from. */
  heardUpTo: number;
}

interface Candidate {
  line: Line;
  isSame: boolean;
  /** Between the turn's start and the time in the log. NaN if it has none. */
  lag: number;
}

/** `undefined` when it is not there, or cannot be told from another. A wrong line would show or rewind the wrong turn. */
export async function findPrompt(
  log: Buffer,
  format: LogFormat,
  { text, at, mark, heardUpTo }: Sought,
  activity: Activity,
): Promise<Line | undefined> {
  const read = format.reader();
  const wanted = squeeze(text ?? "").slice(0, COMPARED_CHARACTERS);
  const candidates: Candidate[] = [];
  let isAnswered = false;
  for (const line of linesOf(log)) {
    if (activity.isDue()) await activity.pause();
    const parts = read(line.entry);
    const prompt = parts.find((part) => part.kind === "prompt");
    // Most agents log a prompt after its hook. One that is logged before it has had no answer by then.
    if (mark !== undefined && line.start < mark && parts.length > 0) candidates.length = 0;
    if (mark !== undefined && line.start < heardUpTo && !prompt && parts.length > 0)
      isAnswered ||= candidates.some(({ isSame }) => isSame);
    if (!prompt) continue;
    // The turn has had its prompt and its answer, so this is a later turn's.
    if (isAnswered && line.start >= heardUpTo) break;
    const lag = Math.abs((timed.safeParse(line.entry).data ?? NaN) - at);
    candidates.push({ line, isSame: wanted !== "" && squeeze(prompt.text).includes(wanted), lag });
  }
  const same = candidates.filter(({ isSame }) => isSame);
  // A prompt that got no answer may have been typed again.
  if (mark !== undefined)
    return (same.find(({ line }) => line.start >= mark) ?? same[0] ?? nearest(candidates))?.line;
  return (same.length === 1 ? same[0] : nearest(same))?.line;
}

function nearest(candidates: Candidate[]): Candidate | undefined {
  return candidates.filter(({ lag }) => lag <= MAX_LAG_MS).sort((a, b) => a.lag - b.lag)[0];
}

/** Spaces, line endings and quotes change on the way into a log. */
function squeeze(text: string): string {
  return text.replace(/[\s"\\]+/g, "");
}
