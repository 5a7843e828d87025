// Recognises a secret where an agent's log quotes it. Only letters and digits are compared, so JSON's escapes, line
// numbers and quotation marks make no difference. A false match costs a transcript and a miss leaves a secret, so it
// leans towards matching.
import { isCommonSetting, isPlainWord, secretsIn, settingIn, SHORT_NUMBER } from "./secret-values";

/** How many letters and digits in a row make a quote: of something like a key, of a line, and of a prompt. */
const RUN = { key: 12, line: 32, prompt: 60 };
/** Anything shorter is in every long log. */
const SHORTEST = 6;
const LINE_STRIDE = 8;
/** This bounds the memory, at about 100 MB. */
const MAX_PHRASES = 1_000_000;
const SLOT_BITS = 22;

/** An escape comes first, so that its digits are not taken for the start of a number. */
const NUMBER = /\\u[0-9a-f]{4}|\d+/gi;

export class Quotes {
  private readonly lines = new Set<string>();
  private readonly phrases = new Set<string>();
  /** These count only as whole numbers, since a long log has almost any six digits within its times and ids. */
  private readonly numbers = new Set<string>();
  private readonly lengths = new Set<number>();
  /** Marks how each phrase starts, so that most places in a log need no look-up. */
  private starts: Uint8Array | undefined;

  /** It grows whenever there is more to look for. */
  get size(): number {
    return this.phrases.size + this.numbers.size;
  }

  get isFull(): boolean {
    return this.size >= MAX_PHRASES;
  }

  /** Looks for each line of a file, and for any part of a word that may be a key or a password. */
  addFile(contents: Buffer): void {
    const lines = contents
      .toString("latin1")
      // UTF-16 has them between the letters.
      .replaceAll("\0", "")
      .split(/[\r\n]+/)
      .filter(Boolean);
    for (const line of lines) {
      if (this.isFull || this.lines.has(line)) continue;
      this.lines.add(line);
      if (isCommonSetting(line, lettersOfText)) continue;
      const { name, value } = settingIn(line);
      const whole = lettersOfText(line);
      // A heading such as "[default]" says nothing, unless it is all that the file has.
      const saysSomething = lines.length === 1 || (name !== "" && lettersOfText(value) !== "");
      if (saysSomething || !isPlainWord(whole)) this.addRuns(whole, RUN.line, LINE_STRIDE);
      for (const secret of secretsIn(line, lettersOfText)) {
        const letters = lettersOfText(secret);
        const isNumber = SHORT_NUMBER.test(letters) && secret.includes(letters);
        if (!isNumber) this.addRuns(letters, RUN.key, 1);
        else if (letters.length >= SHORTEST) this.numbers.add(letters);
      }
    }
  }

  /** Looks for how a prompt or a message starts, which is the part that a brief quotes. "Go on" is anyone's. */
  addWords(text: string): void {
    const start = lettersOf(Buffer.from(text)).toString("latin1", 0, RUN.prompt);
    if (start.length >= RUN.key) this.add(start);
  }

  areIn(bytes: Buffer): boolean {
    const { starts, lengths, phrases, numbers } = this;
    if (numbers.size > 0)
      for (const [number] of bytes.toString("latin1").matchAll(NUMBER)) if (numbers.has(number)) return true;
    if (!starts) return false;
    const letters = lettersOf(bytes);
    for (let at = 0; at + SHORTEST <= letters.length; at++) {
      if (starts[slotOf(letters, at)] === 0) continue;
      for (const length of lengths) if (phrases.has(letters.toString("latin1", at, at + length))) return true;
    }
    return false;
  }

  private addRuns(letters: string, length: number, stride: number): void {
    if (letters.length < SHORTEST) return;
    for (let at = 0; at + length < letters.length; at += stride) this.add(letters.slice(at, at + length));
    this.add(letters.slice(-length));
  }

  private add(phrase: string): void {
    this.phrases.add(phrase);
    this.lengths.add(phrase.length);
    this.starts ??= new Uint8Array(2 ** SLOT_BITS);
    this.starts[slotOf(Buffer.from(phrase, "latin1"), 0)] = 1;
  }
}

function slotOf(letters: Buffer, start: number): number {
  let hash = 0;
  for (let at = start; at < start + SHORTEST; at++) hash = Math.imul(hash ^ (letters[at] ?? 0), 0x9e3779b1);
  return hash >>> (32 - SLOT_BITS);
}

const BACKSLASH = 0x5c;
const LETTER_U = 0x75;
const ESCAPED = new Set(Buffer.from("bfnrt"));
/** Every byte beyond ASCII counts as a letter. */
const IS_LETTER = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte > 127 || /[a-z0-9]/i.test(String.fromCharCode(byte))),
);

function lettersOfText(latin1: string): string {
  return lettersOf(Buffer.from(latin1, "latin1")).toString("latin1");
}

/** Any run of backslashes starts one escape, because JSON is often nested in JSON. */
function lettersOf(bytes: Buffer): Buffer {
  const letters = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (IS_LETTER[byte] === 0) continue;
    if (at > 0 && bytes[at - 1] === BACKSLASH) {
      if (ESCAPED.has(byte)) continue;
      const digits = byte === LETTER_U ? bytes.toString("latin1", at + 1, at + 5) : "";
      if (/^[0-9a-f]{4}$/i.test(digits)) {
        const code = parseInt(digits, 16);
        if (IS_LETTER[code] !== 0) length += letters.write(String.fromCharCode(code), length);
        at += digits.length;
        continue;
      }
    }
    letters[length++] = byte;
  }
  return letters.subarray(0, length);
}
