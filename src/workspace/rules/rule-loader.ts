import { basename, join, relative, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type FileSystem, readAt, withFile } from "../../model/file-system";
import type { Git } from "../git/git";
import { findRepository, type Repository, repositoryAt } from "../git/repository";
import { type GitSettings, readGitSettings } from "../git/settings";
import { readTrackedPaths } from "../git/tracked-paths";
import { FileMemo } from "./file-memo";
import { loadPatternFile, type PatternFile, type PatternSource } from "./pattern-file";
import { CACHE_TAG, CHECKPOINT_IGNORE, GIT_IGNORE, readingRules } from "./rule-files";
import { Origin, RuleStack } from "./rule-stack";
import { GIT_EXCLUDES } from "./verdict";

/** From the Cache Directory Tagging Specification. */
const CACHE_SIGNATURE = "Signature: 8a477f597d28d172789f06886806bc55";

/** Only a pattern that matches every name matches this one. */
const ANY_NAME = "\u0001";

/** Finds the rule files that bear on a folder, and stacks them in git's order of precedence. */
export class RuleLoader {
  private readonly memo: FileMemo;
  /** The git directories that this scan has met, from the folder. */
  private readonly gitDirectories = new Set<string>();
  /** The git settings that this scan has used, by work tree, and how to ask for them again. */
  private readonly settingsUsed = new Map<string, { settings: GitSettings; ask: () => GitSettings }>();

  constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
    private readonly git: Git,
  ) {
    this.memo = new FileMemo(fs);
  }

  /** Begins a scan: the rules that come from outside the folder's own tree. */
  outerRules(): RuleStack {
    this.memo.forgetUnused();
    this.settingsUsed.clear();
    return this.loadOuterRules();
  }

  /** Begins a scan of some paths only. `undefined` if a rule, setting or index that no watcher covers has changed. */
  sameOuterRules(): RuleStack | undefined {
    const { memo, folder } = this;
    if (!memo.isCurrent((path) => path.startsWith(folder + sep) && basename(path) === GIT_IGNORE))
      return undefined;
    const { askedCount } = memo;
    for (const { settings, ask } of this.settingsUsed.values())
      if (!isDeepStrictEqual(settings, ask())) return undefined;
    const rules = this.loadOuterRules();
    return memo.askedCount === askedCount ? rules : undefined;
  }

  private loadOuterRules(): RuleStack {
    this.gitDirectories.clear();
    const repository = readingRules(join(this.folder, ".git"), () => findRepository(this.fs, this.folder));
    if (repository?.workTree === this.folder) return this.withRepository(RuleStack.EMPTY, "", repository);
    return (
      (repository && this.enclosingRules(repository)) ??
      this.withGitRules(RuleStack.EMPTY, Origin.inside(""), this.folder, undefined)
    );
  }

  repositoryAt(directory: string): Repository | undefined {
    const workTree = join(this.folder, directory);
    return readingRules(join(workTree, ".git"), () => repositoryAt(this.fs, workTree));
  }

  /** True for a directory that a `.git` above it leads to, as in `gitdir: ./.bare`. */
  isGitDirectory(directory: string): boolean {
    return this.gitDirectories.has(directory);
  }

  withRepository(rules: RuleStack, directory: string, repository: Repository): RuleStack {
    return this.withGitRules(rules, Origin.inside(directory), repository.workTree, repository);
  }

  withGitIgnore(rules: RuleStack, directory: string): RuleStack {
    const file = this.patterns(rules, join(this.folder, directory, GIT_IGNORE), "in-tree");
    return rules.withGitPatterns(Origin.inside(directory), file);
  }

  withCheckpointIgnore(rules: RuleStack, directory: string): RuleStack {
    const file = this.patterns(rules, join(this.folder, directory, CHECKPOINT_IGNORE), "own");
    return rules.withOwnPatterns(Origin.inside(directory), file);
  }

  isTaggedAsCache(directory: string): boolean {
    const { fs } = this;
    const path = join(this.folder, directory, CACHE_TAG);
    const readStart = (descriptor: number): string =>
      readAt(fs, descriptor, 0, CACHE_SIGNATURE.length).toString();
    return readingRules(
      path,
      () => fs.lstat(path)?.isFile() === true && withFile(fs, path, "read", readStart) === CACHE_SIGNATURE,
    );
  }

  /** `undefined` when they would leave the whole folder out, as the `*` of a dotfiles repository does. */
  private enclosingRules(repository: Repository): RuleStack | undefined {
    const { workTree } = repository;
    const steps = relative(workTree, this.folder).split(sep);
    const rulesFor = (depth: number): RuleStack => {
      const originAt = (level: number): Origin => Origin.above(steps.slice(level, depth));
      let rules = this.withGitRules(RuleStack.EMPTY, originAt(0), workTree, repository);
      for (let level = 0; level <= depth && level < steps.length; level++) {
        const path = join(workTree, ...steps.slice(0, level), GIT_IGNORE);
        rules = rules.withGitPatterns(originAt(level), this.patterns(rules, path, "in-tree"));
      }
      return rules;
    };
    if (steps.some((step, depth) => rulesFor(depth).judge(step, true) & GIT_EXCLUDES)) return undefined;
    const rules = rulesFor(steps.length);
    return rules.judge(ANY_NAME, false) & GIT_EXCLUDES ? undefined : rules;
  }

  private withGitRules(
    outer: RuleStack,
    origin: Origin,
    workTree: string,
    repository: Repository | undefined,
  ): RuleStack {
    const isNested = workTree.startsWith(this.folder + sep);
    const ask = (): GitSettings => readGitSettings(this.git, this.memo, workTree, repository, { isNested });
    const settings = ask();
    this.settingsUsed.set(workTree, { settings, ask });
    let rules = outer.withSettings(settings);
    if (settings.excludesFile && settings.excludesFile !== outer.excludesFile) {
      rules = rules.withGitPatterns(origin, this.patterns(rules, settings.excludesFile, "excludes"));
    }
    for (const file of settings.possibleExcludesFiles)
      rules = rules.withGitPatterns(origin, this.patterns(rules, file, "possible-excludes"));
    if (!repository) return rules;
    const { commonDirectory } = repository;
    const realPath = readingRules(commonDirectory, () =>
      this.fs.stat(commonDirectory) ? this.fs.realpath(commonDirectory) : commonDirectory,
    );
    this.gitDirectories.add(relative(this.folder, realPath).split(sep).join("/"));
    const exclude = this.patterns(rules, join(repository.commonDirectory, "info", "exclude"), "excludes");
    return rules
      .withGitPatterns(origin, exclude)
      .withIndex(origin, () => readTrackedPaths(this.memo, repository.gitDirectory, settings));
  }

  private patterns(rules: RuleStack, path: string, source: PatternSource): PatternFile | undefined {
    return loadPatternFile(this.memo, path, source, rules.ignoreCase);
  }
}
