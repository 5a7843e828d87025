import { totalChanges, type Checkpoint } from "../../model/checkpoint";
import { plural } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { RowTree } from "../ui/row-tree";
import { base, errorRow, noteRow, type Row } from "../ui/rows";
import { FolderHistory } from "./folder-history";
import { graphRunRow, graphSectionRow } from "./graph-rows";
import type { Entry } from "./grouping";
import * as rows from "./rows";
import { turnOf, type Turn } from "./turn";
import type { NetChange, TurnFiles } from "./turn-files";
import { netChangeRow, partRow, rebaseRow, turnRow } from "./turn-rows";
import type { ViewOptions } from "./view-options";

/** They stand above the user's own history, which must stay in sight. */
const FIRST_GRAPH_RUNS = 5;

/** The History view. */
export class HistoryTree extends RowTree {
  private readonly histories = new WeakMap<TrackedFolder, FolderHistory>();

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

  protected override redraw(): void {
    const [only, second] = this.folders.all;
    const thread = second ? undefined : only?.shownThread;
    this.view.description = thread && `thread ${thread}`;
    super.redraw();
  }

  protected async rowsOf(folder: TrackedFolder): Promise<Row[]> {
    const problem = folder.protection.detail ? [rows.problemRow(folder)] : [];
    if (!folder.overview?.head) return [...problem, ...this.graphRows(folder)];

    const branch = this.branchOf(folder);
    const length = this.lengthOf(folder.key);
    const history = this.historyOf(folder);
    const { search } = this.options;
    if (search !== undefined) return [...problem, ...(await this.foundRows(folder, search))];
    const listed = await history.list(length, branch);
    const hasMore = listed.length > length;
    const by = this.options.get("groupBy");
    const sections = history.grouping.sections(listed, { by, length });
    return [
      ...problem,
      ...this.graphRows(folder),
      ...(listed.length === 0 && branch ? [noteRow(folder, `No checkpoints on ${branch} yet`)] : []),
      ...sections.map((section) =>
        rows.sectionRow(folder, section, hasMore && (by === "session" || section === sections.at(-1)), () =>
          Promise.all(section.entries.map((entry) => this.entryRow(folder, entry, listed))),
        ),
      ),
      ...(hasMore ? [this.moreRow(folder.key)] : []),
    ];
  }

  private graphRows(folder: TrackedFolder): Row[] {
    const count = folder.overview?.graphThreadCount ?? 0;
    if (count === 0) return [];
    const list = `${folder.key}:graphs`;
    return [
      graphSectionRow(folder, count, async () => {
        const limit = this.lengthOf(list, FIRST_GRAPH_RUNS);
        const runs = await folder.call("graphRuns", { limit });
        return [
          ...runs.map((run) => graphRunRow(folder, run, () => this.stepRows(folder, run.latest.thread))),
          ...(count > limit ? [this.moreRow(list, count - limit)] : []),
        ];
      }),
    ];
  }

  private async stepRows(folder: TrackedFolder, thread: string): Promise<Row[]> {
    const list = `${folder.key}:steps:${thread}`;
    const length = this.lengthOf(list);
    const steps = await folder.call("list", { thread, limit: length + 1 });
    return [
      ...steps.slice(0, length).map((step) => {
        // A thread that was forked from a step lists it too, and a row's id must be its own.
        const id = `graph:${step.id}`;
        const row = rows.checkpointRow(folder, step, () => this.changeRows(folder, step, id));
        return { ...row, id: base(folder, id).id };
      }),
      ...(steps.length > length ? [this.moreRow(list)] : []),
    ];
  }

  /** Flat, since a match is often only a part of its turn. */
  private async foundRows(folder: TrackedFolder, search: string): Promise<Row[]> {
    const length = this.lengthOf(folder.key);
    const found = await this.historyOf(folder).search(search, length, this.branchOf(folder));
    const hasMore = found.length > length;
    const shown = found.slice(0, length);
    return [
      rows.searchRow(folder, search, shown.length, hasMore),
      ...shown.map((checkpoint) => this.checkpointRow(folder, checkpoint)),
      ...(hasMore ? [this.moreRow(folder.key)] : []),
    ];
  }

