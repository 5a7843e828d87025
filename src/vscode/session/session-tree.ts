import * as vscode from "vscode";
import { problemText } from "../../model/wording/remedy-buttons";
import type { Overview } from "../../model/results";
import { plural } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { RowTree } from "../ui/row-tree";
import type { Row } from "../ui/rows";
import { runCommand } from "../ui/run-command";
import { describeStart, unfinishedIn, waitingIn } from "./gate-text";
import { channelRow, decisionRow, groupRow, memoryRow, taskRow, tasksRow, type Group } from "./list-rows";
import * as rows from "./session-rows";
import { taskFileOf } from "./task-file";

/** The Session view. A part with nothing in it has no row. */
export class SessionTree extends RowTree {
  constructor(folders: Folders) {
    super("checkpoint.session", folders);
    this.listeners.push(this.view.onDidChangeCheckboxState(({ items }) => this.tick(items)));
  }

  protected override redraw(): void {
    const value = this.folders.all.flatMap(({ overview }) => waitingIn(overview)).length;
    // Clearing a badge with `undefined` leaves it showing in some versions.
    this.view.badge = { value, tooltip: value > 0 ? `${plural(value, "request")} for approval` : "" };
    super.redraw();
  }

  protected async rowsOf(folder: TrackedFolder): Promise<Row[]> {
    const { overview } = folder;
    if (!overview) return [];
    const { workflow, agent, definition, warnings } = overview;
    const unreadable = warnings.find(({ code }) => code === "PLAN_UNREADABLE");
    const lists = this.listRows(folder, overview);
    const ended = unfinishedIn(overview);
    const mayConnect = !folder.hasAgent && vscode.workspace.isTrusted;
    return [
      ...waitingIn(overview).map((gate, index) => rows.gateRow(folder, gate, index)),
      ended && rows.endedGateRow(folder, ended, describeStart(overview, ended)),
      definition.problems.length > 0 && rows.workflowProblemsRow(folder, definition.problems),
      unreadable && rows.planWarningRow(folder, problemText(unreadable)),
      rows.phaseRow(folder, workflow.phase),
      workflow.step && rows.stepRow(folder, workflow.step),
      (agent.name ?? agent.prompt) !== null && rows.agentRow(folder, agent),
      overview.head !== null && (await lastCheckRow(folder)),
      ...(lists.length > 0 ? lists : [rows.addRow(folder), mayConnect && rows.connectRow(folder)]),
    ].filter((row) => typeof row === "object" && row !== null);
  }

  private listRows(folder: TrackedFolder, overview: Overview): Row[] {
    const { tasks, memory } = overview.agent;
    const declared = new Map(
      overview.definition.channels.map(({ name, description }) => [name, description]),
    );
    const values = new Map(Object.entries(overview.channels));
    const file = taskFileOf(overview);
    const paged =
      <Item>(group: Group, items: Item[], rowOf: (item: Item) => Row) =>
      (): Row[] =>
        this.page(`${folder.key}:${group}`, items, rowOf);
    const group = <Item>(name: Group, items: Item[], rowOf: (item: Item) => Row): Row[] =>
      items.length > 0 ? [groupRow(folder, name, items.length, paged(name, items, rowOf))] : [];

    const taskRows = paged("tasks", [...tasks.entries()], ([at, task]) =>
      taskRow(folder, task, at, at < (overview.plan?.taskCount ?? 0) ? file : undefined),
    );
    return [
      ...(tasks.length > 0 ? [tasksRow(folder, tasks, file, taskRows)] : []),
      ...group("decisions", [...overview.workflow.decisions.entries()].reverse(), ([at, decision]) =>
        decisionRow(folder, decision, at),
      ),
      ...group("memory", [...memory.entries()], ([at, item]) => memoryRow(folder, item, at)),
      ...group("channels", [...new Set([...declared.keys(), ...values.keys()])], (name) =>
        channelRow(folder, name, values.get(name), declared.get(name)),
      ),
    ];
  }

  private async tick(items: readonly [Row, vscode.TreeItemCheckboxState][]): Promise<void> {
    for (const [{ target }, state] of items) {
      const done = state === vscode.TreeItemCheckboxState.Checked;
      await runCommand("tickTask", { ...target, done });
    }
    // VS Code has drawn the tick already, even one that was then refused.
    this.redraw();
  }
}

async function lastCheckRow(folder: TrackedFolder): Promise<Row | undefined> {
  const { check } = await folder.call("lastCheck", {});
  return check ? rows.checkRow(folder, check) : undefined;
}
