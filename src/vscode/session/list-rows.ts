// How the Session view's lists and their items look.
import * as vscode from "vscode";
import type { Decision, Json, Task } from "../../model/session-state";
import { clip, formatCount } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import { shortAge } from "../history/checkpoint-text";
import type { Row } from "../ui/rows";
import { MAX_TOOLTIP, row } from "./session-rows";

const { Collapsed } = vscode.TreeItemCollapsibleState;
const { Checked, Unchecked } = vscode.TreeItemCheckboxState;

const TASK_LOOKS: Record<Task["status"], { icon: string; color?: string; word?: string }> = {
  pending: { icon: "circle-large-outline" },
  in_progress: { icon: "play-circle", color: "charts.blue", word: "in progress" },
  completed: { icon: "pass-filled", color: "descriptionForeground" },
  cancelled: { icon: "circle-slash", word: "cancelled" },
};

const GROUPS = {
  tasks: { label: "Tasks", icon: "checklist" },
  decisions: { label: "Decisions", icon: "law" },
  memory: { label: "Memory", icon: "book" },
  channels: { label: "Channels", icon: "json" },
};
export type Group = keyof typeof GROUPS;

export function groupRow(folder: TrackedFolder, group: Group, count: number, children: () => Row[]): Row {
  return row(folder, group, {
    ...GROUPS[group],
    description: formatCount(count),
    contextValue: group,
    collapsibleState: Collapsed,
    children,
  });
}

export function tasksRow(
  folder: TrackedFolder,
  tasks: Task[],
  file: string | undefined,
  children: () => Row[],
): Row {
  const done = tasks.filter(({ status }) => status === "completed").length;
  const description = `${formatCount(done)} of ${formatCount(tasks.length)} done`;
  return {
    ...groupRow(folder, "tasks", tasks.length, children),
    description,
    tooltip: `Tasks: ${description}${file ? `\nThey come from ${file}.` : ""}`,
  };
}

export function taskRow(folder: TrackedFolder, { title, status }: Task, index: number, file?: string): Row {
  const { word, ...icon } = TASK_LOOKS[status];
  const look = { label: title, description: word, given: { item: title, index } };
  return row(
    folder,
    `task:${index}`,
    file
      ? {
          ...look,
          ...icon,
          tooltip: `${clip(title, MAX_TOOLTIP)}\nClick to edit it in ${file}.`,
          click: "editTask",
        }
      : { ...look, contextValue: "task", checkboxState: status === "completed" ? Checked : Unchecked },
  );
}

export function decisionRow(folder: TrackedFolder, { text, at }: Decision, index: number): Row {
  return row(folder, `decision:${index}`, {
    label: text,
    description: shortAge(at),
    tooltip: `${clip(text, MAX_TOOLTIP)}\n${new Date(at).toLocaleString()}`,
    given: { item: text, index },
    contextValue: "decision",
  });
}

export function memoryRow(folder: TrackedFolder, item: string, index: number): Row {
  const given = { item, index };
  return row(folder, `memory:${index}`, {
    label: item,
    given,
    click: "openMemory",
    contextValue: "reference",
  });
}

export function channelRow(
  folder: TrackedFolder,
  channel: string,
  value: Json | undefined,
  about?: string | null,
): Row {
  const description = JSON.stringify(value) ?? "not set";
  return row(folder, `channel:${channel}`, {
    label: channel,
    description,
    tooltip: [channel, about, clip(description, MAX_TOOLTIP)].filter(Boolean).join("\n"),
    given: { channel },
    click: "setChannel",
    contextValue: "channel",
  });
}
