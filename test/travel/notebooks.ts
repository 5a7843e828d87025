// Notebooks as Jupyter writes them.
import { splitLines } from "../../src/history/line-diff";

export function cell(id: string | undefined, source: string, fields: object = {}) {
  const empty = { cell_type: "code", execution_count: null, id, metadata: {}, outputs: [] };
  return { ...empty, source: splitLines(source), ...fields };
}

export function ran(count: number, text: string) {
  return { execution_count: count, outputs: [{ name: "stdout", output_type: "stream", text: [text] }] };
}

export function notebook(cells: object[], fields: object = {}, indent = 1) {
  return `${JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5, ...fields }, null, indent)}\n`;
}

export function sourcesIn(text: string): string[] {
  return JSON.parse(text).cells.map(({ source }) => [source].flat().join(""));
}
