// Which paths of a stored tree git ignores: by the folder's rules today, or by the tree's own `.gitignore` files.
import { LRUCache } from "lru-cache";
import type { FileSystem } from "../../model/file-system";
import type { Environment } from "../git/settings";
import { statInFolder } from "../live-file";
import { parsePatternFile, type PatternFile } from "./pattern-file";
import { RuleLoader } from "./rule-loader";
import { Origin, RuleStack } from "./rule-stack";
import { GIT_EXCLUDES } from "./verdict";

/** The rules in force in one directory of one tree. */
export interface GitRules {
  today: RuleStack;
  stored: RuleStack;
  isInsideIgnored: boolean;
}

export interface StoredRuleFile {
  hash: string;
  read: () => Buffer;
}

export class GitIgnored {
  private readonly loader: RuleLoader;
  private readonly todayByDirectory = new Map<string, RuleStack>();
  private readonly storedFiles = new LRUCache<string, PatternFile>({ max: 1000 });

  constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
    environment: Environment,
  ) {
    this.loader = new RuleLoader(fs, folder, environment);
  }

  /** `outer` is what applies to the directory's parent, and is left out for the folder itself. */
  enter(outer: GitRules | undefined, directory: string, gitIgnore: StoredRuleFile | undefined): GitRules {
    const today = this.todayIn(outer, directory);
    const stored = (outer?.stored ?? RuleStack.EMPTY).withGitPatterns(
      Origin.inside(directory),
      gitIgnore && this.parse(gitIgnore, today.ignoreCase),
    );
    return { today, stored, isInsideIgnored: outer !== undefined && matches(outer, directory, true) };
  }

  private todayIn(outer: GitRules | undefined, directory: string): RuleStack {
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
    todayByDirectory.set(directory, (rules = loader.withGitIgnore(rules, directory)));
    return rules;
  }

  private parse({ hash, read }: StoredRuleFile, ignoreCase: boolean): PatternFile {
    const key = `${ignoreCase} ${hash}`;
    const file = this.storedFiles.get(key) ?? parsePatternFile(read(), "in-tree", ignoreCase);
    this.storedFiles.set(key, file);
    return file;
  }
}

/** A file that git tracks is not ignored, whatever the patterns say. */
export function isGitIgnored(rules: GitRules, file: string): boolean {
  return !rules.today.isTracked(file, false) && matches(rules, file, false);
}

function matches({ today, stored, isInsideIgnored }: GitRules, path: string, isDirectory: boolean): boolean {
  return (
    isInsideIgnored ||
    ((today.judge(path, isDirectory) | stored.judge(path, isDirectory)) & GIT_EXCLUDES) !== 0
  );
}
