// How each row of the Session view looks.
import * as vscode from "vscode";
import type { AgentContext, Decision, Json, Step, Task } from "../../model/session-state";
import { formatAge, formatCount, plural } from "../../model/wording";
import { WORKFLOW_FILE, type Check, type Gate, type WorkflowDefinition } from "../../model/workflow";
import type { Arguments } from "../commands/arguments";
import type { TrackedFolder } from "../folders/tracked-folder";
import { CHECK_LOOKS, checkHeadline, describeCheck } from "../history/check-text";
import { shortAge } from "../history/checkpoint-text";
import { base, type Row } from "../history/rows";
import { shorten } from "../ui/plain-text";
import { describeApproving, effectOfApproving } from "./gate-text";

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
const WARNING = "list.warningForeground";
const MAX_LABEL = 200;
const MAX_TOOLTIP = 1000;

const TASK_LOOKS: Record<Task["status"], { icon: string; color?: string; word?: string }> = {
  pending: { icon: "circle-large-outline" },
  in_progress: { icon: "play-circle", color: "charts.blue", word: "in progress" },
  completed: { icon: "pass-filled", color: "descriptionForeground" },
  cancelled: { icon: "circle-slash", word: "cancelled" },
};

interface Look extends Pick<Row, "contextValue" | "collapsibleState" | "children" | "checkboxState"> {
  label: string;
  description?: string | null;
  tooltip?: string;
  icon?: string;
  color?: string;
  /** Of the row's click and of its menu. */
  given?: Arguments;
  /** A command's id, without the `checkpoint.` in front. */
  click?: string;
}

function row(folder: TrackedFolder, name: string, look: Look): Row {
  const { label, description, tooltip, icon, color, given, click, ...rest } = look;
  const target = { folder: folder.key, ...given };
  const whole = [label, description].filter(Boolean).join(": ");
  return {
    ...base(folder, name),
    ...rest,
    target,
    label: shorten(label, MAX_LABEL),
    description: description ? shorten(description, MAX_LABEL) : undefined,
    tooltip: tooltip ?? shorten(whole, MAX_TOOLTIP),
    iconPath: icon && new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
    command: click ? { title: label, command: `checkpoint.${click}`, arguments: [target] } : undefined,
  };
}

export function gateRow(folder: TrackedFolder, gate: Gate, index: number): Row {
  const given = { id: gate.id };
  const action = (click: string, label: string, icon: string, description?: string | null): Row =>
    row(folder, `${gate.id}:${click}`, { label, description, icon, given, click });
  return row(folder, gate.id, {
    label: `Approval needed: ${gate.text}`,
    tooltip: `${gate.text}\nRequested ${formatAge(gate.requestedAt)}. ${describeApproving(gate)}`,
    icon: "bell-dot",
    color: WARNING,
    given,
    contextValue: "gate",
    collapsibleState: index === 0 ? Expanded : Collapsed,
    children: () => [
      action("reviewGate", "Review Changes", "diff-multiple"),
      action("approveGate", "Approve", "check", effectOfApproving(gate)),
      action("rejectGate", "Reject", "close"),
    ],
  });
}

export function workflowProblemsRow(folder: TrackedFolder, problems: WorkflowDefinition["problems"]): Row {
  return row(folder, "problems", {
    label: `${plural(problems.length, "problem")} in ${WORKFLOW_FILE}`,
    tooltip: problems.map(({ line, message }) => `Line ${line}: ${message}`).join("\n"),
    icon: "warning",
    color: WARNING,
    click: "openWorkflowFile",
  });
}

export function planWarningRow(folder: TrackedFolder, message: string): Row {
  return row(folder, "plan", { label: message, icon: "warning", color: WARNING });
}

export function phaseRow(folder: TrackedFolder, phase: string | null): Row {
  const label = phase === null ? "Set a phase…" : `Phase: ${phase}`;
  return row(folder, "phase", { label, icon: "milestone", click: "setPhase" });
}

export function stepRow(folder: TrackedFolder, { index, total, title }: Step): Row {
  const label = `Step ${index} of ${total}`;
  return row(folder, "step", { label, description: title, icon: "debug-step-over", click: "setStep" });
}

export function agentRow(folder: TrackedFolder, { name, model, prompt }: AgentContext): Row {
  const label = `Agent: ${name ?? "unnamed"}`;
  return row(folder, "agent", {
    label,
    description: model,
    tooltip: prompt ? `${label}\nPrompt: ${shorten(prompt, MAX_TOOLTIP)}` : label,
    icon: "hubot",
    click: "setAgent",
    contextValue: "agent",
  });
}

export function checkRow(folder: TrackedFolder, check: Check, ref: string, isCurrent: boolean): Row {
  const { icon, color } = CHECK_LOOKS[check.result];
  return {
    ...row(folder, "check", {
      label: checkHeadline(check),
      description: [isCurrent ? shortAge(check.at) : "before later changes", check.command].join(" · "),
      tooltip: `${describeCheck(check)}\nEnded: ${formatAge(check.at)}`,
      icon,
      color: isCurrent ? color : undefined,
      contextValue: "check",
    }),
    // Not in the target: the view's own buttons are given the selected row's.
    command: {
      title: "Compare with Workspace",
      command: "checkpoint.compareWithWorkspace",
      arguments: [{ folder: folder.key, ref }],
    },
  };
}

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
    contextValue: file ? "followedTasks" : "tasks",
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
          tooltip: `${shorten(title, MAX_TOOLTIP)}\nClick to edit it in ${file}.`,
          click: "editTask",
        }
      : { ...look, contextValue: "task", checkboxState: status === "completed" ? Checked : Unchecked },
  );
}

export function decisionRow(folder: TrackedFolder, { text, at }: Decision, index: number): Row {
  return row(folder, `decision:${index}`, {
    label: text,
    description: shortAge(at),
    tooltip: `${shorten(text, MAX_TOOLTIP)}\n${new Date(at).toLocaleString()}`,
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
    tooltip: [channel, about, shorten(description, MAX_TOOLTIP)].filter(Boolean).join("\n"),
    given: { channel },
    click: "setChannel",
    contextValue: "channel",
  });
}

export function addRow(folder: TrackedFolder): Row {
  return row(folder, "add", { label: "Add a task or decision…", icon: "add", click: "addToSession" });
}
