import type { Task } from "../../model/session-state";
import { formatCount } from "../../model/wording";
import { refuseFile } from "../definition/project-file";
import { type ProseLine, proseLines } from "./markdown-lines";

const MAX_TASKS = 2000;
const MAX_TITLE = 300;

export interface Dialect {
  /** Captures the mark in the box. */
  box: RegExp;
  /** Any other mark is an open task. */
  marks: Record<string, Task["status"]>;
  countsParents: boolean;
}

export const PLAIN: Dialect = {
  box: /^\[([\sx/~-])\](?=\s|$)/i,
  marks: { x: "completed", "/": "in_progress", "-": "cancelled" },
  countsParents: true,
};

export const KIRO: Dialect = {
  box: /^\[([\sx~-])\](?:\\?\*)?(?=\s|$)/i,
  marks: { x: "completed", "-": "in_progress" },
  countsParents: false,
};

export const OPENSPEC: Dialect = {
  box: /^\[\s{0,9}([^\]\s]?)\s{0,9}\](?![([])/u,
  marks: { x: "completed" },
  countsParents: true,
};

export interface ListedTask extends Task {
  /** The headings that it stands under, the nearest first. */
  headings: string[];
  indent: number;
}

export interface TaskList {
  tasks: ListedTask[];
  /** Whether any box, a parent's included, is ticked or in progress. */
  hasStarted: boolean;
}

export function readTaskList(markdown: string, dialect: Dialect, path: string): TaskList {
  const lines = proseLines(markdown);
  const boxes: ListedTask[] = [];
  let outline: Heading[] = [];
  for (const [number, line] of lines.entries()) {
    const heading = headingOf(line, lines[number + 1]);
    if (heading) outline = [heading, ...outline.filter(({ level }) => level < heading.level)];
    const box = line.isListItem ? dialect.box.exec(line.text) : null;
    if (!box) continue;
    boxes.push({
      title:
        oneLine(line.text.slice(box[0].length).replace(/(?<=^|[\s\]])\[(P|US\d+)\](?![(])/g, "")) ||
        "Untitled task",
      status: dialect.marks[box[1]?.toLowerCase() ?? ""] ?? "pending",
      headings: outline.map(({ text }) => text),
      indent: line.indent,
    });
    if (boxes.length > MAX_TASKS)
      throw refuseFile(
        path,
        `has more than ${formatCount(MAX_TASKS)} tasks`,
        "Move finished tasks to another file.",
      );
  }
  return {
    tasks: boxes.filter((task, position) => dialect.countsParents || !isParent(task, boxes[position + 1])),
    hasStarted: boxes.some(({ status }) => status === "completed" || status === "in_progress"),
  };
}

/** Numbers decide where both tasks have one, since the indent is often missing. */
function isParent(task: ListedTask, next: ListedTask | undefined): boolean {
  if (!next) return false;
  const [own, other] = [task, next].map(({ title }) => /^[*_]*(\d+(?:\.\d+)+|\d+(?=\.))/.exec(title)?.[1]);
  return own && other ? other.startsWith(`${own}.`) : next.indent > task.indent;
}

/** The first top-level heading. */
export function readTitle(markdown: string): string | null {
  const lines = proseLines(markdown);
  return (
    lines.map((line, number) => headingOf(line, lines[number + 1])).find((heading) => heading?.level === 1)
      ?.text ?? null
  );
}

interface Heading {
  level: number;
  text: string;
}

function headingOf({ text, isListItem, indent }: ProseLine, next: ProseLine | undefined): Heading | null {
  if (isListItem || text === "") return null;
  const level = /^#{1,6}(?=\s)/.exec(text)?.[0].length;
  if (level) return { level, text: oneLine(text.slice(level)).replace(/ #+$/, "") };
  if (indent > 1 || !next || next.isListItem || !/^(={2,}|-{2,})$/.test(next.text)) return null;
  return { level: next.text.startsWith("=") ? 1 : 2, text: oneLine(text) };
}

function oneLine(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > MAX_TITLE ? `${line.slice(0, MAX_TITLE - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}
