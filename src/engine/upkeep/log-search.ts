// Searches the stored copies of agents' logs for what is being forgotten. A copy that only adds to the one before it
// is read from there on, so a search costs about as much as reading each session's log once.
import type { Activity } from "../../model/activity";
import type { Transcript } from "../../model/agents";
import { baseName } from "../../model/paths";
import type { Hash } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";
import { startsWith } from "../../store/objects/log-copies";
import type { ObjectReader } from "../../store/objects/object-reader";
import { PIECE_SIZE } from "../../store/packs/block";
import { Quotes } from "../../store/purge/quotes";

/** Each read starts this far back, so that nothing is missed for lying across two of them. */
export const OVERLAP_BYTES = 1024;

/** What comes before a string that is a tool's command or path: such a field's name, or another item of a list. */
const BEFORE_TOOL_INPUT =
  /(?:(?:command|cmd|input|arguments|code|pattern|glob|include|path|file|name)s?": ?|\[|", ?)$/i;

/**
 * A UUID, or the part of opencode's id that a rewind keeps. An id of plain hex may be a hash, and so the same in every log.
 */
const RECORD_ID = /"(?:uuid|id)": ?"(?:(?:[a-z]+_)?([0-9a-f]{8}-[0-9a-f-]{27})|(?:msg|prt)_(\w{20})\w{6})"/g;

/** What one copy adds to the log. */
export interface Addition {
  /** The copy that it continues. Without one, this is about all of it. */
  after: Hash | undefined;
  /** It quotes the secret, or a tool call names its file, or it is damaged and so cannot be cleared. */
  isSuspect: boolean;
  recordIds: string[];
  /** The hash of the log's first line, if that is in this part. */
  firstLine: Hash | undefined;
}

export class LogSearch {
  readonly quotes = new Quotes();
  private readonly names = new Set<string>();
  /** Results are kept, so that the search that runs under the lock reads only what is new since the plan. */
  private readonly results = new Map<string, Addition>();

  /** A tool call that names the file may have printed it in a form that no search would recognise. */
  addName(path: string): void {
    const name = Buffer.from(baseName(path.replaceAll("\\", "/")))
      .toString("latin1")
      .replace(/[^\w\x80-\xff]/g, "\\$&");
    const [before, after] = [String.raw`(?<=^|[^\w.-]|\\[nrt])`, String.raw`(?![\w-]|\.\w)`];
    // A name such as "credentials" is also a word, so it counts only in a path.
    this.names.add(name.includes(".") ? before + name + after : `/${name}${after}|${before}${name}/`);
  }

  /** `previous` is the session's copy before this one. */
  async read(
    objects: ObjectReader,
    copy: Transcript,
    previous: Transcript | undefined,
    activity: Activity,
  ): Promise<Addition> {
    const key = [copy.hash, previous?.hash, this.quotes.size, this.names.size].join();
    const known = this.results.get(key);
    if (known) return known;
    const pieces = objects.piecesOf(copy.hash);
    const after = previous && startsWith(objects, pieces, previous) ? previous : undefined;
    const start = Math.max(0, (after?.size ?? 0) - OVERLAP_BYTES);
    const names = this.names.size > 0 ? new RegExp([...this.names].join("|"), "g") : undefined;
    const found: Addition = { after: after?.hash, isSuspect: false, recordIds: [], firstLine: undefined };
    let overlap: Buffer = Buffer.alloc(0);
    for (const [index, hash] of pieces.entries()) {
      if ((index + 1) * PIECE_SIZE <= start) continue;
      if (activity.isDue()) await activity.pause({ stage: "reading", done: this.results.size });
      const piece = objects.findBase(hash)?.bytes;
      if (!piece) return { ...found, isSuspect: true };
      const bytes = Buffer.concat([overlap, piece.subarray(Math.max(0, start - index * PIECE_SIZE))]);
      if (index === 0 && !after) found.firstLine = hashOf(piece.subarray(0, lineLengthIn(piece)));
      found.isSuspect ||=
        (names !== undefined && isNamedInCall(bytes.toString("latin1"), names)) || this.quotes.areIn(bytes);
      for (const id of recordIdsIn(bytes)) found.recordIds.push(id);
      overlap = bytes.subarray(-OVERLAP_BYTES);
    }
    this.results.set(key, found);
    return found;
  }
}

/** The random ids that agents give the records of a log. A fork keeps them, even where it rewrites the rest of a line. */
export function recordIdsIn(bytes: Buffer): string[] {
  const matches = bytes.toString("latin1").matchAll(RECORD_ID);
  // Copied, or each id would keep the whole text in memory.
  return [...matches].map(([, uuid, start = ""]) => Buffer.from(uuid ?? start).toString());
}

/** Prose does not count, since an agent's own instructions mention `.env`. Outside JSON, any mention does. */
function isNamedInCall(log: string, names: RegExp): boolean {
  for (const { index } of log.matchAll(names)) {
    let start = index - 1;
    while (start >= 0 && log[start] !== "\n" && (log[start] !== '"' || log[start - 1] === "\\")) start--;
    if (log[start] !== '"' || BEFORE_TOOL_INPUT.test(log.slice(Math.max(0, start - 20), start))) return true;
  }
  return false;
}

function lineLengthIn(bytes: Buffer): number {
  const end = bytes.indexOf("\n");
  return end < 0 ? bytes.length : end;
}
