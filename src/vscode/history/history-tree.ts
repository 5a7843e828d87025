import type { Checkpoint } from "../../model/checkpoint";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { RowTree } from "../ui/row-tree";
import { Grouping, type Run } from "./grouping";
import * as rows from "./rows";
import type { Row } from "./rows";
import type { ViewOptions } from "./view-options";

/** The History view. */
export class HistoryTree extends RowTree {
  private readonly groupings = new WeakMap<TrackedFolder, Grouping>();

  constructor(
    folders: Folders,
    private readonly options: ViewOptions,
  ) {
    super("checkpoint.history", folders);
    this.listeners.push(options.onDidChange(() => this.redraw()));
  }

  protected override message(): string | undefined {
    const branches = new Set(this.folders.all.flatMap((folder) => this.branchOf(folder) ?? []));
    return branches.size > 0 ? plainText(`Only checkpoints on ${[...branches].join(", ")}`) : undefined;
  }

  protected async rowsOf(folder: TrackedFolder): Promise<Row[]> {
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
    return this.page(checkpoint.id, changes, (change) => rows.changeRow(folder, checkpoint, change));
  }

  private branchOf({ overview }: TrackedFolder): string | undefined {
    return (this.options.get("branchOnly") && overview?.branch) || undefined;
  }
}
