// A notebook's unsaved text is what saving it would write, so it can be compared and merged with its file.
import { isUtf8 } from "node:buffer";
import * as vscode from "vscode";
import { formatBytes } from "../../model/wording";
import { tabOf, type DocumentKind } from "./document-kind";
import { withJupyterOutputs } from "./jupyter-outputs";

/** Outputs can be of any size, and every checkpoint reads them. */
const MAX_BYTES = 16 * 1024 * 1024;
/** A serializer that hangs must not hold up every checkpoint. Other processes wait 3 seconds for a window. */
const ANSWER_TIMEOUT_MS = 2500;

const lastRead = new WeakMap<vscode.NotebookDocument, { version: string; text: Promise<string> }>();

export const notebooks: DocumentKind<vscode.NotebookDocument> = {
  all: () => vscode.workspace.notebookDocuments,
  versionOf,
  open: (file) => vscode.workspace.openNotebookDocument(file),
  show,
  isActive: (notebook) => vscode.window.activeNotebookEditor?.notebook === notebook,

  hasUnsavedText(notebook) {
    if (!notebook.isUntitled) return notebook.isDirty;
    // A REPL and the Interactive Window are untitled notebooks too, in tabs of other kinds.
    const hasTab = tabOf(notebook, vscode.TabInputNotebook) !== undefined;
    return hasTab && notebook.getCells().some(({ document }) => document.getText() !== "");
  },

  textOf(notebook) {
    const [version, last] = [versionOf(notebook), lastRead.get(notebook)];
    const text = last?.version === version ? last.text : serialize(notebook);
    lastRead.set(notebook, { version, text });
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error("its extension did not answer")), ANSWER_TIMEOUT_MS);
      void text.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  },

  async openUntitled(uri, { notebookType }) {
    await vscode.commands.executeCommand("vscode.openWith", uri, notebookType, { preview: false });
    return vscode.workspace.openNotebookDocument(uri);
  },

  async prepareEdit(notebook, text) {
    const { cells, metadata = {} } = await vscode.commands.executeCommand<vscode.NotebookData>(
      "vscode.executeDataToNotebook",
      notebook.notebookType,
      new TextEncoder().encode(text),
    );
    await show(notebook);
    return () => {
      const edit = new vscode.WorkspaceEdit();
      edit.set(notebook.uri, [
        vscode.NotebookEdit.updateNotebookMetadata(metadata),
        vscode.NotebookEdit.replaceCells(new vscode.NotebookRange(0, notebook.cellCount), cells),
      ]);
      return vscode.workspace.applyEdit(edit);
    };
  },
};

/** A cell's text and the notebook's own version reach the extension in separate messages. */
function versionOf(notebook: vscode.NotebookDocument): string {
  return [notebook, ...notebook.getCells().map(({ document }) => document)]
    .map(({ version }) => version)
    .join();
}

/** VS Code garbles the bytes of outputs that are passed to this command, which crashes the serializer. */
async function serialize(notebook: vscode.NotebookDocument): Promise<string> {
  const { notebookType, metadata } = notebook;
  const outputs = notebook.getCells().map((cell) => cell.outputs);
  const cells = notebook.getCells().map(({ kind, document, metadata, executionSummary }) => ({
    kind,
    value: document.getText(),
    languageId: document.languageId,
    metadata,
    executionSummary,
  }));
  const bytes = await vscode.commands.executeCommand<Uint8Array | undefined>(
    "vscode.executeNotebookToData",
    notebookType,
    { cells, metadata } satisfies vscode.NotebookData,
  );
  if (!bytes || !isUtf8(bytes)) throw new Error("its format is not text");
  const bare = Buffer.from(bytes).toString();
  const text = notebookType === "jupyter-notebook" ? withJupyterOutputs(bare, outputs) : bare;
  if (Buffer.byteLength(text) > MAX_BYTES) throw new Error(`it is over ${formatBytes(MAX_BYTES)}`);
  return text;
}

function show(notebook: vscode.NotebookDocument): Thenable<vscode.NotebookEditor> {
  return vscode.window.showNotebookDocument(notebook, {
    viewColumn: tabOf(notebook, vscode.TabInputNotebook)?.group.viewColumn,
    preview: false,
  });
}
