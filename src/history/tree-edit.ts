import { joinPath } from "../model/paths";
import {
  isContent,
  treeOf,
  type Entry,
  type Hash,
  type PathState,
  type SkippedEntry,
  type Trees,
  type TreeSummary,
} from "../model/tree";

/** `null` removes the path. A folder keeps the children that are not themselves changed. */
export type Replacement = PathState | SkippedEntry | null;

export interface EditedTree {
  root: TreeSummary;
  /** Paths where a file and a folder both claim the name. They are left as they were. */
  obstructed: string[];
}

interface Branch {
  replacement?: Replacement;
  children: Map<string, Branch>;
}

const NEW_DIRECTORY_MODE = 0o755;

export function editTree(
  trees: Trees,
  root: Hash | undefined,
  replacements: Iterable<[string, Replacement]>,
): EditedTree {
  const obstructed: string[] = [];

  function editChildren(directory: string, hash: Hash | undefined, branch: Branch): Map<string, Entry> {
    const tree = new Map(trees.read(hash));
    for (const [name, child] of branch.children) {
      const entry = editEntry(joinPath(directory, name), tree.get(name), child);
      if (entry) tree.set(name, entry);
      else tree.delete(name);
    }
    return tree;
  }

  function editEntry(path: string, old: Entry | undefined, branch: Branch): Entry | undefined {
    const children = editChildren(path, treeOf(old), branch);
    const wanted = branch.replacement === undefined ? old : branch.replacement;
    if (wanted?.kind !== "directory" && children.size === 0) return wanted ?? undefined;
    if (isContent(wanted) || wanted?.kind === "skipped") {
      obstructed.push(path);
      return old;
    }
    // A folder that still has children stays, even if it was to be removed.
    const mode = wanted?.mode ?? (old?.kind === "directory" ? old.mode : NEW_DIRECTORY_MODE);
    return { kind: "directory", mode, ...trees.write(children, treeOf(old)) };
  }

  return { root: trees.write(editChildren("", root, branchesOf(replacements)), root), obstructed };
}

function branchesOf(replacements: Iterable<[string, Replacement]>): Branch {
  const root: Branch = { children: new Map() };
  for (const [path, replacement] of replacements) {
    let branch = root;
    for (const name of path.split("/")) {
      const child = branch.children.get(name) ?? { children: new Map<string, Branch>() };
      branch.children.set(name, child);
      branch = child;
    }
    branch.replacement = replacement;
  }
  return root;
}
