import * as vscode from "vscode";
import { toCheckpointError } from "../../model/errors";
import type { BlameLine } from "../../model/travel";
import type { Folders } from "../folders/folders";
import { fileAt } from "../unsaved/workspace-file";
import { ANNOTATION_LENGTH, annotationOf, HOVER_COMMANDS, hoverOf } from "./blame-text";

const TYPING_MS = 300;

interface Blamed {
  /** The document's version and the folder's newest checkpoint. */
  key: string;
  lines: Promise<BlameLine[]>;
  cancellation: AbortController;
}

/** While it is on, a column before each line of the visible files says what last wrote it. */
export class BlameAnnotations implements vscode.HoverProvider, vscode.Disposable {
  private readonly blamed = new WeakMap<vscode.TextDocument, Blamed>();
  private shown: { column: vscode.TextEditorDecorationType; listeners: vscode.Disposable } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly folders: Folders) {}

  async toggle(): Promise<boolean> {
    if (this.shown) {
      this.dispose();
      return false;
    }
    const soon = (): void => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.draw(), TYPING_MS);
    };
    this.shown = {
      column: vscode.window.createTextEditorDecorationType({
        rangeBehavior: vscode.DecorationRangeBehavior.ClosedOpen,
        before: {
          contentText: "\u00a0",
          width: `${ANNOTATION_LENGTH + 1}ch`,
          height: "100%",
          margin: "0 2ch 0 0",
          color: new vscode.ThemeColor("descriptionForeground"),
          backgroundColor: new vscode.ThemeColor("editorInlayHint.background"),
        },
      }),
      listeners: vscode.Disposable.from(
        vscode.languages.registerHoverProvider({ scheme: "file" }, this),
        vscode.window.onDidChangeVisibleTextEditors(() => void this.draw()),
        vscode.workspace.onDidChangeTextDocument(({ document }) => this.blamed.has(document) && soon()),
        this.folders.onDidChange(soon),
      ),
    };
    await this.draw();
    return true;
  }

  /** Only on the column, so that it stays out of the language's own hovers. */
  async provideHover(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.Hover | undefined> {
    const file = position.character === 0 ? fileAt(this.folders, document.uri) : undefined;
    const line = file && (await this.linesOf(document))?.[position.line];
    if (!line) return undefined;
    const { folder, path } = file;
    const saved = line.checkpoint === null ? undefined : await folder.call("show", { ref: line.checkpoint });
    const markdown = new vscode.MarkdownString(hoverOf(line, { folder: folder.key, path }, saved?.turn?.id));
    markdown.isTrusted = { enabledCommands: Object.values(HOVER_COMMANDS) };
    return new vscode.Hover(markdown, new vscode.Range(position, position));
  }

  /** The column's text for each line: empty where the line above has the same origin. */
  async annotationsOf(document: vscode.TextDocument): Promise<string[]> {
    if (!this.shown) return [];
    try {
      const texts = ((await this.linesOf(document)) ?? []).map(annotationOf);
      return texts.map((text, index) => (text === texts[index - 1] ? "" : text));
    } catch (error) {
      const { code, message } = toCheckpointError(error);
      return [code === "PATH_SKIPPED" ? "Not captured, so it has no history" : message];
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.shown?.column.dispose();
    this.shown?.listeners.dispose();
    this.shown = undefined;
  }

  private async draw(): Promise<void> {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const asked = this.shown && this.linesOf(document);
      const texts = await this.annotationsOf(document);
      // A newer answer is on its way.
      if (!this.shown || !asked || asked !== this.blamed.get(document)?.lines) continue;
      const decorations = Array.from({ length: document.lineCount }, (_, line) => ({
        range: new vscode.Range(line, 0, line, 0),
        ...(texts[line] && { renderOptions: { before: { contentText: `\u00a0${texts[line]}` } } }),
      }));
      editor.setDecorations(this.shown.column, decorations);
    }
  }

  private linesOf(document: vscode.TextDocument): Promise<BlameLine[]> | undefined {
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
