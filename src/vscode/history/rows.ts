// How each kind of row looks. VS Code shows a row's label, description and string tooltip as plain text.
import * as vscode from "vscode";
import { totalChanges, type Change, type Checkpoint } from "../../model/checkpoint";
import { toCheckpointError } from "../../model/errors";
import { baseName, parentPath } from "../../model/paths";
import { isContent } from "../../model/tree";
import { describePhase, formatCount, plural, titleOf } from "../../model/wording";
import type { Arguments } from "../commands/arguments";
import { PROTECTION } from "../folders/protection";
import type { TrackedFolder } from "../folders/tracked-folder";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import { actorName, describeActor } from "./actor-text";
import { colorOf, iconOf, shortAge, summarize, tooltipOf } from "./checkpoint-text";
import type { Run, Section } from "./grouping";

export type Children = () => Row[] | Promise<Row[]>;

export interface Row extends vscode.TreeItem {
  id: string;
  /** The arguments of a command that is run from the row's menu. */
  target: Arguments;
  children?: Children;
}

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

export function folderRow(folder: TrackedFolder, children: Children): Row {
  const phase = folder.overview && describePhase(folder.overview.workflow);
  return {
    ...base(folder, "folder"),
    label: folder.name,
    description: [
      folder.shownThread && `thread ${folder.shownThread}`,
      phase,
      PROTECTION[folder.protection.state].words,
    ]
      .filter(Boolean)
      .join(" · "),
    tooltip: folder.key,
    iconPath: new vscode.ThemeIcon("root-folder"),
    contextValue: "folder",
    collapsibleState: Expanded,
    children,
  };
}

/** Says why the folder is not protected. */
export function problemRow(folder: TrackedFolder): Row {
  const { state, detail, code } = folder.protection;
  return {
    ...base(folder, "problem"),
    target: { folder: folder.key, safety: folder.overview?.interrupted?.safety },
    label: PROTECTION[state].words,
    description: detail,
    tooltip: detail,
    iconPath: new vscode.ThemeIcon(PROTECTION[state].icon, new vscode.ThemeColor("list.warningForeground")),
    contextValue: code === "STORE_MISSING" ? "storeMissing" : state,
  };
}

/** Stands where rows could not be read, so that a failure never looks like an empty list. */
export function errorRow(parentId: string, thrown: unknown): Row {
  const { message, hint } = toCheckpointError(thrown);
  return {
    id: `${parentId}:error`,
    target: {},
    label: message,
    tooltip: `${message} ${hint}`,
    iconPath: new vscode.ThemeIcon("error", new vscode.ThemeColor("list.errorForeground")),
  };
}

export function noteRow(folder: TrackedFolder, label: string): Row {
  return { ...base(folder, "note"), label, iconPath: new vscode.ThemeIcon("info") };
}

export function searchRow(folder: TrackedFolder, search: string, count: number, isCutOff: boolean): Row {
  const found = count === 0 ? "nothing found" : `${formatCount(count)}${isCutOff ? "+" : ""} found`;
  return {
    ...base(folder, "search"),
    label: `"${search}"`,
    description: `${found} · click to clear`,
    iconPath: new vscode.ThemeIcon("search"),
    command: { title: "Clear Search", command: "checkpoint.clearSearch", arguments: [] },
  };
}

/** Names the thread of a checkpoint from before the fork. */
export function inheritedNote({ shownThread }: TrackedFolder, { thread, graph }: Checkpoint): string {
  return shownThread === undefined || thread === shownThread || graph ? "" : `thread ${thread} · `;
}

export function sectionRow(
  folder: TrackedFolder,
  section: Section,
  isCutOff: boolean,
  children: Children,
): Row {
  const { length } = section.checkpoints;
  return {
    ...base(folder, `section:${section.id}`),
    label: section.title,
    description: isCutOff ? `${formatCount(length)}+ checkpoints` : plural(length, "checkpoint"),
    ...(section.session !== undefined && {
      target: { folder: folder.key, session: section.session },
      contextValue: "session",
    }),
    collapsibleState: Expanded,
    children,
  };
}

