// The one rule for which stored files stay on this machine. Exports, pushes and agents' tools all ask here.
import { diffTrees } from "../history/tree-diff";
import { editTree } from "../history/tree-edit";
import { baseName, parentPath } from "../model/paths";
import {
  isContent,
  treeOf,
  type Entry,
  type Hash,
  type SkippedEntry,
  type Tree,
  type Trees,
} from "../model/tree";
import { hashOf } from "../store/hashing";
import type { ObjectReader } from "../store/object-reader";
import { MAX_PATTERN_FILE_BYTES } from "../workspace/rules/pattern-file";
import { isPrivatePath, PrivatePaths, type DirectoryRules } from "../workspace/rules/private-paths";
import { GIT_IGNORE } from "../workspace/rules/rule-files";
import type { Engine } from "./engine";

/** What stands in a tree for a file that stays behind. It says nothing of the contents. */
export const WITHHELD: SkippedEntry = { kind: "skipped", reason: "withheld" };

export function isWithheldEntry(entry: Entry): boolean {
  return entry.kind === "skipped" && entry.reason === WITHHELD.reason;
}

const EMPTY_FILE = hashOf("");

/** A file's contents, and whether the checkpoint that holds them came from another machine. */
interface Contents {
  hash: Hash;
  hasArrived: boolean;
}

export class PrivateFiles {
  private readonly paths: PrivatePaths;
  private readonly leftOut: ReadonlySet<Hash>;
  private readonly leftOutPaths: ReadonlySet<string>;

  constructor(
    { fs, folder, options }: Engine,
    private readonly objects: ObjectReader,
  ) {
    this.paths = new PrivatePaths(fs, folder, options.environment);
    const { leftOut, paths } = objects.withheld();
    [this.leftOut, this.leftOutPaths] = [leftOut, new Set(paths)];
  }

  rulesIn(outer: DirectoryRules | undefined, directory: string, tree: Tree): DirectoryRules {
    const { objects } = this;
    const file = tree.get(GIT_IGNORE);
    if (file?.kind === "skipped" && file.reason === "ignored")
      return this.paths.enter(outer, directory, "ignored");
    const isUsable =
      file?.kind === "file" && file.size <= MAX_PATTERN_FILE_BYTES && !objects.isWithheld(file.hash);
    const stored = isUsable ? { hash: file.hash, read: (): Buffer => objects.get(file.hash) } : undefined;
    return this.paths.enter(outer, directory, stored);
  }

  /** `rules` are those of the file's directory. */
  isPrivate(rules: DirectoryRules, path: string, contents?: Contents): boolean {
    return isPrivatePath(rules, path) || (!!contents && this.wasLeftOut(rules, path, contents));
  }

  /** Judges any path by one tree's rules, whether or not the tree has it. Without a tree, today's rules decide. */
  testFor(read: Trees["read"], root: Hash | undefined): (path: string, contents?: Contents) => boolean {
    const directories = new Map<string, { tree: Tree; rules: DirectoryRules }>();
    const enter = (path: string): { tree: Tree; rules: DirectoryRules } => {
      let directory = directories.get(path);
      if (directory) return directory;
      const outer = path === "" ? undefined : enter(parentPath(path));
      const tree = read(outer ? treeOf(outer.tree.get(baseName(path))) : root);
      directories.set(path, (directory = { tree, rules: this.rulesIn(outer?.rules, path, tree) }));
      return directory;
    };
    return (path, contents) => this.isPrivate(enter(parentPath(path)).rules, path, contents);
  }

  /**
   * A sender may name bytes that it does not have, in the hope that we do. A restore or a merge then puts them at the
   * path that it chose, and so into our own checkpoints.
   */
  private wasLeftOut({ today }: DirectoryRules, path: string, { hash, hasArrived }: Contents): boolean {
    if (!this.leftOut.has(hash) || hash === EMPTY_FILE) return false;
    return hasArrived || (this.leftOutPaths.has(path) && !today.isTracked(path, false));
  }
}

/**
 * Another machine's tree, in which the private files that only ours has are unknown instead of absent. That machine was
 * probably never sent them, so it did not delete them.
 */
export function sparingPrivate(
  engine: Engine,
  { trees, reader }: { trees: Trees; reader: ObjectReader },
  ours: Hash | undefined,
  theirs: Hash,
): Hash {
  const isPrivate = new PrivateFiles(engine, reader).testFor((hash) => trees.read(hash), ours);
  const spared = diffTrees(trees, ours, theirs).edits.flatMap(
    ({ path, before, after }): [string, SkippedEntry][] =>
      isContent(before) && !after && isPrivate(path) ? [[path, WITHHELD]] : [],
  );
  return spared.length > 0 ? editTree(trees, theirs, spared).root.hash : theirs;
}
