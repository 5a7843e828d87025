// How the runs of graphs look in the History view. Their steps are ordinary checkpoint rows.
import * as vscode from "vscode";
import type { GraphRun } from "../../model/operations/graph";
import { clip, plural, titleOf } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import { base, themeIcon, type Children, type Row } from "../ui/rows";
import { shortAge, WAITING } from "./checkpoint-text";

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** A thread's id is often a UUID, which would push the rest of the row out of sight. */
const LABEL_LENGTH = 20;

export function graphSectionRow(folder: TrackedFolder, count: number, children: Children): Row {
  return {
    ...base(folder, "graphs"),
    label: "Graph runs",
    description: plural(count, "thread"),
    tooltip: "Saved by LangGraph",
    collapsibleState: Expanded,
    children,
  };
}

export function graphRunRow(folder: TrackedFolder, { latest, isWaiting }: GraphRun, children: Children): Row {
  const { thread, graph, createdAt } = latest;
  const name = graph?.thread || thread;
  const summary = [isWaiting && WAITING.word, shortAge(createdAt), titleOf(latest)]
    .filter(Boolean)
    .join(" · ");
  return {
    ...base(folder, `graph:${thread}`),
    target: { folder: folder.key, thread },
    label: clip(name, LABEL_LENGTH),
    description: summary,
    tooltip: [thread, `Last step: ${titleOf(latest)}`, ...(isWaiting ? [WAITING.detail] : [])].join("\n"),
    accessibilityInformation: { label: `${clip(name, 100)}, ${summary}` },
    iconPath: isWaiting ? themeIcon(WAITING.icon, WAITING.color) : themeIcon("type-hierarchy-sub"),
    contextValue: "graphRun",
    collapsibleState: Collapsed,
    children,
  };
}
