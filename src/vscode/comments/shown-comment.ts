import * as vscode from "vscode";
import type { ReviewComment } from "../../model/review";
import { describeWait } from "../../model/wording/comments";
import type { WorkspaceFile } from "../unsaved/workspace-file";

/** One comment, alone in its thread. VS Code passes this object to the commands of its buttons. */
export class ShownComment implements vscode.Comment {
  readonly author = { name: "You" };
  /** A string is shown as plain text. VS Code puts the edited text here before it runs a command. */
  body: string;
  mode = vscode.CommentMode.Preview;
  /** As the store has it. A draft has none: it was refused, or was delivered while it was being edited. */
  stored: ReviewComment | undefined;

  constructor(
    readonly thread: vscode.CommentThread,
    readonly file: WorkspaceFile,
    text: string,
  ) {
    this.body = text;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
  }

  get isEditing(): boolean {
    return this.mode === vscode.CommentMode.Editing;
  }

  /** Counts from 1. */
  get line(): number {
    return (this.thread.range?.end.line ?? 0) + 1;
  }

  /** Text that is being typed is left alone. */
  show(stored: ReviewComment): void {
    this.stored = stored;
    const { line, text } = stored;
    this.setLabel(describeWait(stored));
    if (this.isEditing) return;
    if (this.line !== line) this.thread.range = new vscode.Range(line - 1, 0, line - 1, 0);
    if (this.body !== text || this.thread.comments.length === 0) this.draw(vscode.CommentMode.Preview, text);
  }

  edit(): void {
    this.thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.draw(vscode.CommentMode.Editing, this.body);
  }

  stopEditing(stored: ReviewComment): void {
    this.draw(vscode.CommentMode.Preview, stored.text);
    this.show(stored);
  }

  /** `why` says why nothing waits for the agent. */
  makeDraft(why: string): void {
    this.stored = undefined;
    this.setLabel(why);
  }

  private setLabel(label: string): void {
    if (this.thread.label !== label) this.thread.label = label;
  }

  private draw(mode: vscode.CommentMode, body: string): void {
    Object.assign(this, { mode, body });
    this.thread.comments = [this];
  }
}
