// Finds the lines that hold a literal text. Letter case counts only if the text has a capital.
import type { MatchedLine } from "../model/search";

const MAX_MATCHES = 1000;
const MAX_LINE = 240;
/** How much of a long line is given on each side of the match. */
const MARGIN = 60;

export class TextSearch {
  /** The text as it may be in a file. */
  readonly forms: string[];
  private readonly pattern: RegExp;
  /** A notebook is JSON, in which a cell's quotes and backslashes are escaped. */
  private readonly inNotebook: RegExp;
  private readonly longestWord: RegExp;

  constructor(text: string) {
    const flags = text === text.toLowerCase() ? "i" : "";
    const anyOf = (...texts: string[]): RegExp => new RegExp(texts.map(literally).join("|"), `g${flags}`);
    this.pattern = anyOf(text);
    this.forms = [text, JSON.stringify(text).slice(1, -1)];
    this.inNotebook = anyOf(...this.forms);
    const [word = ""] = text.split(/\W+/).sort((a, b) => b.length - a.length);
    this.longestWord = new RegExp(word, flags);
  }

  /** `path` is that of the file which holds `content`, if a file does. */
  linesIn(content: string, path?: string): MatchedLine[] {
    const pattern = path?.toLowerCase().endsWith(".ipynb") ? this.inNotebook : this.pattern;
    const found: MatchedLine[] = [];
    const endOfLine = (from: number): number => content.indexOf("\n", from) + 1 || content.length;
    let [line, start] = [1, 0];
    pattern.lastIndex = 0;
    for (let match; found.length < MAX_MATCHES && (match = pattern.exec(content));) {
      let end = endOfLine(start);
      for (; end <= match.index; line++) [start, end] = [end, endOfLine(end)];
      const column = match.index - start;
      found.push({
        line,
        column: column + 1,
        text: shown(content.slice(start, end), column, match[0].length),
      });
      pattern.lastIndex = end;
    }
    return found;
  }

  /** False if no string in this JSON can match, which is much quicker to tell than to parse it. */
  mayBeInJson(json: Buffer): boolean {
    return this.longestWord.test(json.toString("latin1"));
  }
}

function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Always a piece of the line, with all of the match. */
function shown(line: string, at: number, length: number): string {
  const margin = line.length > MAX_LINE && line.trim().length > MAX_LINE ? MARGIN : line.length;
  const before = line.slice(Math.max(0, at - margin), at).trimStart();
  const after = line.slice(at + length, at + length + margin).trimEnd();
  const text = (before + line.slice(at, at + length) + after).replace(/^\p{Cs}|\p{Cs}$/gu, "");
  // Copied, or it would keep the whole file in memory.
  return Buffer.from(text).toString();
}
