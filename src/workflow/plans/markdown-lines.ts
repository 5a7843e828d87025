/** A line that a reader sees as prose, less its block quote marks and comments. */
export interface ProseLine {
  /** In columns. */
  indent: number;
  isListItem: boolean;
  /** What follows the indent and any list markers. */
  text: string;
}

interface Fence {
  marks: string;
  indent: number;
  quotes: number;
  /** The indent of the list item that holds it, or -1. */
  owner: number;
}

/** Left in a list that was written by redirecting a program's output. */
const COLOUR_CODE = /[^\P{Cc}\s]\[[\d;]{0,20}m/gu;
const LIST_MARKERS = /^(?:(?:[-*+]|\d{1,9}[.)])\s+){1,9}/;

/** Leaves out front matter, code fences and HTML comments. */
export function proseLines(markdown: string): ProseLine[] {
  const lines = withoutFrontMatter(markdown.replace(COLOUR_CODE, "").split(/\r\n?|\n/));
  const prose: ProseLine[] = [];
  const comments = new Comments(lines);
  let fence: Fence | undefined;
  let itemIndent = -1;
  for (const [number, raw] of lines.entries()) {
    if (fence) {
      const line = splitLine(raw);
      const hasLeftContainer = line.quotes < fence.quotes || (line.isListItem && line.indent <= fence.owner);
      if (hasLeftContainer || closes(fence, line)) fence = undefined;
      if (!hasLeftContainer) continue;
    }
    const line = splitLine(comments.strip(raw, number));
    if (line.isListItem) itemIndent = line.indent;
    else if (line.indent === 0 && line.text !== "") itemIndent = -1;
    const marks = /^(`{3,}(?!`)(?=[^`]*$)|~{3,})/.exec(line.text)?.[0];
    if (marks) {
      const owner = line.isListItem || line.indent > itemIndent ? itemIndent : -1;
      fence = { marks, indent: line.textIndent, quotes: line.quotes, owner };
    }
    prose.push(marks ? { ...line, text: "" } : line);
  }
  return prose;
}

type SplitLine = ProseLine & { quotes: number; textIndent: number };

function splitLine(raw: string): SplitLine {
  const lead = /^[\s>]*/.exec(raw)?.[0] ?? "";
  const markers = LIST_MARKERS.exec(raw.slice(lead.length))?.[0] ?? "";
  const indent = lead.slice(lead.lastIndexOf(">") + 1).replaceAll("\t", "    ").length;
  return {
    indent,
    textIndent: indent + markers.length,
    quotes: lead.split(">").length - 1,
    isListItem: markers !== "",
    text: raw.slice(lead.length + markers.length).trimEnd(),
  };
}

function closes(fence: Fence, { text, indent, isListItem, quotes }: SplitLine): boolean {
  const isInPlace = !isListItem && quotes === fence.quotes && indent < fence.indent + 4;
  return isInPlace && text.startsWith(fence.marks) && /^(`+|~+)$/.test(text);
}

function withoutFrontMatter(lines: string[]): string[] {
  const opening = lines[0]?.trimEnd();
  if (opening !== "---" && opening !== "+++") return lines;
  const end = lines.findIndex((line, number) => number > 0 && [opening, "..."].includes(line.trimEnd()));
  // Without a key at its start, the first line is only a rule.
  const first = lines.slice(1, end).find((line) => !/^\s*(#|$)/.test(line)) ?? "";
  return end > 0 && /^[\w-]+\s*[:=]/.test(first) ? lines.slice(end + 1) : lines;
}

class Comments {
  private isOpen = false;

  constructor(private readonly lines: readonly string[]) {}

  strip(line: string, number: number): string {
    const codeOrComment = /`{1,3}[^`]+`{1,3}|<!--/g;
    let kept = "";
    for (let position = 0; ;) {
      if (this.isOpen) {
        const end = line.indexOf("-->", position);
        if (end === -1) return kept;
        this.isOpen = false;
        position = end + 3;
      }
      codeOrComment.lastIndex = position;
      let match = codeOrComment.exec(line);
      while (match && match[0] !== "<!--") match = codeOrComment.exec(line);
      if (!match || !this.opens(line, match.index, number)) return kept + line.slice(position);
      kept += line.slice(position, match.index);
      this.isOpen = true;
      position = match.index + 2;
    }
  }

  /** In the middle of a line, `<!--` with no end of its own is only text. */
  private opens(line: string, start: number, number: number): boolean {
    if (line.includes("-->", start + 2) || /^[\s>]*$/.test(line.slice(0, start))) return true;
    for (let next = number + 1; next < this.lines.length; next++) {
      const mark = /<!--|-->/.exec(this.lines[next] ?? "")?.[0];
      if (mark) return mark === "-->";
    }
    return false;
  }
}
