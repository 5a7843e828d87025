import { AGENT_TITLES, AGENTS } from "../../model/agents";
import { countOwnChanges, partChanges, type Checkpoint } from "../../model/checkpoint";
import { isFolded, type HistoryRow, type TurnChanges } from "../../model/history-rows";
import { plural } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { RowTree } from "../ui/row-tree";
import { base, errorRow, noteRow, type Row } from "../ui/rows";
import { otherBranchesRow, sectionsByBranch, switchRow, withBranch, withPresentBranch } from "./branch-rows";
import { foldedRow, otherChangeRow, ownChangeRow, partRow, unsureRow } from "./folded-rows";
import { graphRunRow, graphSectionRow } from "./graph-rows";
import { Recounts } from "./recounts";
import * as rows from "./rows";
import { Sections } from "./sections";
import type { ViewOptions } from "./view-options";
import { outsideRow } from "../agents/outside-files";

/** More than fill the view. Each redraw reads them again. */
const FIRST_ROWS = 50;
/** They stand above the user's own history, which must stay in sight. */
const FIRST_GRAPH_RUNS = 5;

/** The History view. */
export class HistoryTree extends RowTree {
  private readonly sections = new WeakMap<TrackedFolder, Sections>();
  private readonly recounts = new Recounts();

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
    const { search } = this.options;
    if (search !== undefined) return [...problem, ...(await this.foundRows(folder, search))];
    const limit = this.lengthOf(folder.key, FIRST_ROWS);
    const work = branch === undefined ? "own" : undefined;
    const page = await folder.call("rows", { branch, work, inherited: true, limit });
    const { rows: listed, next, hasOthers } = page;
    const namesBranches = page.hasBranches && branch === undefined;
    const hasMore = next !== null;
    const by = this.options.get("groupBy");
    const divider = this.sections.get(folder) ?? new Sections();
    this.sections.set(folder, divider);
    const sections = divider.of(listed, by);
    return [
      ...problem,
      ...this.graphRows(folder),
      ...(listed.length === 0 && branch ? [noteRow(folder, `No checkpoints on ${branch} yet`)] : []),
      ...sections.map((section) => {
        const isCutOff = hasMore && (by === "session" || section === sections.at(-1));
        const heading = rows.sectionRow(folder, section, isCutOff, () =>
          Promise.all(section.rows.map((row) => this.historyRow(folder, row, namesBranches))),
        );
        return namesBranches ? withPresentBranch(folder, heading, section) : heading;
      }),
      ...(hasMore ? [this.moreRow(folder.key)] : []),
      ...(hasOthers ? [otherBranchesRow(folder, () => this.otherBranchRows(folder))] : []),
    ];
  }

  private async otherBranchRows(folder: TrackedFolder): Promise<Row[]> {
    const list = `${folder.key}:branches`;
    const limit = this.lengthOf(list, FIRST_ROWS);
    const { rows: listed, next } = await folder.call("rows", { work: "others", inherited: true, limit });
    return [
      ...sectionsByBranch(listed).map((section) =>
        rows.sectionRow(folder, section, next !== null, () =>
          Promise.all(section.rows.map((row) => this.historyRow(folder, row, true))),
        ),
      ),
      ...(next === null ? [] : [this.moreRow(list)]),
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
          ...runs.map((run) => graphRunRow(folder, run, () => this.graphStepRows(folder, run.latest.thread))),
          ...(count > limit ? [this.moreRow(list, count - limit)] : []),
        ];
      }),
    ];
  }

  private async graphStepRows(folder: TrackedFolder, thread: string): Promise<Row[]> {
    const list = `${folder.key}:steps:${thread}`;
    const length = this.lengthOf(list);
    const steps = await folder.call("list", { thread, limit: length + 1 });
    return [
      ...steps.slice(0, length).map((step) => this.checkpointRow(folder, step, `graph:${step.id}`)),
      ...(steps.length > length ? [this.moreRow(list)] : []),
    ];
  }

  /** Flat, since a match is often only a part of its turn. */
  private async foundRows(folder: TrackedFolder, text: string): Promise<Row[]> {
    const list = `${folder.key}:found`;
    const length = this.lengthOf(list);
    // The view says "Claude Code" where the history has "claude".
    const search = AGENTS.find((agent) => AGENT_TITLES[agent].toLowerCase() === text.toLowerCase()) ?? text;
    const found = await folder.call("list", {
      search,
      branch: this.branchOf(folder),
      inherited: true,
      limit: length + 1,
    });
    const hasMore = found.length > length;
    const shown = found.slice(0, length);
    return [
      rows.searchRow(folder, text, shown.length, hasMore),
      ...shown.map((checkpoint) => this.checkpointRow(folder, checkpoint)),
      ...(hasMore ? [this.moreRow(list)] : []),
    ];
  }

  private async historyRow(folder: TrackedFolder, row: HistoryRow, namesBranch: boolean): Promise<Row> {
    if (row.kind === "switch") return switchRow(folder, row, this.checkpointRow(folder, row.last));
    const shown = await this.workRow(folder, row);
    return namesBranch ? withBranch(folder, shown, row) : shown;
  }

  private async workRow(folder: TrackedFolder, row: HistoryRow): Promise<Row> {
    const { kind, first, last } = row;
    if (kind === "turn") return foldedRow(folder, row, () => this.partsOfTurn(folder, row));
    if (isFolded(row)) return foldedRow(folder, row, () => this.stepRows(folder, row));
    const shown = this.checkpointRow(folder, await this.recounts.of(folder, last));
    return kind === "write" ? rows.withLastChild(shown, this.checkpointRow(folder, first)) : shown;
  }

  /** A turn whose files cannot be read keeps its steps, and says why above them. */
  private async partsOfTurn(folder: TrackedFolder, row: HistoryRow): Promise<Row[]> {
    const files = await folder.call("turnChanges", { ref: row.last.id }).then(
      (changes) => this.fileRows(folder, row, changes),
      (error: unknown) => [errorRow(row.id, error)],
    );
    const steps = { icon: "layers", label: plural(row.stepCount, "step"), tooltip: "Saved during this turn" };
    return [
      ...files,
      ...this.page(`${row.id}:outside`, row.turn?.outside ?? [], (file) => outsideRow(folder, file)),
      ...this.earlierRows(folder, row),
      partRow(folder, `${row.id}:steps`, steps, () => this.stepRows(folder, row)),
    ];
  }

  private fileRows(folder: TrackedFolder, row: HistoryRow, { own, unsure, others }: TurnChanges): Row[] {
    const part = <Item>(
      name: string,
      items: Item[],
      words: Parameters<typeof partRow>[2],
      rowOf: (item: Item) => Row,
    ): Row[] => {
      const list = `${row.id}:${name}`;
      return items.length > 0 ? [partRow(folder, list, words, () => this.page(list, items, rowOf))] : [];
    };
    const doubt = {
      icon: "question",
      label: "Unsure",
      description: plural(unsure.length, "file"),
      tooltip: "It is not known whether this turn changed these. Undoing it asks about them.",
    };
    const meanwhile = {
      icon: "organization",
      label: "Meanwhile",
      description: plural(others.length, "other change"),
      tooltip: "Other files that changed during this turn, by someone else or by someone unknown",
    };
    return [
      ...this.page(`${row.id}:own`, own, (change) => ownChangeRow(folder, row, change)),
      ...part("unsure", unsure, doubt, (path) => unsureRow(folder, row, path)),
      ...part("others", others, meanwhile, (change) => otherChangeRow(folder, row, change)),
    ];
  }

  private earlierRows(folder: TrackedFolder, { id, first }: HistoryRow): Row[] {
    if (first.turn?.role !== "start" || countOwnChanges(first) === 0) return [];
    const list = `${id}:earlier`;
    const words = {
      icon: "arrow-left",
      label: "Before the prompt",
      description: plural(countOwnChanges(first), "change"),
      tooltip: "Changed before this turn began. Restoring to before it keeps these.",
    };
    return [partRow(folder, list, words, () => this.changeRows(folder, first, list))];
  }

  private async stepRows(folder: TrackedFolder, { id, stepCount }: HistoryRow): Promise<Row[]> {
    const list = `${folder.key}:${id}:steps`;
    const limit = this.lengthOf(list);
    const steps = await folder.call("steps", { row: id, inherited: true, limit });
    return [
      ...steps.map((step) => this.checkpointRow(folder, step, `step:${step.id}`)),
      ...(stepCount > limit ? [this.moreRow(list, stepCount - limit)] : []),
    ];
  }

  /** A pinned step, and one that a thread was forked from, are listed twice. Each row needs an `id` of its own. */
  private checkpointRow(folder: TrackedFolder, checkpoint: Checkpoint, id = checkpoint.id): Row {
    const row = rows.checkpointRow(folder, checkpoint, () => this.changeRows(folder, checkpoint, id));
    return { ...row, id: base(folder, id).id };
  }

  private async changeRows(folder: TrackedFolder, checkpoint: Checkpoint, list: string): Promise<Row[]> {
    const { own } = partChanges(await folder.call("show", { ref: checkpoint.id }));
    return this.page(list, own, (change) => ({
      ...rows.changeRow(folder, checkpoint, change, checkpoint.turn !== null),
      id: base(folder, `${list}:${change.kind}:${change.path}`).id,
    }));
  }

  private branchOf({ overview }: TrackedFolder): string | undefined {
    return (this.options.get("branchOnly") && overview?.branch) || undefined;
  }
}
