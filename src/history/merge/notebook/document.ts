// Reads a Jupyter notebook of format 4, and keeps the text of each part.
import { isUtf8 } from "node:buffer";
import { fieldsOf, itemsOf, type Fields } from "./json-text";

export interface Cell {
  json: string;
  fields: Fields;
  id: string | undefined;
  source: string;
}

export interface Notebook {
  json: string;
  fields: Fields;
  cells: Cell[];
}

export interface Layout {
  /** What comes before the JSON, such as a byte order mark. */
  start: string;
  /** Empty if the JSON is on one line. */
  newline: string;
  indent: string;
  endsWithNewline: boolean;
}

/** `undefined` unless it is a notebook. */
export function notebookText(bytes: Buffer): { json: string; layout: Layout } | undefined {
  if (!isUtf8(bytes)) return undefined;
  const text = bytes.toString();
  const json = text.trim();
  if (!isNotebook(json)) return undefined;
  const [, newline = "", indent = ""] = /^{(\r?\n)([ \t]*)/.exec(json) ?? [];
  const start = text.slice(0, text.indexOf("{"));
  return { json, layout: { start, newline, indent, endsWithNewline: text.endsWith("\n") } };
}

function isNotebook(json: string): boolean {
  let content: { nbformat?: unknown; cells?: unknown } | null;
  try {
    content = JSON.parse(json) as typeof content;
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
  const isCell = (cell: { cell_type?: unknown; source?: unknown } | null): boolean =>
    typeof cell?.cell_type === "string" && [cell.source].flat().every((line) => typeof line === "string");
  return content?.nbformat === 4 && Array.isArray(content.cells) && content.cells.every(isCell);
}

/** A JSON string cannot hold a line break, so each one in the text is layout. */
export function laidOut(json: string, from: Layout, to: Layout): string {
  if (from.newline === to.newline && from.indent === to.indent) return json;
  return json.replace(
    /\r?\n([ \t]*)/g,
    (_, indent: string) => to.newline + to.indent.repeat(indent.length / (from.indent.length || Infinity)),
  );
}

export function readNotebook(json: string): Notebook {
  const fields = fieldsOf(json);
  return { json, fields, cells: itemsOf(fields.get("cells") ?? "[]").map(readCell) };
}

export function readCell(json: string): Cell {
  const fields = fieldsOf(json);
  const lines = JSON.parse(fields.get("source") ?? "[]") as string | string[];
  return { json, fields, id: fields.get("id"), source: [lines].flat().join("") };
}
