import * as vscode from "vscode";
import type { LineEdit } from "../../model/diff-results";
import type { PendingHunk } from "../../model/review";
import { reviewedUri } from "../stored-files/stored-uri";
import type { Mark } from "./marked-documents";
import type { PendingChanges } from "./pending-changes";

/**
 * VS Code's own gutter marks and their peek, against the reviewed file. The stable API gives them only to a source
 * control, which the Source Control view lists, so there is one only between `show` and `dispose`.
 */
export class Gutter implements vscode.QuickDiffProvider, vscode.Disposable {
  private control: vscode.SourceControl | undefined;

  constructor(private readonly pending: PendingChanges) {}

  get isShown(): boolean {
    return this.control !== undefined;
  }

  show(): void {
    if (this.control) return;
    // It has no root URI. With one, VS Code could rank it above git, and compare staged lines with the reviewed file.
    this.control = vscode.scm.createSourceControl("checkpoint", "Checkpoint Review");
    this.control.inputBox.visible = false;
    this.control.count = 0;
    this.control.quickDiffProvider = this;
  }

  provideOriginalResource(uri: vscode.Uri): vscode.Uri | undefined {
    const waiting = this.pending.waitingIn(uri);
    return waiting && waiting.file.kind !== "deleted" ? reviewedUri(waiting) : undefined;
  }

  dispose(): void {
    this.control?.dispose();
    this.control = undefined;
  }
}

/** What the title of the peek passes to a command. Lines count from 1, and a side that has none ends at 0. */
export interface PeekedChange {
  originalStartLineNumber: number;
  originalEndLineNumber: number;
  modifiedStartLineNumber: number;
  modifiedEndLineNumber: number;
}

/** VS Code makes its own diff, which may put the same added or removed lines a little higher or lower. */
export function hunksOfPeek(marks: readonly Mark[], change: PeekedChange): PendingHunk[] {
  const count = (start: number, end: number): number => (end === 0 ? 0 : end - start + 1);
  const removed = count(change.originalStartLineNumber, change.originalEndLineNumber);
  const added = count(change.modifiedStartLineNumber, change.modifiedEndLineNumber);
  const start = change.modifiedStartLineNumber - (added === 0 ? 0 : 1);
  const withLines = marks.filter(({ hunk }) => hunk.edits.length > 0);
  const under = withLines.filter(({ first, last }) => first < start + Math.max(added, 1) && start <= last);
  if (under.length > 0) return under.map(({ hunk }) => hunk);
  const isSlid = ({ beforeCount, afterStart, afterCount }: LineEdit): boolean =>
    beforeCount === removed && afterCount === added && Math.abs(afterStart - start) <= added + removed;
  const [slid, other] = withLines.filter(({ hunk }) => hunk.edits.some(isSlid));
  return slid && !other ? [slid.hunk] : [];
}
