import type * as vscode from "vscode";
import type { BlameLine } from "../../model/travel";
import type { Folders } from "../folders/folders";
import { fileAt } from "../unsaved/workspace-file";

interface Blamed {
  /** The document's version and the folder's newest checkpoint. */
  key: string;
  lines: Promise<BlameLine[]>;
  cancellation: AbortController;
}

/** The last answer for each document, which the column and the hover share. */
export class BlamedLines {
  private readonly blamed = new WeakMap<vscode.TextDocument, Blamed>();

  constructor(readonly folders: Folders) {}

  lastFor(document: vscode.TextDocument): Promise<BlameLine[]> | undefined {
    return this.blamed.get(document)?.lines;
  }

  /** `undefined` for a document that is in no folder. */
  of(document: vscode.TextDocument): Promise<BlameLine[]> | undefined {
    const file = fileAt(this.folders, document.uri);
    if (!file) return undefined;
    const key = `${document.version} ${file.folder.overview?.head}`;
    const known = this.blamed.get(document);
    if (known?.key === key) return known.lines;
    known?.cancellation.abort();
    const cancellation = new AbortController();
    // The editor's text has lost the file's own line endings and byte order mark, so the file is used if it can be.
    const text = document.isDirty || document.isUntitled ? document.getText() : undefined;
    const lines = file.folder.call("blame", { path: file.path, text }, { signal: cancellation.signal });
    this.blamed.set(document, { key, lines, cancellation });
    return lines;
  }
}
