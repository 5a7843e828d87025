import type { Task } from "../../model/session-state";
import { formatCount } from "../../model/wording";
import { refuseFile } from "../definition/project-file";
import { type ProseLine, proseLines } from "./markdown-lines";
import { TaskNesting } from "./task-nesting";

const MAX_TASKS = 2000;
const MAX_TITLE = 300;
/** A star after the box or after the task's number, which it captures. Formatters escape it or add a space. */
const OPTIONAL_MARK = /^\s*(\d[\d.]*)?\\?\*(?=\s|$|\d[^*]*$)/;
/** A starred box, or the line that ties a task to its requirements. */
const SIGN_OF_KIRO = /^(\[.\]\\?\*\s|_Requirements: )/;

export interface Dialect {
  /** Captures the mark in the box. */
  box: RegExp;
  /** Any other mark is an open task. */
  marks: Record<string, Task["status"]>;
  countsParents: boolean;
}

export const PLAIN: Dialect = {
  box: /^\[([\sx/~-])\](?=\s|$|\\?\*(?!\*))/i,
  marks: { x: "completed", "/": "in_progress", "-": "cancelled" },
  countsParents: true,
};

export const KIRO: Dialect = {
  box: /^\[([\sx~-])\](?=\s|$|\\?\*(?!\*))/i,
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
  parent: ListedTask | undefined;
  /** It has the optional mark, or a task above it has. */
  isOptional: boolean;
  /** Whether it is one of the total in "step 2 of 5". */
  isCounted: boolean;
}

export interface TaskList {
  /** Every box, counted or not. */
  tasks: ListedTask[];
  /** Whether any box, a parent's included, is ticked or in progress. */
  hasStarted: boolean;
}

export function readTaskList(markdown: string, dialect: Dialect, path: string): TaskList {
  const lines = proseLines(markdown);
  const marks = marksOf(dialect, lines);
  const boxes: ListedTask[] = [];
  const nesting = new TaskNesting<ListedTask>();
  let outline: Heading[] = [];
  for (const [number, line] of lines.entries()) {
    const heading = headingOf(line, lines[number + 1]);
    if (heading) outline = [heading, ...outline.filter(({ level }) => level < heading.level)];
    if (heading || line.isListItem) nesting.closeItems(line.indent);
    const box = line.isListItem ? dialect.box.exec(line.text) : null;
    if (!box) continue;
    const text = line.text.slice(box[0].length);
    const task: ListedTask = {
      title: titleOf(text),
      status: marks[box[1]?.toLowerCase() ?? ""] ?? "pending",
      headings: outline.map(({ text }) => text),
      parent: undefined,
      isOptional: OPTIONAL_MARK.test(text),
      isCounted: true,
    };
    task.parent = nesting.add(task, line.indent);
    if (task.parent) {
      task.isOptional ||= task.parent.isOptional;
      task.parent.isCounted = dialect.countsParents;
    }
    boxes.push(task);
    if (boxes.length > MAX_TASKS)
      throw refuseFile(
        path,
        `has more than ${formatCount(MAX_TASKS)} tasks`,
        "Move finished tasks to another file.",
      );
  }
  return {
    tasks: boxes,
    hasStarted: boxes.some(({ status }) => status === "completed" || status === "in_progress"),
  };
}

/** In a Kiro list that is kept outside `.kiro`, `[-]` still means in progress and not cancelled. */
function marksOf(dialect: Dialect, lines: readonly ProseLine[]): Dialect["marks"] {
  const isKiro = dialect === PLAIN && lines.some((line) => line.isListItem && SIGN_OF_KIRO.test(line.text));
  return isKiro ? { ...dialect.marks, ...KIRO.marks } : dialect.marks;
}

/** Leaves out the optional mark, and Spec Kit's `[P]` and `[US1]` labels. */
function titleOf(text: string): string {
  const title = text.replace(OPTIONAL_MARK, "$1").replace(/(?<=^|[\s\]])\[(P|US\d+)\](?![(])/g, "");
  return oneLine(title) || "Untitled task";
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