  private async entryRow(folder: TrackedFolder, entry: Entry, listed: readonly Checkpoint[]): Promise<Row> {
    const { kind, checkpoints } = entry;
    const [newest, second] = checkpoints;
    if (newest.turn)
      return this.turnRow(folder, turnOf(newest.turn, checkpoints, listed, folder.overview?.sessions ?? []));
    const members = (): Row[] => checkpoints.map((checkpoint) => this.checkpointRow(folder, checkpoint));
    if (kind === "rebase") return rebaseRow(folder, entry, members);
    if (kind === "plain" && second) return rows.foldRow(folder, entry, members);
    const row = this.checkpointRow(folder, await this.historyOf(folder).recounted(newest));
    return second ? rows.withLastChild(row, this.checkpointRow(folder, second)) : row;
  }

  /** A turn whose files cannot be read keeps its row and its checkpoints, and says why inside. */
  private async turnRow(folder: TrackedFolder, turn: Turn): Promise<Row> {
    const [read] = await Promise.allSettled([this.historyOf(folder).filesOf(turn)]);
    const members = { icon: "layers", label: plural(turn.checkpoints.length, "checkpoint") };
    return turnRow(folder, turn, read.status === "fulfilled" ? read.value : undefined, () => [
      ...(read.status === "fulfilled"
        ? this.fileRows(folder, turn, read.value)
        : [errorRow(turn.id, read.reason)]),
      ...this.earlierRows(folder, turn),
      partRow(folder, `${turn.id}:members`, { ...members, tooltip: "Saved during this turn" }, () =>
        turn.checkpoints.map((checkpoint) => this.checkpointRow(folder, checkpoint)),
      ),
    ]);
  }

  private fileRows(folder: TrackedFolder, { id }: Turn, { own, others }: TurnFiles): Row[] {
    const page = (list: string, changes: NetChange[]): Row[] =>
      this.page(list, changes, (change) => netChangeRow(folder, list, change));
    const list = `${id}:others`;
    const words = {
      icon: "organization",
      label: "Meanwhile",
      description: plural(others.length, "other change"),
      tooltip: "Changed during this turn by someone else, or by someone unknown",
    };
    const meanwhile = others.length > 0 ? [partRow(folder, list, words, () => page(list, others))] : [];
    return [...page(`${id}:own`, own), ...meanwhile];
  }

  private earlierRows(folder: TrackedFolder, { id, start }: Turn): Row[] {
    if (!start || totalChanges(start.counts) === 0) return [];
    const list = `${id}:earlier`;
    const words = {
      icon: "arrow-left",
      label: "Before the prompt",
      description: plural(totalChanges(start.counts), "change"),
      tooltip: "Changed before this turn began. Restoring to before it keeps these.",
    };
    return [partRow(folder, list, words, () => this.changeRows(folder, start, list))];
  }

  private checkpointRow(folder: TrackedFolder, checkpoint: Checkpoint): Row {
    return rows.checkpointRow(folder, checkpoint, () => this.changeRows(folder, checkpoint, checkpoint.id));
  }

  private async changeRows(folder: TrackedFolder, checkpoint: Checkpoint, list: string): Promise<Row[]> {
    const { changes } = await folder.call("show", { ref: checkpoint.id });
    return this.page(list, changes, (change) => ({
      ...rows.changeRow(folder, checkpoint, change, checkpoint.turn !== null),
      id: base(folder, `${list}:${change.kind}:${change.path}`).id,
    }));
  }

  private historyOf(folder: TrackedFolder): FolderHistory {
    const history = this.histories.get(folder) ?? new FolderHistory(folder);
    this.histories.set(folder, history);
    return history;
  }

  private branchOf({ overview }: TrackedFolder): string | undefined {
    return (this.options.get("branchOnly") && overview?.branch) || undefined;
  }
}
