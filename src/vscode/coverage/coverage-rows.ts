import * as vscode from "vscode";
import { isFailure } from "../../model/checkpoint";
import type { Unprotected } from "../../model/health";
import { baseName, parentPath } from "../../model/paths";
import { formatBytes, formatCount, SKIP_WORDS, whySkipped } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import { capitalized } from "../ui/plain-text";
import { themeIcon, type Children, type Row } from "../ui/rows";

const WITHHELD_NOTE = "It is saved again once it changes, or if you include it.";
const { Expanded } = vscode.TreeItemCollapsibleState;

/** `sample` is any of the group's paths: they share a reason. */
export function reasonRow(id: string, sample: Unprotected, count: number, children: Children): Row {
  const words = capitalized(SKIP_WORDS[sample.notKept ?? sample.reason]);
  const isUrgent = isFailure(sample) || sample.reason === "held-back";
  return {
    ...groupRow(id, sample.reason === "withheld" ? "Forgotten" : words.replace(/:.*/, ""), count, children),
    tooltip: words,
    iconPath: isUrgent ? themeIcon("warning", "list.warningForeground") : themeIcon("circle-slash"),
  };
}

export function includedGroupRow(id: string, count: number, children: Children): Row {
  return {
    ...groupRow(id, "Included by you", count, children),
    tooltip: "Protected whatever the ignore rules and the size limit say",
    iconPath: themeIcon("shield"),
  };
}

export function keptGroupRow(id: string, count: number, children: Children): Row {
  return {
    ...groupRow(id, "Ignored, but kept", count, children),
    tooltip:
      "They stay on this machine, and a whole restore changes them only when you ask. To stop keeping one, list it in .checkpointignore.",
    iconPath: themeIcon("lock"),
  };
}

export function keptRow(folder: TrackedFolder, { path, isDirectory }: Unprotected): Row {
  return {
    ...pathRow(folder, "kept", path),
    iconPath: isDirectory ? themeIcon("symbol-folder") : vscode.ThemeIcon.File,
  };
}

export function unprotectedRow(folder: TrackedFolder, entry: Unprotected): Row {
  const { path, reason, detail, size, isDirectory, canInclude } = entry;
  return {
    ...pathRow(folder, "unprotected", path),
    target: { folder: folder.key, path, confirm: isDirectory || reason === "withheld" },
    description: [size !== null && formatBytes(size), parentPath(path)].filter(Boolean).join(" · "),
    tooltip: [`${path}: ${whySkipped(entry)}.`, reason === "withheld" ? WITHHELD_NOTE : detail]
      .filter(Boolean)
      .join("\n"),
    iconPath: isDirectory ? themeIcon("symbol-folder") : vscode.ThemeIcon.File,
    contextValue: canInclude ? "includable" : undefined,
  };
}

export function includedRow(folder: TrackedFolder, path: string): Row {
  return { ...pathRow(folder, "included", path), contextValue: "included" };
}

function groupRow(id: string, label: string, count: number, children: Children): Row {
  return { id, target: {}, label, description: formatCount(count), collapsibleState: Expanded, children };
}

function pathRow({ key, folder }: TrackedFolder, kind: string, path: string): Row {
  return {
    id: `${key}:${kind}:${path}`,
    target: { folder: key, path },
    label: baseName(path),
    description: parentPath(path),
    tooltip: path,
    resourceUri: toStoredUri({ folderTag: tagOf(folder), side: null, path }),
  };
}
