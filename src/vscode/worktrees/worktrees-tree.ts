import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { RowTree } from "../ui/row-tree";
import { folderRow, type Row } from "../ui/rows";
import { KnownWorktrees } from "./known-worktrees";
import { fileRow, unreadRow, worktreeRow } from "./worktree-rows";

/** The Worktrees view. Drawing it reads nothing. */
export class WorktreesTree extends RowTree {
  readonly known: KnownWorktrees;

  constructor(folders: Folders) {
    super("checkpoint.worktrees", folders);
    this.known = new KnownWorktrees(folders);
    this.listeners.push(
      this.known,
      this.known.onDidChange(() => this.redraw()),
      this.view.onDidChangeVisibility(({ visible }) => {
        this.known.watch(visible);
        this.redraw();
      }),
    );
  }

  protected override redraw(): void {
    if (this.view.visible) super.redraw();
  }

  protected override async topRows(): Promise<Row[]> {
    if (this.folders.all.length === 1) return super.topRows();
    return this.known.withSeveral.map((folder) => folderRow(folder, () => this.rowsOf(folder)));
  }

  protected rowsOf(folder: TrackedFolder): Promise<Row[]> {
    const rows = this.known
      .listed(folder)
      .map(([path, worktree]) =>
        worktree
          ? worktreeRow(folder, worktree, (id) =>
              this.page(id, worktree.changes, (change) => fileRow(folder, worktree, id, change)),
            )
          : unreadRow(folder, path),
      );
    return Promise.resolve(rows);
  }
}