export function foldRow(folder: TrackedFolder, { id, checkpoints }: Run, children: Children): Row {
  return {
    ...base(folder, `fold:${id}`),
    label: `${formatCount(checkpoints.length)} automatic`,
    description: shortAge(checkpoints[0].createdAt),
    tooltip: `${plural(checkpoints.length, "timer or safety checkpoint")}`,
    iconPath: new vscode.ThemeIcon("layers", new vscode.ThemeColor("descriptionForeground")),
    collapsibleState: Collapsed,
    children,
  };
}

export function checkpointRow(folder: TrackedFolder, checkpoint: Checkpoint, children: Children): Row {
  const isDamaged = checkpoint.damaged === true || folder.damaged.has(checkpoint.id);
  const icon = isDamaged ? "warning" : iconOf(checkpoint);
  const color = isDamaged ? "list.warningForeground" : colorOf(checkpoint);
  const summary = `${isDamaged ? "damaged · " : ""}${inheritedNote(folder, checkpoint)}${summarize(checkpoint)}`;
  const target = { folder: folder.key, ref: checkpoint.id };
  return {
    ...base(folder, checkpoint.id),
    target,
    label: titleOf(checkpoint),
    description: summary,
    tooltip: tooltipOf(checkpoint),
    accessibilityInformation: {
      label: `${titleOf(checkpoint)}, ${checkpoint.pinned ? "pinned, " : ""}${summary}`,
    },
    iconPath: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
    contextValue: contextOf(folder, checkpoint),
    command: {
      title: "Compare with Previous",
      command: "checkpoint.compareWithPrevious",
      arguments: [target],
    },
    collapsibleState: totalChanges(checkpoint.counts) > 0 ? Collapsed : None,
    children,
  };
}

/** Such as "checkpoint.pinned.changes": the menu offers only what applies. */
function contextOf(
  { overview }: TrackedFolder,
  { pinned, parent, counts, turn, git, graph }: Checkpoint,
): string {
  return [
    "checkpoint",
    pinned && "pinned",
    parent !== null && totalChanges(counts) > 0 && "changes",
    turn && "inTurn",
    graph && "graph",
    graph?.hasFiles === false && "noFiles",
    git.head !== null && git.head !== overview?.latest?.git.head && "gitMoved",
  ]
    .filter(Boolean)
    .join(".");
}

/** Outside a turn, an unknown actor is the rule and is not worth the room. */
export function changeRow(
  folder: TrackedFolder,
  checkpoint: Checkpoint,
  change: Change,
  isInTurn: boolean,
): Omit<Row, "id"> {
  const { path, kind, from, actor } = change;
  const who = actorName(actor) ?? (isInTurn && "unknown");
  const target = { folder: folder.key, ref: checkpoint.id, path };
  const isFile = isContent(change.before) || isContent(change.after);
  const what = from === undefined ? kind : `renamed from ${from}`;
  return {
    target: { ...target, before: kind === "deleted" },
    label: baseName(path),
    description: [what, who, parentPath(path)].filter(Boolean).join(" · "),
    tooltip: `${path}, ${what}${who ? `\n${describeActor(actor)}` : ""}`,
    // For the file's icon. A `file:` URI would bring today's git and problem colours with it.
    resourceUri: toStoredUri({ folderTag: tagOf(folder.folder), side: null, path }),
    iconPath: isFile ? vscode.ThemeIcon.File : new vscode.ThemeIcon("symbol-folder"),
    ...(isFile && {
      contextValue: "change",
      command: { title: "Open Changes", command: "checkpoint.openChange", arguments: [target] },
    }),
  };
}

export function base({ key }: TrackedFolder, name: string): Pick<Row, "id" | "target"> {
  return { id: `${key}:${name}`, target: { folder: key } };
}
