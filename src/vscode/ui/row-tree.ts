import * as vscode from "vscode";
import { formatCount } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { errorRow, folderRow, type Row } from "./rows";
import { TreeRedraw } from "./tree-redraw";

const PAGE = 200;

/** A sidebar view with rows for each folder. VS Code asks for rows only while it is visible. */
export abstract class RowTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new TreeRedraw(() => this.view.visible);
  readonly onDidChangeTreeData = this.changed.event;
  protected readonly view: vscode.TreeView<Row>;
  protected readonly listeners: vscode.Disposable[];
  /** How long the user has made each paged list. */
  private readonly lengths = new Map<string, number>();

  constructor(
    private readonly viewId: string,
    protected readonly folders: Folders,
  ) {
    this.view = vscode.window.createTreeView(viewId, { treeDataProvider: this });
    this.listeners = [
      folders.onDidChange(() => this.redraw()),
      this.view.onDidChangeVisibility(() => this.changed.noteVisibility()),
      vscode.commands.registerCommand(`${viewId}.loadMore`, (list: string) => this.loadMore(list)),
    ];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row;
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    try {
      return (await this.changed.load(parent, () => (parent ? parent.children?.() : this.topRows()))) ?? [];
    } catch (error) {
      return [errorRow(parent?.id ?? "top", error)];
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, this.view, this.changed).dispose();
  }

  protected abstract rowsOf(folder: TrackedFolder): Promise<Row[]>;

  /** Shown above the rows. */
  protected message(): string | undefined {
    return undefined;
  }

  protected redraw(): void {
    this.view.message = this.message();
    this.changed.request();
  }

  protected lengthOf(list: string, first = PAGE): number {
    if (!this.lengths.has(list) && first !== PAGE) this.lengths.set(list, first);
    return this.lengths.get(list) ?? PAGE;
  }

  /** As many of a list's rows as the user has asked for.  */
  protected page<Item>(list: string, items: readonly Item[], rowOf: (item: Item) => Row): Row[] {
    const length = this.lengthOf(list);
    const left = items.length - length;
    return [...items.slice(0, length).map(rowOf), ...(left > 0 ? [this.moreRow(list, left)] : [])];
  }

  /** The row that lengthens `list`. */
  protected moreRow(list: string, left?: number): Row {
    return {
      id: `${list}:more`,
      target: {},
      label: "Load more",
      description: left === undefined ? undefined : `${formatCount(left)} left`,
      iconPath: new vscode.ThemeIcon("ellipsis"),
      command: { title: "Load More", command: `${this.viewId}.loadMore`, arguments: [list] },
    };
  }

  protected async topRows(): Promise<Row[]> {
    const [first, second] = this.folders.all;
    if (first && !second) return this.rowsOf(first);
    return this.folders.all.map((folder) => folderRow(folder, () => this.rowsOf(folder)));
  }

  private loadMore(list: string): void {
    this.lengths.set(list, this.lengthOf(list) + PAGE);
    this.redraw();
  }
}
