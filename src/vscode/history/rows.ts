// How the History view's rows look.
import * as vscode from "vscode";
import { countOwnChanges, type Change, type Checkpoint } from "../../model/checkpoint";
import { baseName, parentPath } from "../../model/paths";
import { isContent } from "../../model/tree";
import { formatCount, plural, titleOf } from "../../model/wording";
import { PROTECTION } from "../folders/protection";
import type { TrackedFolder } from "../folders/tracked-folder";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import { base, themeIcon, type Children, type Row } from "../ui/rows";
import { actorName, describeActor } from "./actor-text";
import { colorOf, iconOf, summarize, tooltipOf } from "./checkpoint-text";
import type { Section } from "./sections";

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

/** Says why the folder is not protected. */
export function problemRow(folder: TrackedFolder): Row {
  const { state, detail, code } = folder.protection;
  return {
    ...base(folder, "problem"),
    target: { folder: folder.key, safety: folder.overview?.interrupted?.safety },
    label: PROTECTION[state].words,
    description: detail,
    tooltip: detail,
    iconPath: themeIcon(PROTECTION[state].icon, "list.warningForeground"),
    contextValue: code === "STORE_MISSING" ? "storeMissing" : state,
  };
}

export function searchRow(folder: TrackedFolder, search: string, count: number, isCutOff: boolean): Row {
  const found = count === 0 ? "nothing found" : `${formatCount(count)}${isCutOff ? "+" : ""} found`;
  return {
    ...base(folder, "search"),
    label: `"${search}"`,
    description: `${found} · click to clear`,
    iconPath: themeIcon("search"),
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
  const { length } = section.rows;
  return {
    ...base(folder, `section:${section.id}`),
    label: section.title,
    description: isCutOff ? `${formatCount(length)}+ items` : plural(length, "item"),
    ...(section.session !== undefined && {
      target: { folder: folder.key, session: section.session },
      contextValue: "session",
    }),
    collapsibleState: Expanded,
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
    iconPath: themeIcon(icon, color),
    contextValue: contextOf(folder, checkpoint),
    command: {
      title: "Compare with Previous",
      command: "checkpoint.compareWithPrevious",
      arguments: [target],
    },
    collapsibleState: countOwnChanges(checkpoint) > 0 ? Collapsed : None,
    children,
  };
}

export function withLastChild(row: Row, child: Row): Row {
  const children = async (): Promise<Row[]> => [...((await row.children?.()) ?? []), child];
  return { ...row, collapsibleState: Collapsed, children };
}

/** Such as "checkpoint.pinned.changes": the menu offers only what applies. */
function contextOf({ overview }: TrackedFolder, checkpoint: Checkpoint): string {
  const { pinned, parent, turn, git, graph } = checkpoint;
  return [
    "checkpoint",
    pinned && "pinned",
    parent !== null && countOwnChanges(checkpoint) > 0 && "changes",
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
    description: [what, change.ignored && "ignored", who, parentPath(path)].filter(Boolean).join(" · "),
    tooltip: `${path}, ${what}${who ? `\n${describeActor(actor)}` : ""}`,
    // For the file's icon. A `file:` URI would bring today's git and problem colours with it.
    resourceUri: toStoredUri({ folderTag: tagOf(folder.folder), side: null, path }),
    iconPath: isFile ? vscode.ThemeIcon.File : themeIcon("symbol-folder"),
    ...(isFile && {
      contextValue: "change",
      command: { title: "Open Changes", command: "checkpoint.openChange", arguments: [target] },
    }),
  };
}
