// Which paths of a stored tree are private. A file that git tracks never is. Any other is private if the folder's rules
// ignore it today, if the tree's own `.gitignore` files do, or if its name marks it as a secret.
import { LRUCache } from "lru-cache";
import type { FileSystem } from "../../model/file-system";
import type { Git } from "../git/git";
import { statInFolder } from "../live-file";
import { parsePatternFile, type PatternFile } from "./pattern-file";
import { RuleLoader } from "./rule-loader";
import { Origin, RuleStack } from "./rule-stack";
import { isNamedLikeSecret } from "./secret-names";
import { GIT_EXCLUDES, OWN_EXCLUDES, OWN_INCLUDES } from "./verdict";

/** The rules in force in one directory of one tree. */
export interface DirectoryRules {
  today: RuleStack;
  stored: RuleStack;
  /** Which of `GIT_EXCLUDES` and `OWN_EXCLUDES` the directory itself has. */
  exclusions: number;
  /** The tree's own rules exclude the directory. */
  isIgnoredAsStored: boolean;
}

export interface StoredRuleFile {
  hash: string;
  read: () => Buffer;
}

const EVERYTHING: StoredRuleFile = { hash: "*", read: () => Buffer.from("*") };

export class PrivatePaths {
  private readonly loader: RuleLoader;
  private readonly todayByDirectory = new Map<string, RuleStack>();
  private readonly withGitIgnoreToday = new Set<string>();
  private readonly storedFiles = new LRUCache<string, PatternFile>({ max: 1000 });

  constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
    git: Git,
  ) {
    this.loader = new RuleLoader(fs, folder, git);
  }

  /**
   * `outer` is what applies to the directory's parent, and is left out for the folder itself. A `.gitignore` that was
   * itself ignored is not stored. In a subdirectory it nearly always says `*`, which is assumed once it is gone.
   */
  enter(
    outer: DirectoryRules | undefined,
    directory: string,
    gitIgnore: StoredRuleFile | "ignored" | undefined,
  ): DirectoryRules {
    const today = this.todayIn(outer, directory);
    const isGone = gitIgnore === "ignored" && outer && !this.withGitIgnoreToday.has(directory);
    const file = gitIgnore === "ignored" ? isGone && EVERYTHING : gitIgnore;
    const stored = (outer?.stored ?? RuleStack.EMPTY).withGitPatterns(
      Origin.inside(directory),
      file ? this.parse(file, today.ignoreCase) : undefined,
    );
    const exclusions = outer ? exclusionsOf(outer, directory, true) : 0;
    const isIgnoredAsStored = !!outer && isIgnoredByStoredRules(outer, directory, true);
    return { today, stored, exclusions, isIgnoredAsStored };
  }

  private todayIn(outer: DirectoryRules | undefined, directory: string): RuleStack {
    const { loader, todayByDirectory } = this;
    let rules = todayByDirectory.get(directory);
    if (rules) return rules;
    rules = outer?.today ?? loader.outerRules();
    // A link or a file may stand there now, and no rules are read through it.
    if (outer && !statInFolder(this.fs, this.folder, directory)?.isDirectory()) {
      todayByDirectory.set(directory, rules);
      return rules;
    }
    const repository = outer && loader.repositoryAt(directory);
    if (repository) rules = loader.withRepository(rules, directory, repository);
    const git = loader.withGitIgnore(rules, directory);
    if (git.key !== rules.key) this.withGitIgnoreToday.add(directory);
    rules = loader.withCheckpointIgnore(git, directory);
    todayByDirectory.set(directory, rules);
    return rules;
  }

  private parse({ hash, read }: StoredRuleFile, ignoreCase: boolean): PatternFile {
    const key = `${ignoreCase} ${hash}`;
    const file = this.storedFiles.get(key) ?? parsePatternFile(read(), "in-tree", ignoreCase);
    this.storedFiles.set(key, file);
    return file;
  }
}

export function isIgnoredByStoredRules(
  { stored, isIgnoredAsStored }: DirectoryRules,
  path: string,
  isDirectory = false,
): boolean {
  return isIgnoredAsStored || (stored.judge(path, isDirectory) & GIT_EXCLUDES) !== 0;
}

export function isExcludedPath(rules: DirectoryRules, file: string): boolean {
  return exclusionsOf(rules, file, false) !== 0;
}

export function isPrivatePath(rules: DirectoryRules, file: string): boolean {
  const isMarked = isExcludedPath(rules, file) || isNamedLikeSecret(file);
  return isMarked && !rules.today.isTracked(file, false);
}

/** A negation in `.checkpointignore` undoes only that file's own exclusions: it captures a file, and does not publish it. */
function exclusionsOf(
  { today, stored, exclusions }: DirectoryRules,
  path: string,
  isDirectory: boolean,
): number {
  const verdict = exclusions | today.judge(path, isDirectory) | stored.judge(path, isDirectory);
  return verdict & (verdict & OWN_INCLUDES ? GIT_EXCLUDES : GIT_EXCLUDES | OWN_EXCLUDES);
}
