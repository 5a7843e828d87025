// How the Worktrees view's rows look.
import { basename } from "node:path";
import * as vscode from "vscode";
import { titleOfAgent } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import { baseName, parentPath } from "../../model/paths";
import { checkHeadline, clip, formatAge, nameSome, plural } from "../../model/wording";
import { problemText } from "../../model/wording/remedy-buttons";
import { agentOfWorktree, branchOfWorktree } from "../../model/wording/worktrees";
import type { NamedWorktree, Worktree } from "../../model/worktrees";
import type { TrackedFolder } from "../folders/tracked-folder";
import { CHECK_LOOKS, describeCheck } from "../history/check-text";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import { base, themeIcon, type Row } from "../ui/rows";

const { Collapsed, None } = vscode.TreeItemCollapsibleState;

export function nameOfWorktree({ branch, folder }: NamedWorktree): string {
  return branch ?? basename(folder);
}

/** "removed · 3 changes · passed · Claude Code". What tells attempts apart comes first: a sidebar has little room. */
export function summarizeWorktree(worktree: Worktree): string {
  const { isCurrent, exists, isWorking, changes, check, outdatedCheck, agent, error } = worktree;
  return [
    isCurrent && "this folder",
    !exists && "removed",
    isWorking && "at work",
    error ? "changes unknown" : changes.length > 0 ? plural(changes.length, "change") : "no changes",
    check && CHECK_LOOKS[check.result].word,
    outdatedCheck && `${outdatedCheck.kind} outdated`,
    agent && titleOfAgent(agent),
  ]
    .filter(Boolean)
    .join(" · ");
}

export function unreadRow(folder: TrackedFolder, path: string): Row {
  return {
    ...base(folder, `unread:${path}`),
    label: basename(path),
    description: "reading…",
    iconPath: themeIcon("git-branch"),
  };
}

/** `files` gives the rows of its changes. */
export function worktreeRow(folder: TrackedFolder, worktree: Worktree, files: (id: string) => Row[]): Row {
  const { id } = base(folder, `worktree:${worktree.folder}`);
  const { isCurrent, exists, changes } = worktree;
  const notes = notesOn(worktree).map((note, at): Row => ({ id: `${id}:note:${at}`, target: {}, ...note }));
  const [label, description] = [nameOfWorktree(worktree), summarizeWorktree(worktree)];
  return {
    id,
    target: { folder: folder.key, worktree: worktree.folder },
    label,
    description,
    tooltip: tooltipOf(worktree),
    accessibilityInformation: { label: `${label}, ${description}` },
    iconPath: iconOf(worktree),
    contextValue: [
      "worktree",
      isCurrent ? "current" : exists ? "other" : "removed",
      changes.length > 0 && "changes",
    ]
      .filter(Boolean)
      .join("."),
    collapsibleState: notes.length + changes.length > 0 ? Collapsed : None,
    children: () => [...notes, ...files(id)],
  };
}

export function fileRow(folder: TrackedFolder, worktree: Worktree, parentId: string, change: Change): Row {
  const { path, kind, from } = change;
  const target = { folder: folder.key, worktree: worktree.folder, path };
  const what = from === undefined ? kind : `renamed from ${from}`;
  return {
    id: `${parentId}:file:${path}`,
    target,
    label: baseName(path),
    description: [what, parentPath(path)].filter(Boolean).join(" · "),
    tooltip: `${path}, ${what}`,
    resourceUri: toStoredUri({ folderTag: tagOf(folder.folder), side: null, path }),
    iconPath: vscode.ThemeIcon.File,
    command: { title: "Open Changes", command: "checkpoint.openWorktreeChanges", arguments: [target] },
  };
}

function iconOf({ exists, isWorking, check, error }: Worktree): vscode.ThemeIcon {
  if (isWorking) return themeIcon("loading~spin");
  if (!exists) return themeIcon("archive");
  if (check) return themeIcon(CHECK_LOOKS[check.result].icon, CHECK_LOOKS[check.result].color);
  return error ? themeIcon("warning", "list.warningForeground") : themeIcon("git-branch");
}

function notesOn(worktree: Worktree): vscode.TreeItem[] {
  const { prompt, check, outdatedCheck, skipped, error, isCurrent } = worktree;
  const unknown = skipped.map(({ path }) => path);
  return [
    prompt !== null && {
      label: clip(prompt, 200),
      tooltip: clip(prompt, 1000),
      iconPath: themeIcon("comment"),
    },
    check && {
      label: checkHeadline(check),
      description: clip(check.command, 200),
      tooltip: describeCheck(check),
      iconPath: themeIcon(CHECK_LOOKS[check.result].icon, CHECK_LOOKS[check.result].color),
    },
    outdatedCheck && {
      label: `Changed since the last ${outdatedCheck.kind}`,
      description: clip(outdatedCheck.command, 200),
      tooltip: `On earlier files:\n${describeCheck(outdatedCheck)}`,
      iconPath: themeIcon("question"),
    },
    unknown.length > 0 && {
      label: `${plural(unknown.length, "path")} not compared`,
      tooltip: `Not captured, so they may have changed too: ${nameSome(unknown, 10)}`,
      iconPath: themeIcon("info"),
    },
    error && {
      label: error.message,
      tooltip: `${error.advice && !isCurrent ? "In a window on that worktree: " : ""}${problemText(error)}`,
      iconPath: themeIcon("warning", "list.warningForeground"),
    },
  ].flatMap((note) => note || []);
}

/** Plain text, never Markdown: a prompt can hold anything. */
function tooltipOf(worktree: Worktree): string {
  const { folder, exists, isMain, prompt, savedAt, base: commit } = worktree;
  const facts = {
    Branch: branchOfWorktree(worktree),
    Agent: agentOfWorktree(worktree),
    Prompt: prompt,
    Changes: commit && (isMain ? "what is not committed" : `since ${commit.slice(0, 7)}, committed or not`),
    "Last saved": savedAt ? formatAge(savedAt) : "never",
  };
  return [
    `${folder}${isMain ? " (the main checkout)" : exists ? "" : " (removed)"}`,
    ...Object.entries(facts).flatMap(([name, value]) => (value ? [`${name}: ${clip(value, 200)}`] : [])),
  ].join("\n");
}
