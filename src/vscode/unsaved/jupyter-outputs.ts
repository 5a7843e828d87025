// Cell outputs in the .ipynb format, as the editor's own serializer writes them.
import type * as vscode from "vscode";

const STDOUT = "application/vnd.code.notebook.stdout";
const STDERR = "application/vnd.code.notebook.stderr";
const ERROR = "application/vnd.code.notebook.error";

/** `text` is the notebook of these cells, serialized without their outputs. */
export function withJupyterOutputs(text: string, outputs: (readonly vscode.NotebookCellOutput[])[]): string {
  if (outputs.every(({ length }) => length === 0)) return text;
  const notebook = JSON.parse(text) as { cells: { outputs?: object[] }[] };
  for (const [index, cell] of notebook.cells.entries()) cell.outputs &&= outputs[index]?.map(outputOf);
  return `${JSON.stringify(notebook, null, /^[ \t]+/m.exec(text)?.[0])}\n`;
}

/** The keys are in alphabetical order, as they are in the file. */
function outputOf({ items, metadata = {} }: vscode.NotebookCellOutput): object {
  const [first] = items;
  if (first?.mime === ERROR) {
    const { name, message, stack } = JSON.parse(textOf(first)) as Error;
    const original = metadata.originalError as { traceback?: string[] } | undefined;
    const traceback = original?.traceback ?? linesOf(stack ?? message);
    return { ename: name, evalue: message, output_type: "error", traceback };
  }
  if (first && items.every(({ mime }) => mime === STDOUT || mime === STDERR)) {
    const name = first.mime === STDERR ? "stderr" : "stdout";
    return { name, output_type: "stream", text: linesOf(items.map(textOf).join("")) };
  }
  const isResult = metadata.outputType === "execute_result";
  const byType = items.toSorted((a, b) => (a.mime < b.mime ? -1 : 1));
  return {
    data: Object.fromEntries(byType.map((item) => [item.mime, valueOf(item)])),
    ...(isResult && { execution_count: (metadata.executionCount as unknown) ?? null }),
    metadata: (metadata.metadata as unknown) ?? {},
    output_type: isResult ? "execute_result" : "display_data",
  };
}

function valueOf(item: vscode.NotebookCellOutputItem): unknown {
  const { mime, data } = item;
  if (mime.startsWith("text/") || mime === "image/svg+xml") return linesOf(textOf(item));
  if (mime.startsWith("image/")) return Buffer.from(data).toString("base64");
  return mime.includes("json") && data.length > 0 ? JSON.parse(textOf(item)) : textOf(item);
}

function textOf({ data }: vscode.NotebookCellOutputItem): string {
  return Buffer.from(data).toString();
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}
