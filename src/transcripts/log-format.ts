// Every agent's log is JSON, one entry to a line. None of the formats is promised to stay, so a line that is not as
// expected says nothing, and is no error.
import * as z from "zod";

/** What one line says. A later part with the same `id` replaces the earlier one. */
export type Part =
  | { kind: "prompt"; text: string; id?: string }
  | { kind: "reply"; text: string; id?: string }
  | { kind: "call"; id: string; name: string; input: unknown }
  | { kind: "result"; id: string; text: string; hasFailed: boolean }
  /** The conversation goes on from one that is in another file. */
  | { kind: "past" };

export interface LogFormat {
  /** Gives a function that takes the entries in order, from any line on. */
  reader(): (entry: unknown) => Part[];
  /** Where the turn begins whose prompt is on this line. Without it, the turn begins with that line. */
  startOfTurn?(log: Buffer, prompt: Line): number;
}

export interface Line {
  start: number;
  /** After its line break. */
  end: number;
  entry: unknown;
}

const NEWLINE = 0x0a;

export function* linesOf(log: Buffer, from = 0): Generator<Line> {
  for (let start = from, end; start < log.length; start = end) {
    end = log.indexOf(NEWLINE, start) + 1 || log.length;
    yield lineAt(log, start, end);
  }
}

/** The nearest comes first. */
export function* linesBefore(log: Buffer, offset: number): Generator<Line> {
  for (let end = offset, start; end > 0; end = start) {
    start = end > 1 ? log.lastIndexOf(NEWLINE, end - 2) + 1 : 0;
    yield lineAt(log, start, end);
  }
}

function lineAt(log: Buffer, start: number, end: number): Line {
  try {
    return { start, end, entry: JSON.parse(new TextDecoder().decode(log.subarray(start, end))) };
  } catch (error) {
    // The agent may have been in the middle of writing it.
    if (error instanceof SyntaxError) return { start, end, entry: undefined };
    throw error;
  }
}

export function saysAnything(log: Buffer, format: LogFormat): boolean {
  const read = format.reader();
  for (const { entry } of linesOf(log)) if (read(entry).length > 0) return true;
  return false;
}

/** Reads the entries of one shape, and passes over all others. */
export function reading<Shape extends z.ZodType>(
  shape: Shape,
  read: (entry: z.output<Shape>) => Part | Part[],
): (entry: unknown) => Part[] {
  return (entry) => {
    const { success, data } = shape.safeParse(entry);
    return success ? [read(data)].flat() : [];
  };
}

export function anyOf(...readers: ((entry: unknown) => Part[])[]): (entry: unknown) => Part[] {
  return (entry) => readers.flatMap((read) => read(entry));
}

/** A string, or a list of blocks of which some have a text. */
export const textContent = z.unknown().transform((content) =>
  [content]
    .flat()
    .flatMap((block) =>
      typeof block === "string" ? block : (z.object({ text: z.string() }).safeParse(block).data?.text ?? []),
    )
    .join("\n"),
);

export function said(kind: "prompt" | "reply", text: string, id?: string): Part[] {
  return text.trim() === "" ? [] : [{ kind, text, id }];
}
