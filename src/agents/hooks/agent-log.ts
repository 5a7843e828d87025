// Where a payload lacks something, the end of the agent's own log often has it. A log is JSON, one entry on each line.
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { systemCode } from "../../model/errors";
import { Payload } from "./payload";

/** One entry can hold a command's whole output several times. */
const TAIL_BYTES = 4 * 1024 * 1024;
const NEWLINE = 10;

/** The entries near the end whose text holds `word`, newest first. There are none in a log that cannot be read. */
export function* latestEntries(path: string | undefined, word: string): Generator<Payload> {
  const tail = path === undefined ? Buffer.alloc(0) : readTail(path);
  for (let rest = tail, at; (at = rest.lastIndexOf(word)) >= 0;) {
    const start = rest.lastIndexOf(NEWLINE, at) + 1;
    const end = rest.indexOf(NEWLINE, at);
    // The first line may be cut, and the last half written. Neither parses, so each is an entry with no fields.
    yield Payload.parse(rest.toString("utf8", start, end < 0 ? rest.length : end));
    rest = rest.subarray(0, start);
  }
}

export function latestEntry(
  path: string | undefined,
  word: string,
  isWanted: (entry: Payload) => boolean,
): Payload | undefined {
  for (const entry of latestEntries(path, word)) if (isWanted(entry)) return entry;
  return undefined;
}

function readTail(path: string): Buffer {
  try {
    // Without the flag, opening a named pipe would wait for ever.
    const descriptor = openSync(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
    try {
      const { size } = fstatSync(descriptor);
      const tail = Buffer.allocUnsafe(Math.min(size, TAIL_BYTES));
      return tail.subarray(0, readSync(descriptor, tail, 0, tail.length, size - tail.length));
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    // The event is recorded without what the log would have added.
    if (systemCode(error)) return Buffer.alloc(0);
    throw error;
  }
}
