import * as vscode from "vscode";
import { toCheckpointError } from "../../model/errors";
import { ANNOTATION_LENGTH, annotationOf } from "./blame-text";
import type { BlamedLines } from "./blamed-lines";

const TYPING_MS = 300;

/** While it is on, a column before each line of the visible files says what last wrote it. */
export class BlameAnnotations implements vscode.Disposable {
  private shown: { column: vscode.TextEditorDecorationType; listeners: vscode.Disposable } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly lines: BlamedLines) {}

  get isShown(): boolean {
    return this.shown !== undefined;
  }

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
        vscode.window.onDidChangeVisibleTextEditors(() => void this.draw()),
        vscode.workspace.onDidChangeTextDocument(({ document }) => this.lines.lastFor(document) && soon()),
        this.lines.folders.onDidChange(soon),
      ),
    };
    await this.draw();
    return true;
  }

  /** The column's text for each line: empty where the line above has the same origin. */
  async annotationsOf(document: vscode.TextDocument): Promise<string[]> {
    if (!this.shown) return [];
    try {
      const texts = ((await this.lines.of(document)) ?? []).map(annotationOf);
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
      const asked = this.shown && this.lines.of(document);
      const texts = await this.annotationsOf(document);
      // A newer answer is on its way.
      if (!this.shown || !asked || asked !== this.lines.lastFor(document)) continue;
      const decorations = Array.from({ length: document.lineCount }, (_, line) => ({
        range: new vscode.Range(line, 0, line, 0),
        ...(texts[line] && { renderOptions: { before: { contentText: `\u00a0${texts[line]}` } } }),
      }));
      editor.setDecorations(this.shown.column, decorations);
    }
  }
}
