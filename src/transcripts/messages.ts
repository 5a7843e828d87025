// From the parts of a log to the messages that a person reads.
import type { Message, TurnConversation } from "../model/conversation";
import { clip, formatCount } from "../model/wording";
import type { Part } from "./log-format";

const MAX_MESSAGES = 1000;
const [MAX_SAID, MAX_TOOL_TEXT, MAX_SUBJECT] = [50_000, 8000, 200];
/** The first of these that a tool's input has says most about the call. */
const SUBJECT_FIELDS = [
  ...["command", "cmd", "pattern", "query", "url"],
  ...["file_path", "filePath", "notebook_path", "path", "dir_path", "description", "subject"],
];

export class Messages {
  private readonly all = new Map<string | number, Message>();

  /** `folder` ends in a separator, and is left out of the paths that name calls. */
  constructor(private readonly folder: string) {}

  add(part: Part): void {
    if (part.kind === "past") return;
    if (part.kind === "call") this.all.set(`call ${part.id}`, callOf(part.name, part.input, this.folder));
    else if (part.kind === "result") {
      const call = this.all.get(`call ${part.id}`);
      if (call?.kind === "tool")
        Object.assign(call, { result: withoutMiddle(part.text, MAX_TOOL_TEXT), hasFailed: part.hasFailed });
    } else
      this.all.set(part.id ?? this.all.size, { kind: part.kind, text: withoutMiddle(part.text, MAX_SAID) });
  }

  get last(): Message | undefined {
    return [...this.all.values()].at(-1);
  }

  finish(): Pick<TurnConversation, "messages" | "omitted"> {
    const messages = [...this.all.values()];
    const [count, at] = [messages.length - MAX_MESSAGES, MAX_MESSAGES / 2];
    return count > 0
      ? { messages: messages.toSpliced(at, count), omitted: { count, at } }
      : { messages, omitted: null };
  }
}

/** As a message shows it, but with its middle. */
export function wholeTextOf(part: Exclude<Part, { kind: "past" }>): string {
  return part.kind === "call" ? plainText(inputOf(part.input)) : part.text;
}

function inputOf(given: unknown): unknown {
  return typeof given === "string" ? parsed(given) : (given ?? {});
}

function callOf(name: string, given: unknown, folder: string): Message {
  const input = inputOf(given);
  const fields = new Map(typeof input === "object" && input !== null ? Object.entries(input) : []);
  const subject = SUBJECT_FIELDS.map((field): unknown => fields.get(field)).find(
    (value) => typeof value === "string",
  );
  return {
    kind: "tool",
    name: clip(name, MAX_SUBJECT),
    subject: clip(
      (subject?.startsWith(folder) ? subject.slice(folder.length) : subject) ??
        (typeof input === "string" ? input : ""),
      MAX_SUBJECT,
    ),
    input: withoutMiddle(plainText(input), MAX_TOOL_TEXT),
    result: null,
    hasFailed: false,
  };
}

/** Some tools take JSON in a string, and others a script or a patch. */
function parsed(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch (error) {
    if (error instanceof SyntaxError) return input;
    throw error;
  }
}

/** One field to a line. Unlike JSON, it shows a file's text with its line breaks. */
function plainText(value: unknown, depth = 0): string {
  if (typeof value !== "object" || value === null) return String(value);
  if (depth > 8) return "…";
  return Object.entries(value)
    .map(([name, inner]) => {
      const text = plainText(inner, depth + 1).trimEnd();
      const isOneLine = typeof inner !== "object" && !text.includes("\n");
      const label = Array.isArray(value) ? `${Number(name) + 1}.` : `${name}:`;
      return isOneLine ? `${label} ${text}` : `${label}\n${text.replace(/^/gm, "  ")}`;
    })
    .join("\n");
}

function withoutMiddle(text: string, most: number): string {
  if (text.length <= most) return text;
  const [start, end] = [text.slice(0, most / 2), text.slice(-most / 2)].map((half) =>
    half.replace(/^\p{Cs}|\p{Cs}$/gu, ""),
  );
  return `${start}\n… ${formatCount(text.length - most)} characters left out …\n${end}`;
}
