// The files of checkpoints that git ignores. They stay on their machine, in both directions.
import { diffTrees } from "../../history/tree-diff";
import { editTree } from "../../history/tree-edit";
import { baseName, parentPath } from "../../model/paths";
import { isContent, treeOf, type Hash, type SkippedEntry, type Tree, type Trees } from "../../model/tree";
import type { ObjectReader } from "../../store/object-reader";
import { GitIgnored, isGitIgnored, type GitRules } from "../../workspace/rules/git-ignored";
import { MAX_PATTERN_FILE_BYTES } from "../../workspace/rules/pattern-file";
import { GIT_IGNORE } from "../../workspace/rules/rule-files";
import type { Engine } from "../engine";

export class IgnoredFiles {
  private readonly gitIgnored: GitIgnored;

  constructor(
    { fs, folder, options }: Engine,
    private readonly objects: ObjectReader,
  ) {
    this.gitIgnored = new GitIgnored(fs, folder, options.environment);
  }

  rulesIn(outer: GitRules | undefined, directory: string, tree: Tree): GitRules {
    const { objects } = this;
    const file = tree.get(GIT_IGNORE);
    const isUsable =
      file?.kind === "file" && file.size <= MAX_PATTERN_FILE_BYTES && !objects.isWithheld(file.hash);
    const stored = isUsable ? { hash: file.hash, read: (): Buffer => objects.get(file.hash) } : undefined;
    return this.gitIgnored.enter(outer, directory, stored);
  }

  /** Judges any path by one tree's rules, whether or not the tree has it. */
  testFor(read: Trees["read"], root: Hash | undefined): (path: string) => boolean {
    const directories = new Map<string, { tree: Tree; rules: GitRules }>();
    const enter = (path: string): { tree: Tree; rules: GitRules } => {
      let directory = directories.get(path);
      if (directory) return directory;
      const outer = path === "" ? undefined : enter(parentPath(path));
      const tree = read(outer ? treeOf(outer.tree.get(baseName(path))) : root);
      directories.set(path, (directory = { tree, rules: this.rulesIn(outer?.rules, path, tree) }));
      return directory;
    };
    return (path) => isGitIgnored(enter(parentPath(path)).rules, path);
  }
}

/**
 * Another machine's tree, in which the ignored files that only ours has are unknown instead of absent. That machine was
 * probably never sent them, so it did not delete them.
 */
export function sparingIgnored(
  engine: Engine,
  { trees, reader }: { trees: Trees; reader: ObjectReader },
  ours: Hash | undefined,
  theirs: Hash,
): Hash {
  const isIgnored = new IgnoredFiles(engine, reader).testFor((hash) => trees.read(hash), ours);
  const withheld: SkippedEntry = { kind: "skipped", reason: "withheld" };
  const spared = diffTrees(trees, ours, theirs).edits.flatMap(
    ({ path, before, after }): [string, SkippedEntry][] =>
      isContent(before) && !after && isIgnored(path) ? [[path, withheld]] : [],
  );
  return spared.length > 0 ? editTree(trees, theirs, spared).root.hash : theirs;
}
