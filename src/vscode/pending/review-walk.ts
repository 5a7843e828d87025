import * as vscode from "vscode";
import pLimit from "p-limit";
import type { Verdict } from "../../model/pages/review-messages";
import { idsOf, type PendingHunk } from "../../model/review";
import { plural } from "../../model/wording";
import type { Notifier } from "../ui/notifier";
import { isSameFile, type WorkspaceFile } from "../unsaved/workspace-file";
import type { ReviewActions } from "./actions";
import { isUnder, rowAfter, type ListedFile } from "./list-order";
import type { Mark, MarkedDocuments } from "./marked-documents";
import type { PendingChanges, WaitingFile } from "./pending-changes";
import type { PendingTabs } from "./pending-tabs";
import { describeHunk, titleOfTurn, turnsOf } from "./pending-text";
import type { PendingTree } from "./pending-tree";

type Direction = 1 | -1;

/** How long an editor may take to scroll, or to read a file that was written under it. */
const EDITOR_WAIT_MS = 2000;

/** Where the user is. A file that is not shown as text has no editor, and is taken as one change. */
interface Position {
  file: WorkspaceFile;
  editor: vscode.TextEditor | undefined;
  marks: Mark[];
  /** The one at the cursor. */
  mark: Mark | undefined;
}

/** Goes from change to change, in the list's order, and keeps or undoes the one at the cursor. */
export class ReviewWalk {
  /** Each key starts from where the one before it left the cursor. */
  private readonly inTurn = pLimit(1);
  /** The file in which a key is keeping or undoing a change. */
  private settlingIn: WorkspaceFile | undefined;
  /** Tells apart the hunks that share a line, as a new name and a new mode do. */
  private revealed: string | undefined;
  /** The turn that is being gone through, while the list is by turn. */
  private turn: string | undefined;

  constructor(
    private readonly list: PendingTree,
    private readonly pending: PendingChanges,
    private readonly documents: MarkedDocuments,
    private readonly tabs: PendingTabs,
    private readonly actions: ReviewActions,
    private readonly notifier: Notifier,
  ) {}

  move(direction: Direction): Promise<void> {
    return this.inTurn(async () => this.moveFrom(await this.position(), direction));
  }

  /** At the first of these hunks. */
  async open(waiting: WaitingFile, hunks: readonly string[] = [], turn?: string): Promise<void> {
    this.turn = turn;
    const editor = await this.tabs.open(waiting);
    const marks = editor ? await this.documents.marksOf(editor.document) : [];
    const mark = marks.find(({ hunk }) => hunks.includes(hunk.id)) ?? marks[0];
    if (editor && mark) await this.reveal(editor, mark);
  }

  /** A key that is pressed before the next change is on the screen is dropped. */
  async settle(verdict: Verdict): Promise<void> {
    const pressedIn = this.tabs.activeFile();
    if (isSameFile(pressedIn, this.settlingIn)) return;
    this.settlingIn = pressedIn;
    await this.inTurn(async () => {
      if (!pressedIn) await this.leave(undefined, 1);
      else if (isSameFile(pressedIn, this.tabs.activeFile())) await this.settleAtCursor(verdict);
    }).finally(() => {
      if (this.settlingIn === pressedIn) this.settlingIn = undefined;
    });
  }

  /** Nothing is acted on unseen: if the cursor is in no change, or its change is out of sight, this only shows one. */
  private async settleAtCursor(verdict: Verdict): Promise<void> {
    const waiting = this.tabs.active();
    const shownIn = waiting && this.tabs.editorOf(waiting)?.document;
    const wasShown = shownIn && this.documents.hasShown(shownIn);
    const position = await this.position();
    const row = position && this.rowAt(position, 1);
    if (!waiting || !row || (position.editor && !position.mark)) return this.moveFrom(position, 1);
    const { editor, mark, marks } = position;
    const { folder, path } = waiting;
    // The tab has the file's old text, or a preview of it.
    if (!editor && waiting.file.hunks.some(({ kind }) => kind === "lines")) return this.enter(row, 1);
    if (mark && !wasShown?.(mark.hunk)) return this.actions.sayChanged();
    if (editor && mark && !isInSight(editor, mark)) return this.enter(row, 1, mark.hunk.id);
    const version = editor?.document.version;
    const before = this.list.files;
    const hunks = mark ? [mark.hunk.id] : idsOf([waiting.file]);
    if (!(await this.actions[verdict](folder, { hunks, paths: [path] }))) return;
    const later = mark ? marks.slice(marks.indexOf(mark) + 1).map(({ hunk }) => hunk.id) : [];
    // Until the editor has reloaded an undone file, the other hunks' line numbers do not fit its text.
    if (verdict === "undo" && editor && later.length > 0 && mark?.hunk.edits.length)
      await untilEditor(vscode.workspace.onDidChangeTextDocument, () => editor.document.version !== version);
    await this.tabs.closeSettled([waiting]);
    // A rename that is undone takes the file's other hunks to its old name.
    const rest = this.list.files.find(
      (each) =>
        each.folder === folder && each.turn === row.turn && [path, waiting.file.from].includes(each.path),
    );
    const next = rest?.file.hunks.find(
      (hunk) => isUnder(row.turn, hunk) && (later.includes(hunk.id) || rest.path !== path),
    );
    if (rest && next) await this.enter(rest, 1, next.id);
    else await this.leave(row, 1, before);
  }

