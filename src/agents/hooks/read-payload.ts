// Reads the one JSON object on standard input. Memory is bounded, and the input need not be closed.
import { markedEncoding } from "../../model/decode-text";
import { Payload } from "./payload";

const MAX_STRING = 4_000_000;
/** Once this much is kept, later strings are cut to the length of a path. */
const ROOMY_TOTAL = 12_000_000;
const MAX_LATE_STRING = 4096;
const MAX_TOTAL = 24_000_000;

export async function readPayload(input: AsyncIterable<Buffer>): Promise<Payload> {
  const json = new ShortenedJson();
  for await (const text of decode(input)) {
    json.add(text);
    if (json.isComplete) break;
  }
  if (json.length > MAX_TOTAL) throw new Error("The hook's input is too large to read.");
  const text = json.toString().trim();
  if (text === "") throw new Error("The hook's input is empty.");
  try {
    if (text.startsWith("{")) return new Payload(JSON.parse(text));
  } catch {
    // The parser's own message quotes the input, which must stay out of the log.
  }
  throw new Error("The hook's input is not a JSON object.");
}

async function* decode(input: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let start = Buffer.alloc(0);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of input) {
    if (decoder) yield decoder.decode(chunk, { stream: true });
    else if ((start = Buffer.concat([start, chunk])).length >= 2) {
      decoder = new TextDecoder(markedEncoding(start));
      yield decoder.decode(start, { stream: true });
    }
  }
  if (!decoder) yield start.toString();
}

/** Passes over the inside of a string much faster than a character at a time. */
function endOfRun(text: string, from: number): number {
  const run = /[^"\\]*(?:\\.[^"\\]*){0,1000}/y;
  run.lastIndex = from;
  return run.test(text) ? run.lastIndex : from;
}

/** JSON text without the ends of its longest strings, so that a huge edit still gives up its path. */
class ShortenedJson {
  isComplete = false;
  length = 0;
  private readonly kept: string[] = [];
  private depth = 0;
  private isInString = false;
  private isDropping = false;
  private room = 0;
  private escape: "none" | "begun" | number = "none";

  add(text: string): void {
    let from = 0;
    let at = 0;
    for (; at < text.length && !this.isComplete; at++) {
      if (this.isDropping && this.escape === "none" && (at = endOfRun(text, at)) === text.length) break;
      const character = text.charAt(at);
      if (!this.isInString) this.readStructure(character);
      else if (this.escape !== "none") this.readEscape(character);
      else if (character === '"') {
        if (this.isDropping) from = at;
        this.isInString = this.isDropping = false;
      } else {
        if (this.room-- === 0) {
          this.keep(text, from, at);
          this.isDropping = true;
        }
        if (character === "\\") this.escape = "begun";
      }
    }
    if (!this.isDropping) this.keep(text, from, at);
  }

  toString(): string {
    return this.kept.join("");
  }

  private readStructure(character: string): void {
    if (character === '"') {
      this.isInString = true;
      this.room = this.length < ROOMY_TOTAL ? MAX_STRING : MAX_LATE_STRING;
    } else if (character === "{") this.depth++;
    else if (character === "}") this.isComplete = --this.depth === 0;
  }

  /** A number is how many digits of a `\u` escape are still to come. */
  private readEscape(character: string): void {
    if (typeof this.escape === "number") this.escape = this.escape - 1 || "none";
    else this.escape = character === "u" ? 4 : "none";
  }

  private keep(text: string, from: number, to: number): void {
    this.length += to - from;
    if (this.length <= MAX_TOTAL) this.kept.push(text.slice(from, to));
  }
}
