// Every answer passes through here. The limits are in bytes, since no token is shorter than one.
import { CheckpointError } from "../../model/errors";
import { formatCount } from "../../model/wording";

const MAX_ANSWER_BYTES = 8000;
const MAX_LINE_BYTES = 2000;
const CLOSING_LINE_BYTES = 200;

export function cutLine(line: string): string {
  const { read } = new TextEncoder().encodeInto(line, new Uint8Array(MAX_LINE_BYTES));
  if (read === line.length) return line;
  return `${line.slice(0, read)}… [${formatCount(line.length - read)} more characters]`;
}

/** As many lines from `start` on as one answer holds, with room for a closing line. */
export function fitting(lines: readonly string[], start = 0): string[] {
  const shown: string[] = [];
  let room = MAX_ANSWER_BYTES - CLOSING_LINE_BYTES;
  for (const whole of lines.slice(start)) {
    const line = cutLine(whole);
    room -= Buffer.byteLength(line) + 1;
    if (room < 0) break;
    shown.push(line);
  }
  return shown;
}

export function withCursor(shown: readonly string[], next: string | undefined): string {
  return [...shown, ...(next === undefined ? [] : [`[More: call again with cursor "${next}".]`])].join("\n");
}

export function page(lines: readonly string[], cursor = "0"): string {
  if (!/^\d+$/.test(cursor) || Number(cursor) >= lines.length) throw badCursor();
  const shown = fitting(lines, Number(cursor));
  const next = Number(cursor) + shown.length;
  return withCursor(shown, next < lines.length ? String(next) : undefined);
}

/** For the answer to a write, which must not be repeated to get another page. */
export function firstPage(lines: readonly string[], whereElse = "checkpoint_status"): string {
  const shown = fitting(lines);
  const rest = lines.length - shown.length;
  return [...shown, ...(rest > 0 ? [`[${formatCount(rest)} more lines: see ${whereElse}.]`] : [])].join("\n");
}

export function badCursor(): CheckpointError {
  return new CheckpointError(
    "INVALID_INPUT",
    "That cursor does not belong to this answer, or the answer has changed.",
    "Leave it out to start from the first page.",
  );
}
