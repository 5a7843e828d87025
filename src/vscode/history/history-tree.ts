import * as vscode from "vscode";
import type { Checkpoint } from "../../model/checkpoint";
import { formatCount } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { TreeRedraw } from "../ui/tree-redraw";
import { Grouping, type Run } from "./grouping";
import * as rows from "./rows";
import type { Row } from "./rows";
import type { ViewOptions } from "./view-options";

const PAGE = 200;

/** The History view. VS Code asks for rows only while it is visible. */
export class HistoryTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new TreeRedraw(() => this.view.visible);
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view: vscode.TreeView<Row>;
  private readonly listeners: vscode.Disposable;
  private readonly groupings = new WeakMap<TrackedFolder, Grouping>();
  /** How long the user has made each paged list. */
  private readonly lengths = new Map<string, number>();

  constructor(
    private readonly folders: Folders,
    private readonly options: ViewOptions,
  ) {
    this.view = vscode.window.createTreeView("checkpoint.history", { treeDataProvider: this });
    this.listeners = vscode.Disposable.from(
      folders.onDidChange(() => this.redraw()),
      options.onDidChange(() => this.redraw()),
    );
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row;
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    try {
      return (await this.changed.load(parent, () => (parent ? parent.children?.() : this.topRows()))) ?? [];
    } catch (error) {
      return [rows.errorRow(parent?.id ?? "top", error)];
    }
  }

  loadMore(list: string): void {
    this.lengths.set(list, this.lengthOf(list) + PAGE);
    this.redraw();
  }

  dispose(): void {
    vscode.Disposable.from(this.listeners, this.view, this.changed).dispose();
  }

  private redraw(): void {
    const branches = new Set(this.folders.all.flatMap((folder) => this.branchOf(folder) ?? []));
    this.view.message =
      branches.size > 0 ? plainText(`Only checkpoints on ${[...branches].join(", ")}`) : undefined;
    this.changed.request();
  }

  private async topRows(): Promise<Row[]> {
    const [first, second] = this.folders.all;
    if (first && !second) return this.historyRows(first);
    return this.folders.all.map((folder) => rows.folderRow(folder, () => this.historyRows(folder)));
  }

  private async historyRows(folder: TrackedFolder): Promise<Row[]> {
    const problem = folder.protection.detail ? [rows.problemRow(folder)] : [];
    if (!folder.overview?.head) return problem;

    const branch = this.branchOf(folder);
    const length = this.lengthOf(folder.key);
    const listed = await folder.call("list", { branch, limit: length + 1 });
    const hasMore = listed.length > length;
    const grouping = this.groupings.get(folder) ?? new Grouping();
    this.groupings.set(folder, grouping);
    const sections = grouping.sections(listed.slice(0, length), this.options.get("byDay"));
    return [
      ...problem,
      ...(listed.length === 0 && branch ? [rows.noteRow(folder, `No checkpoints on ${branch} yet`)] : []),
      ...sections.map((section) =>
        rows.sectionRow(folder, section, hasMore && section === sections.at(-1), () =>
          section.runs.map((run) => this.runRow(folder, run)),
        ),
      ),
      ...(hasMore ? [rows.moreRow(folder.key)] : []),
    ];
  }

  private runRow(folder: TrackedFolder, run: Run): Row {
    const rowOf = (checkpoint: Checkpoint): Row =>
      rows.checkpointRow(folder, checkpoint, () => this.changeRows(folder, checkpoint));
    if (run.checkpoints.length === 1) return rowOf(run.checkpoints[0]);
    return rows.foldRow(folder, run, () => run.checkpoints.map(rowOf));
  }

  private async changeRows(folder: TrackedFolder, checkpoint: Checkpoint): Promise<Row[]> {
    const { changes } = await folder.call("show", { ref: checkpoint.id });
    const length = this.lengthOf(checkpoint.id);
    const left = changes.length - length;
    return [
      ...changes.slice(0, length).map((change) => rows.changeRow(folder, checkpoint, change)),
      ...(left > 0 ? [rows.moreRow(checkpoint.id, `${formatCount(left)} left`)] : []),
    ];
  }

  private branchOf({ overview }: TrackedFolder): string | undefined {
    return (this.options.get("branchOnly") && overview?.branch) || undefined;
  }

  private lengthOf(list: string): number {
    return this.lengths.get(list) ?? PAGE;
  }
}
