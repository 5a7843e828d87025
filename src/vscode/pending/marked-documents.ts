import * as vscode from "vscode";
import type { MarkedText, PendingHunk } from "../../model/review";
import type { ChangedFiles, ReviewedSource } from "../stored-files/stored-files";
import { documentsAt, placeOf } from "../unsaved/documents";
import { textDocuments } from "../unsaved/text-documents";
import type { WorkspaceFile } from "../unsaved/workspace-file";
import type { PendingChanges } from "./pending-changes";

const TYPING_MS = 250;

/** A hunk, and its first and last line in a document. One that has no lines there is on the line that follows it. */
export interface Mark {
  hunk: PendingHunk;
  first: number;
  last: number;
}

/** Where the pending hunks are in each open document, saved or not. Documents in which nothing waits cost nothing. */
export class MarkedDocuments implements ReviewedSource, vscode.Disposable {
  private readonly asked = new WeakMap<vscode.TextDocument, { version: number; text: Promise<MarkedText> }>();
  private readonly answered = new WeakMap<vscode.TextDocument, MarkedText>();
  private readonly typing = new Map<vscode.TextDocument, NodeJS.Timeout>();
  private readonly changed = new vscode.EventEmitter<ChangedFiles>();
  /** Those files' marks, or their reviewed texts, may have changed. */
  readonly onDidChange = this.changed.event;
  private readonly listeners: vscode.Disposable;

  constructor(private readonly pending: PendingChanges) {
    this.listeners = vscode.Disposable.from(
      pending.onDidChangeFiles((files) => this.forget(files)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        const file = this.pending.waitingIn(document.uri);
        if (!file) return;
        clearTimeout(this.typing.get(document));
        const settle = (): void => {
          this.typing.delete(document);
          this.forget({ folder: file.folder, paths: [file.path] });
        };
        this.typing.set(document, setTimeout(settle, TYPING_MS));
      }),
    );
  }

  /** In the order of the document, after those of its name and its mode. */
  async marksOf(document: vscode.TextDocument): Promise<Mark[]> {
    const waiting = this.pending.waitingIn(document.uri);
    if (!waiting || waiting.file.kind === "deleted") return [];
    const { hunks } = await this.textOf(document, waiting);
    const isWhole = ({ id, kind }: PendingHunk): boolean =>
      kind !== "lines" && !hunks.some((each) => each.id === id);
    const wholes = waiting.file.hunks.filter(isWhole);
    return [...wholes.map((hunk) => ({ ...hunk, edits: [] })), ...hunks].map((hunk) =>
      markOf(hunk, document),
    );
  }

  /** The text that the marks' edits lead from. */
  async reviewedTextOf(document: vscode.TextDocument): Promise<string | null> {
    const waiting = this.pending.waitingIn(document.uri);
    return waiting ? (await this.textOf(document, waiting)).reviewed : null;
  }

  /** Tells whether a hunk is among the document's present marks or in the list. Call it before `marksOf` reads new ones. */
  hasShown(document: vscode.TextDocument): (hunk: PendingHunk) => boolean {
    const hunks = [
      ...(this.answered.get(document)?.hunks ?? []),
      ...(this.pending.waitingIn(document.uri)?.file.hunks ?? []),
    ];
    return ({ id }) => hunks.some((each) => each.id === id);
  }

  /** Unsaved typing is in it too, so that no diff shows that as an agent's. */
  async reviewedOf(file: WorkspaceFile): Promise<Uint8Array | { path: string }> {
    const waiting = this.pending.waitingAt(file);
    const document = documentsAt(textDocuments, file, file.folder).find(({ isDirty }) => isDirty);
    if (!document || waiting?.file.kind === "deleted") return { path: waiting?.file.from ?? file.path };
    const reviewed = waiting && (await this.textOf(document, waiting)).reviewed;
    return vscode.workspace.encode(reviewed ?? document.getText(), { encoding: document.encoding });
  }

  dispose(): void {
    for (const timer of this.typing.values()) clearTimeout(timer);
    vscode.Disposable.from(this.listeners, this.changed).dispose();
  }

  private textOf(document: vscode.TextDocument, { folder, path }: WorkspaceFile): Promise<MarkedText> {
    const { version } = document;
    const known = this.asked.get(document);
    if (known?.version === version) return known.text;
    // The editor's text has lost the file's own line endings and byte order mark, so the file is used if it can be.
    const text = folder.call("markedText", { path, text: document.isDirty ? document.getText() : undefined });
    this.asked.set(document, { version, text });
    text.then(
      (marked) => this.answered.set(document, marked),
      // The caller gets the error, and the next one asks again.
      () => this.asked.get(document)?.text === text && this.asked.delete(document),
    );
    return text;
  }

  private forget(files: ChangedFiles): void {
    const paths = new Set<string | undefined>(files.paths);
    for (const document of vscode.workspace.textDocuments)
      if (this.asked.has(document) && paths.has(placeOf(document, files.folder)?.path))
        this.asked.delete(document);
    this.changed.fire(files);
  }
}

function markOf(hunk: PendingHunk, { lineCount }: vscode.TextDocument): Mark {
  const [start, end] = [hunk.edits[0], hunk.edits.at(-1)];
  const within = (line: number): number => Math.min(line, lineCount - 1);
  if (!start || !end) return { hunk, first: 0, last: hunk.kind === "file" ? lineCount - 1 : 0 };
  const last = hunk.kind === "file" ? lineCount : end.afterStart + Math.max(end.afterCount, 1) - 1;
  return { hunk, first: within(start.afterStart), last: within(last) };
}
