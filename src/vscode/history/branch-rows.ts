// How the History view shows git's branches.
import * as vscode from "vscode";
import type { HistoryRow } from "../../model/history-rows";
import { clip } from "../../model/wording";
import { describeSwitch, nameOfBranch } from "../../model/wording/branches";
import { titleOfRow } from "../../model/wording/history-rows";
import type { TrackedFolder } from "../folders/tracked-folder";
import { base, themeIcon, type Children, type Row } from "../ui/rows";
import { looksOfRow, summarizeRow } from "./row-text";
import type { Section } from "./sections";

const BRANCH_LENGTH = 24;

/** `ofCheckpoint` is the row of the first checkpoint on that branch. If that is listed elsewhere, only its click is taken. */
export function switchRow(folder: TrackedFolder, row: HistoryRow, ofCheckpoint: Row): Row {
  const { git, switched, createdAt } = row.last;
  const [label, description] = [titleOfRow(row), summarizeRow(row)];
  const { icon, color } = looksOfRow(row);
  return {
    ...base(folder, row.id),
    tooltip: `${describeSwitch(git, switched?.changeCount)}\nBy ${new Date(createdAt).toLocaleString()}`,
    ...(row.stepCount > 0 ? ofCheckpoint : { command: ofCheckpoint.command }),
    label,
    description,
    accessibilityInformation: { label: `${label}, ${description}` },
    iconPath: themeIcon(icon, color),
  };
}

/** A sidebar cuts a description short, so only a branch other than the present one comes first. */
export function withBranch({ overview }: TrackedFolder, shown: Row, { last: { git } }: HistoryRow): Row {
  const name = nameOfBranch(git);
  if (name === undefined) return shown;
  const parts = [clip(name, BRANCH_LENGTH), String(shown.description)];
  return {
    ...shown,
    description: (git.branch === overview?.branch ? parts.reverse() : parts).join(" · "),
    accessibilityInformation: { label: `${shown.accessibilityInformation?.label}, on ${name}` },
  };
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
