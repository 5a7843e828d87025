import * as vscode from "vscode";
import { messageOf } from "../../model/errors";
import { filesOfTurn, idsOf } from "../../model/review";
import { plural } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { ViewOptions } from "../history/view-options";
import { RowTree } from "../ui/row-tree";
import { errorRow, folderRow, type Row } from "../ui/rows";
import { setContext } from "../ui/run-command";
import { listedFiles, listedTurns, type ListedFile } from "./list-order";
import type { PendingChanges } from "./pending-changes";
import { fileRow, keptRow, turnRow } from "./pending-rows";
import { countLines } from "./pending-text";

/** Older turns start folded. */
const OPEN_TURNS = 3;

/** The Changes to Review view. It is there only while something waits, or is kept and not committed. */
export class PendingTree extends RowTree {
  /** Of the rows that were asked to be revealed. */
  private readonly parents = new WeakMap<Row, Row | undefined>();

  constructor(
    folders: Folders,
    private readonly pending: PendingChanges,
    private readonly options: ViewOptions,
    private readonly log: vscode.LogOutputChannel,
  ) {
    super("checkpoint.pending", folders);
    this.listeners.push(
      pending.onDidChange(() => this.redraw()),
      options.onDidChange(() => this.redraw()),
    );
  }

  get badge(): vscode.ViewBadge | undefined {
    return this.view.badge;
  }

  /** The folders that have rows. With none, the view is hidden. */
  get shownFolders(): TrackedFolder[] {
    return this.folders.all.filter((folder) => {
      const { files, kept } = this.pending.reviewOf(folder);
      // A history that cannot be read at all is reported by the other views.
      const hasFailed = folder.hasAgent && folder.overview && this.pending.failureOf(folder);
      return files.length > 0 || kept.length > 0 || hasFailed;
    });
  }

  /** The files' rows from top to bottom, with those that are folded or on a later page. */
  get files(): ListedFile[] {
    const isByTurn = this.options.get("pendingBy") === "turn";
    return this.folders.all.flatMap((folder) => listedFiles(folder, this.pending.reviewOf(folder), isByTurn));
  }

  get selection(): readonly Row[] {
    return this.view.selection;
  }

  getParent(row: Row): Row | undefined {
    return this.parents.get(row);
  }

  /** Selects a file's row if the list is in sight, and leaves the focus. It never rejects. */
  async reveal({ folder, path, turn }: ListedFile): Promise<void> {
    if (!this.view.visible) return;
    const leadsThere = ({ target, contextValue }: Row): boolean =>
      target.folder === folder.key &&
      (contextValue === "pendingFolder" ||
        (target.turn === turn && (contextValue === "pendingTurn" || target.path === path)));
    try {
      let row = (await this.topRows()).find(leadsThere);
      while (row?.children) {
        const child: Row | undefined = (await row.children()).find(leadsThere);
        if (child) this.parents.set(child, row);
        row = child;
      }
      if (row) await this.view.reveal(row, { select: true, focus: false });
    } catch (error) {
      // VS Code refuses a row that it has not drawn yet.
      this.log.debug(`Could not show the row of ${path}: ${messageOf(error)}`);
    }
  }

  protected override redraw(): void {
    const reviews = this.folders.all.map((folder) => this.pending.reviewOf(folder));
    const count = reviews.reduce((sum, { files }) => sum + files.length, 0);
    this.view.badge = count > 0 ? { value: count, tooltip: `${plural(count, "file")} to review` } : undefined;
    void setContext("showsPending", this.shownFolders.length > 0);
    void setContext("hasPending", count > 0);
    void setContext("pendingBy", this.options.get("pendingBy"));
    super.redraw();
  }

  protected override async topRows(): Promise<Row[]> {
    if (this.folders.all.length === 1) return super.topRows();
    return this.shownFolders.map((folder) => {
      const { files } = this.pending.reviewOf(folder);
      return {
        ...folderRow(folder, () => this.rowsOf(folder)),
        target: { folder: folder.key, hunks: idsOf(files) },
        description: files.length > 0 && `${plural(files.length, "file")} ${countLines(files)}`.trim(),
        contextValue: files.length > 0 ? "pendingFolder" : undefined,
      };
    });
  }

  protected rowsOf(folder: TrackedFolder): Promise<Row[]> {
    const failure = this.pending.failureOf(folder);
    return Promise.resolve([...(failure ? [errorRow(folder.key, failure)] : []), ...this.changesOf(folder)]);
  }

  private changesOf(folder: TrackedFolder): Row[] {
    const review = this.pending.reviewOf(folder);
    if (review.files.length === 0) return review.kept.length > 0 ? [keptRow(folder, review)] : [];
    if (this.options.get("pendingBy") === "file")
      return this.page(`${folder.key}:files`, review.files, (file) => fileRow(folder, review, file));
    const turns = listedTurns(review);
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    return this.page(`${folder.key}:turns`, turns, (turn) => {
      const files = filesOfTurn(review, turn.id);
      const children = (): Row[] =>
        this.page(`${folder.key}:${turn.id}`, files, (file) => fileRow(folder, review, file, turn.id));
      const collapsibleState = turns.indexOf(turn) < OPEN_TURNS ? Expanded : Collapsed;
      return { ...turnRow(folder, turn, files, children), collapsibleState };
    });
  }
}