  private async position(): Promise<Position | undefined> {
    const file = this.tabs.activeFile();
    if (!file) return undefined;
    const shown = this.tabs.editorOf(file);
    const marks = shown ? await this.documents.marksOf(shown.document) : [];
    const editor = this.pending.waitingAt(file)?.file.kind === "deleted" ? undefined : shown;
    const line = editor?.selection.active.line ?? 0;
    const here = marks.filter(({ first, last }) => first <= line && line <= last);
    const mark = here.find(({ hunk }) => hunk.id === this.revealed) ?? here[0];
    return { file, editor, marks, mark };
  }

  /** The row that the user is in. A file that several turns changed has several. */
  private rowAt({ file, editor, marks, mark }: Position, direction: Direction): ListedFile | undefined {
    const rows = this.list.files.filter((row) => isSameFile(row, file));
    const near = mark ?? (editor && markBeyond(editor, marks, direction));
    const nearRows = rows.filter(({ turn }) => near && isUnder(turn, near.hunk));
    return (mark ? nearRows : rows).find(({ turn }) => turn === this.turn) ?? nearRows[0] ?? rows[0];
  }

  private async moveFrom(position: Position | undefined, direction: Direction): Promise<void> {
    const row = position && this.rowAt(position, direction);
    if (row && position.editor) {
      const { editor, mark } = position;
      const marks = position.marks.filter((each) => each === mark || isUnder(row.turn, each.hunk));
      const next = mark ? marks[marks.indexOf(mark) + direction] : markBeyond(editor, marks, direction);
      if (next) {
        await this.reveal(editor, next);
        return this.arrive(row, next.hunk);
      }
    }
    // From a file in which nothing waits, the review starts at its beginning.
    await this.leave(row, direction);
  }

  /** To the row that follows in the list, and from the last to the first. */
  private async leave(
    from: ListedFile | undefined,
    direction: Direction,
    before = this.list.files,
  ): Promise<void> {
    const ordered = (rows: ListedFile[]): ListedFile[] => (direction === 1 ? rows : rows.toReversed());
    const next = rowAfter(from, ordered(before), ordered(this.list.files));
    if (next) await this.enter(next, direction);
    else this.notifier.brief("Nothing waits for review.");
  }

  private async enter(row: ListedFile, direction: Direction, id?: string): Promise<void> {
    const editor = this.tabs.editorOf(row) ?? (await this.tabs.open(row));
    const all = editor ? await this.documents.marksOf(editor.document) : [];
    const marks = all.filter(({ hunk }) => isUnder(row.turn, hunk));
    const mark = all.find(({ hunk }) => hunk.id === id) ?? marks.at(direction === 1 ? 0 : -1);
    if (editor && mark) await this.reveal(editor, mark);
    const hunk = mark?.hunk ?? row.file.hunks.find((each) => isUnder(row.turn, each));
    if (hunk) this.arrive(row, hunk);
  }

  private arrive(row: ListedFile, hunk: PendingHunk): void {
    this.turn = row.turn;
    void this.list.reveal(row);
    this.announce(row, hunk);
  }

  /** It ends once the change is in sight, so that the next key acts on it. */
  private async reveal(editor: vscode.TextEditor, mark: Mark): Promise<void> {
    const { hunk, first, last } = mark;
    this.revealed = hunk.id;
    editor.selection = new vscode.Selection(first, 0, first, 0);
    // With the line above, or Keep and Undo could stay out of sight.
    const lines = new vscode.Range(Math.max(first - 1, 0), 0, last, 0);
    editor.revealRange(lines, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    await untilEditor(vscode.window.onDidChangeTextEditorVisibleRanges, () => isInSight(editor, mark));
  }

  /** A diff has no line above a hunk to say what it is and which prompt made it. */
  private announce(at: WorkspaceFile, hunk: PendingHunk): void {
    const file = this.pending.waitingAt(at)?.file;
    const [turn] = turnsOf(this.pending.reviewOf(at.folder), [hunk]);
    const left = idsOf(this.pending.all.map((each) => each.file)).length;
    const parts = [
      `${plural(left, "change")} to review`,
      file && describeHunk(file, hunk),
      turn && titleOfTurn(turn, 50),
    ];
    this.notifier.brief(parts.filter(Boolean).join(" · "));
  }
}

function markBeyond(
  { selection }: vscode.TextEditor,
  marks: readonly Mark[],
  direction: Direction,
): Mark | undefined {
  const { line } = selection.active;
  return direction === 1
    ? marks.find(({ first }) => first > line)
    : marks.findLast(({ last }) => last < line);
}

function isInSight({ visibleRanges }: vscode.TextEditor, { first, last }: Mark): boolean {
  return visibleRanges.some(({ start, end }) => start.line <= last && first <= end.line);
}

/** The editor reports what it has done a moment later. This gives up silently, since it may have been closed. */
function untilEditor<Event>(event: vscode.Event<Event>, isDone: () => boolean): Promise<void> {
  if (isDone()) return Promise.resolve();
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(done, EDITOR_WAIT_MS);
    const listener = event(() => isDone() && done());
  });
}
