import * as vscode from "vscode";
import { messageOf } from "../../model/errors";
import { formatCount } from "../../model/wording";
import { capitalized, plainText } from "../ui/plain-text";
import { Gutter } from "./gutter";
import type { Mark, MarkedDocuments } from "./marked-documents";
import type { PendingChanges, WaitingFile } from "./pending-changes";
import { keysOf } from "./keys";
import { oldTextOf } from "./old-text";
import { describeHunk, describeTurn, titleOfTurn, turnsOf } from "./pending-text";

const SETTING = "checkpoint.review.inEditor";
const PROMPT_LENGTH = 70;

export function marksAreOn(): boolean {
  return vscode.workspace.getConfiguration().get(SETTING, true);
}

/** Pending hunks in the ordinary text editor: a tint, the gutter, the old text in a hover, and Keep and Undo above each. */
export class EditorMarks implements vscode.CodeLensProvider, vscode.HoverProvider, vscode.Disposable {
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;
  private readonly written = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("checkpoint.pendingLineBackground"),
    borderColor: new vscode.ThemeColor("checkpoint.pendingLineBorder"),
    borderStyle: "dashed",
    borderWidth: "1px 0",
  });
  /** A rule where lines were taken out and none put in. */
  private readonly removed = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: new vscode.ThemeColor("editorGutter.deletedBackground"),
    borderStyle: "dashed",
    borderWidth: "1px 0 0 0",
  });
  readonly gutter: Gutter;
  private readonly listeners: vscode.Disposable;
  /** Even a provider with no lenses is asked about every document, at every pause in typing. */
  private providers: vscode.Disposable | undefined;
  private drawings = 0;
  private readonly logged = new Set<string>();

  constructor(
    private readonly pending: PendingChanges,
    private readonly documents: MarkedDocuments,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.gutter = new Gutter(pending);
    this.listeners = vscode.Disposable.from(
      documents.onDidChange(() => this.draw()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration(SETTING) && this.draw(),
      ),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const waiting = this.pending.waitingIn(document.uri);
    if (!waiting) return [];
    return (await this.marksOf(document)).flatMap((mark) => this.lensesOf(waiting, mark));
  }

  async provideHover(
    document: vscode.TextDocument,
    { line }: vscode.Position,
  ): Promise<vscode.Hover | undefined> {
    const mark = (await this.marksOf(document)).find(
      ({ hunk, first, last }) => hunk.kind === "lines" && first <= line && line <= last,
    );
    const reviewed = mark && (await this.documents.reviewedTextOf(document));
    const text = mark && reviewed && oldTextOf(mark.hunk, reviewed, document.languageId);
    return text ? new vscode.Hover(text, document.lineAt(line).range) : undefined;
  }

  dispose(): void {
    this.drawings++;
    this.providers?.dispose();
    vscode.Disposable.from(
      this.listeners,
      this.gutter,
      this.written,
      this.removed,
      this.lensesChanged,
    ).dispose();
  }

  private async draw(): Promise<void> {
    const drawing = ++this.drawings;
    const editors = vscode.window.visibleTextEditors;
    if (marksAreOn() && this.pending.hasAny) {
      this.providers ??= vscode.Disposable.from(
        vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
        vscode.languages.registerHoverProvider({ scheme: "file" }, this),
      );
      this.lensesChanged.fire();
      // The sides of a diff have no column, and no gutter marks.
      if (editors.some(({ document, viewColumn }) => viewColumn && this.pending.waitingIn(document.uri)))
        this.gutter.show();
    } else {
      this.providers?.dispose();
      this.providers = undefined;
      this.gutter.dispose();
    }
    for (const editor of editors) {
      const { document } = editor;
      const { version } = document;
      const marks = await this.marksOf(document);
      if (drawing !== this.drawings) return;
      if (version === document.version) this.decorate(editor, marks);
    }
  }

  private decorate(editor: vscode.TextEditor, marks: readonly Mark[]): void {
    // A file that is tinted from top to bottom is only harder to read.
    const edits = marks.flatMap(({ hunk }) => (hunk.kind === "lines" ? hunk.edits : []));
    const rangesOf = (isRemoval: boolean): vscode.Range[] =>
      edits
        .filter(({ afterCount }) => (afterCount === 0) === isRemoval)
        .map(
          ({ afterStart, afterCount }) =>
            new vscode.Range(afterStart, 0, afterStart + Math.max(afterCount - 1, 0), 0),
        );
    editor.setDecorations(this.written, rangesOf(false));
    editor.setDecorations(this.removed, rangesOf(true));
  }

  /** Nobody asked for marks, so a failure goes to the log, once. The list still has the file. */
  private async marksOf(document: vscode.TextDocument): Promise<Mark[]> {
    try {
      return marksAreOn() ? await this.documents.marksOf(document) : [];
    } catch (error) {
      const failure = `Could not mark the changes to review in ${document.uri.fsPath}: ${messageOf(error)}`;
      if (!this.logged.has(failure)) this.log.warn(failure);
      this.logged.add(failure);
      return [];
    }
  }

  private lensesOf({ folder, path, file }: WaitingFile, { hunk, first }: Mark): vscode.CodeLens[] {
    const lens = (title: string, tooltip: string, command: string, given: object): vscode.CodeLens =>
      new vscode.CodeLens(new vscode.Range(first, 0, first, 0), {
        title,
        tooltip,
        command: `checkpoint.${command}`,
        arguments: [{ folder: folder.key, path, ...given }],
      });
    const hunks = [hunk.id];
    const lenses = [
      lens("$(check)\u00a0Keep", `Keep this change (${keysOf("keep")})`, "keepPending", { hunks }),
      lens("$(discard)\u00a0Undo", `Undo this change (${keysOf("undo")})`, "undoPending", {
        hunks,
      }),
    ];
    const turns = turnsOf(this.pending.reviewOf(folder), [hunk]);
    const [newest] = turns;
    if (!newest) return lenses;
    const what = describeHunk(file, hunk);
    const earlier = turns.length > 1 ? ` (and ${formatCount(turns.length - 1)} earlier)` : "";
    const title = `${what ? `${capitalized(what)} · ` : ""}${titleOfTurn(newest, PROMPT_LENGTH)}${earlier}`;
    const tooltip = turns.map(describeTurn).join("\n\n");
    return [...lenses, lens(plainText(title), tooltip, "compareWithPrevious", { turn: newest.id })];
  }
}
