// How the Session view's single rows look.
import * as vscode from "vscode";
import { titleOfAgent } from "../../model/agents";
import { baseName } from "../../model/paths";
import type { AgentContext, Step } from "../../model/session-state";
import { checkHeadline, clip, formatAge, plural } from "../../model/wording";
import { WORKFLOW_FILE, type Gate, type LastCheck, type WorkflowDefinition } from "../../model/workflow";
import type { Arguments } from "../commands/arguments";
import type { TrackedFolder } from "../folders/tracked-folder";
import { CHECK_LOOKS, describeCheck } from "../history/check-text";
import { shortAge } from "../history/checkpoint-text";
import { base, themeIcon, type Row } from "../ui/rows";
import { describeApproving, effectOfApproving } from "./gate-text";

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const WARNING = "list.warningForeground";
const MAX_LABEL = 200;
export const MAX_TOOLTIP = 1000;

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

export function row(folder: TrackedFolder, name: string, look: Look): Row {
  const { label, description, tooltip, icon, color, given, click, ...rest } = look;
  const target = { folder: folder.key, ...given };
  const whole = [label, description].filter(Boolean).join(": ");
  return {
    ...base(folder, name),
    ...rest,
    target,
    label: clip(label, MAX_LABEL),
    description: description ? clip(description, MAX_LABEL) : undefined,
    tooltip: tooltip ?? clip(whole, MAX_TOOLTIP),
    iconPath: icon && themeIcon(icon, color),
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
      ...(gate.documents ?? []).map((item) =>
        row(folder, `${gate.id}:${item}`, {
          label: `Read ${baseName(item)}`,
          tooltip: item,
          icon: "book",
          given: { item },
          click: "openMemory",
        }),
      ),
      action("approveGate", "Approve", "check", effectOfApproving(gate)),
      action("rejectGate", "Reject", "close"),
    ],
  });
}

/** `start` says where a restore would go back to. */
export function endedGateRow(folder: TrackedFolder, gate: Gate, start: string): Row {
  const { id, text, note, phase, enters, since, status } = gate;
  const isRejected = status === "rejected";
  const action = isRejected
    ? {
        label: "Restore…",
        description: `to ${start}`,
        icon: "discard",
        click: "restore",
        given: { ref: since },
      }
    : {
        label: "Ask Again",
        icon: "bell",
        click: "requestApproval",
        given: { text, phase: (enters && phase) || undefined },
      };
  return row(folder, `${id}:${status}`, {
    label: `${isRejected ? "Rejected" : "Lapsed"}: ${text}`,
    description: isRejected ? note : `when ${gate.lapsed}`,
    icon: isRejected ? "close" : "circle-slash",
    collapsibleState: Expanded,
    children: () => [row(folder, `${id}:${action.click}`, action)],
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
  const label = `Agent: ${titleOfAgent(name ?? "unnamed")}`;
  return row(folder, "agent", {
    label,
    description: model,
    tooltip: prompt ? `${label}\nPrompt: ${clip(prompt, MAX_TOOLTIP)}` : label,
    icon: "hubot",
    click: "setAgent",
    contextValue: "agent",
  });
}

export function checkRow(folder: TrackedFolder, check: LastCheck): Row {
  const { checkpoint: ref, isCurrent } = check;
  const { icon, color } = CHECK_LOOKS[check.result];
  return {
    ...row(folder, "check", {
      label: checkHeadline(check),
      description: [isCurrent ? shortAge(check.at) : "outdated", check.command].join(" · "),
      tooltip: `${describeCheck(check)}\nEnded: ${formatAge(check.at)}${isCurrent ? "" : "\nFiles changed after it ran."}`,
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

export function connectRow(folder: TrackedFolder): Row {
  const tooltip = "Give each prompt its own row in the history, so that you can undo one turn";
  return row(folder, "connect", { label: "Connect an agent…", tooltip, icon: "plug", click: "connectAgent" });
}

export function addRow(folder: TrackedFolder): Row {
  return row(folder, "add", { label: "Add a task or decision…", icon: "add", click: "addToSession" });
}
