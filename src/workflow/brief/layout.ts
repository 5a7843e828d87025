// Fitting users' text into a fixed number of characters, as Markdown in which it stays text.
import { clip, formatCount } from "../../model/wording";
import { markdownText } from "../../model/wording/markdown";

const GAP = " … ";
/** For the line that says how many items are left out. */
export const ROOM_FOR_COUNT = 40;

export interface Section {
  /** Its claim on the room, against that of the others. */
  weight: number;
  /** Gives at most `room` characters. */
  write(room: number): string;
}

/** The sections in their order. Room that one does not need goes to the others. */
export function share(room: number, sections: readonly Section[]): string[] {
  const parts = sections.map((section) => ({ ...section, text: section.write(room) }));
  let weights = parts.reduce((sum, { weight }) => sum + weight, 0);
  for (const part of parts.toSorted((a, b) => a.text.length / a.weight - b.text.length / b.weight)) {
    const own = Math.floor((room * part.weight) / weights);
    if (part.text.length > own) part.text = part.write(own);
    room -= part.text.length;
    weights -= part.weight;
  }
  return parts.map(({ text }) => text);
}

/** The items keep their order. When there is no room for all, those of the least worth are left out, the last first. */
export function list<T>(
  heading: string,
  room: number,
  items: readonly T[],
  lineOf: (item: T) => string,
  worthOf: (item: T) => number = () => 0,
): string {
  if (items.length === 0) return "";
  const lines: string[] = [];
  let [used, rest] = [heading.length + 1, items.length];
  for (const [index, item] of [...items.entries()].sort(([, a], [, b]) => worthOf(b) - worthOf(a))) {
    const line = `\n- ${lineOf(item)}`;
    used += line.length;
    if (used > room - (rest === 1 ? 0 : ROOM_FOR_COUNT)) break;
    lines[index] = line;
    rest--;
  }
  return `${heading}\n${lines.join("")}${rest > 0 ? `\n- and ${formatCount(rest)} more` : ""}`;
}

/** Escaping adds characters, so the cut comes after it, and never between a backslash and what it escapes. */
export function start(plain: string, most: number): string {
  const escaped = markdownText(clip(plain, most));
  return escaped.length <= most ? escaped : clip(escaped, most).replace(/\\+…$/, "…");
}

/** One line that leaves out the middle, since a constraint or a question often comes last. `head` is the start's share. */
export function ends(plain: string, most: number, head = 0.5): string {
  const near = nearEnds(plain, most);
  return fit(clip(near, near.length + 1), most, head, markdownText);
}

/** The same for an agent's own Markdown. In an indented code block, it keeps its lines and needs no escaping. */
export function block(plain: string, most: number, head: number): string {
  const lines = nearEnds(plain, most)
    .split(/[\n\r\u2028\u2029]/)
    .map((line) => line.replace(/\p{Cc}/gu, " ").trimEnd());
  return fit(lines.filter(Boolean).join("\n"), most, head, (text) => text.replace(/^/gm, "    "));
}

/** Only this much of each end can be shown, even if most of it is white space. */
function nearEnds(plain: string, most: number): string {
  const reach = most * 10;
  return plain.length > 2 * reach ? plain.slice(0, reach) + GAP + plain.slice(-reach) : plain;
}

function fit(text: string, most: number, head: number, toMarkdown: (text: string) => string): string {
  for (let kept = most; ;) {
    const markdown = toMarkdown(text.length <= kept ? text : cut(text, kept - GAP.length, head));
    if (markdown.length <= most || kept <= 0) return markdown;
    kept = Math.min(kept - 1, Math.floor((kept * most) / markdown.length));
  }
}

function cut(line: string, kept: number, head: number): string {
  const first = Math.max(0, Math.floor(kept * head));
  // Neither side keeps half a character, or the stump of a word.
  const before = line.slice(0, first).replace(/ \S{0,15}$|[\ud800-\udbff]$/, "");
  const after = line
    .slice(line.length - Math.max(0, kept - first))
    .replace(/^\S{0,15} |^[\udc00-\udfff]/, "");
  return `${before}${GAP}${after}`.trim();
}

/** The largest whole number in a range that fits, or else the least. */
export function largest(least: number, most: number, fits: (size: number) => boolean): number {
  while (least < most) {
    const middle = Math.ceil((least + most) / 2);
    if (fits(middle)) least = middle;
    else most = middle - 1;
  }
  return least;
}

export function inBrackets(notes: (string | false | undefined)[]): string {
  const given = notes.filter(Boolean);
  return given.length > 0 ? ` (${given.join("; ")})` : "";
}
