// How the History view shows git's branches.
import * as vscode from "vscode";
import type { HistoryRow } from "../../model/history-rows";
import { clip, describeBranchChange } from "../../model/wording";
import { nameOfBranch } from "../../model/wording/branches";
import { titleOfRow } from "../../model/wording/history-rows";
import type { TrackedFolder } from "../folders/tracked-folder";
import { base, themeIcon, type Children, type Row } from "../ui/rows";
import { looksOfRow, summarizeRow } from "./row-text";
import type { Section } from "./sections";

const BRANCH_LENGTH = 24;
const LABEL_LENGTH = 22;

/** `ofCheckpoint` is the row of the first checkpoint on that branch. If that is listed elsewhere, only its click is taken. */
export function switchRow(folder: TrackedFolder, row: HistoryRow, ofCheckpoint: Row): Row {
  const { switched, createdAt } = row.last;
  const [label, description] = [titleOfRow(row), summarizeRow(row)];
  const { icon, color } = looksOfRow(row);
  return {
    ...base(folder, row.id),
    tooltip: `${describeBranchChange(row.last, switched?.changeCount)}\nBy ${new Date(createdAt).toLocaleString()}`,
    ...(row.stepCount > 0 ? ofCheckpoint : { command: ofCheckpoint.command }),
    label,
    description,
    accessibilityInformation: { label: `${label}, ${description}` },
    iconPath: themeIcon(icon, color),
  };
}

/**
 * A sidebar cuts a row short. So another branch comes first, with room kept for it, and the present one is also in the
 * heading above.
 */
export function withBranch({ overview }: TrackedFolder, shown: Row, { last: { git } }: HistoryRow): Row {
  const name = nameOfBranch(git);
  if (name === undefined) return shown;
  const parts = [clip(name, BRANCH_LENGTH), String(shown.description)];
  const isPresent = git.branch === overview?.branch;
  return {
    ...shown,
    ...(!isPresent && typeof shown.label === "string" && { label: clip(shown.label, LABEL_LENGTH) }),
    description: (isPresent ? parts.reverse() : parts).join(" · "),
    accessibilityInformation: { label: `${shown.accessibilityInformation?.label}, on ${name}` },
  };
}

export function withPresentBranch({ overview }: TrackedFolder, heading: Row, { rows }: Section): Row {
  const branch = overview?.branch;
  if (!branch || !rows.some(({ last }) => last.git.branch === branch)) return heading;
  return { ...heading, description: `on ${clip(branch, BRANCH_LENGTH)} · ${String(heading.description)}` };
}

export function otherBranchesRow(folder: TrackedFolder, children: Children): Row {
  return {
    ...base(folder, "branches"),
    label: "Other branches",
    tooltip: "The work in this folder that did not lead to the present branch",
    iconPath: themeIcon("git-branch"),
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
    children,
  };
}

/** The branch that was worked on last comes first. */
export function sectionsByBranch(rows: readonly HistoryRow[]): Section[] {
  const sections = new Map<string, Section>();
  for (const row of rows) {
    const title = nameOfBranch(row.last.git) ?? "No branch";
    const section = sections.get(title) ?? { id: `branch:${title}`, title, rows: [] };
    sections.set(title, section);
    section.rows.push(row);
  }
  return [...sections.values()];
}
