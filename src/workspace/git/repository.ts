import { basename, dirname, join, resolve } from "node:path";
import { type FileSystem, readAt, withFile } from "../../model/file-system";
import { isMissing } from "../../model/errors";

export interface Repository {
  workTree: string;
  /** Holds what belongs to this work tree alone: HEAD and the index. */
  gitDirectory: string;
  /** Holds what work trees share: refs, config and info/exclude. */
  commonDirectory: string;
  isLinkedWorktree: boolean;
}

const MAX_LINE_BYTES = 8192;

/** Reads one of git's one-line files. `undefined` when no regular file is there. */
export function readGitLine(fs: FileSystem, path: string): string | undefined {
  if (!fs.stat(path)?.isFile()) return undefined;
  try {
    const bytes = withFile(fs, path, "read", (descriptor) => readAt(fs, descriptor, 0, MAX_LINE_BYTES));
    return bytes.toString().split(/\r?\n/, 1)[0];
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

function gitDirectoryOf(fs: FileSystem, workTree: string): string | undefined {
  const dotGit = join(workTree, ".git");
  const stats = fs.stat(dotGit);
  if (!stats) return undefined;
  if (stats.isDirectory()) return dotGit;
  const target = /^gitdir: (.+)$/.exec(readGitLine(fs, dotGit) ?? "")?.[1];
  return target && resolve(workTree, target);
}

/** The repository whose work tree starts exactly here. A `.git` that leads nowhere is none. */
export function repositoryAt(fs: FileSystem, workTree: string): Repository | undefined {
  const gitDirectory = gitDirectoryOf(fs, workTree);
  if (!gitDirectory || !fs.lstat(join(gitDirectory, "HEAD"))) return undefined;
  const common = readGitLine(fs, join(gitDirectory, "commondir"));
  const commonDirectory = resolve(gitDirectory, common ?? ".");
  return { workTree, gitDirectory, commonDirectory, isLinkedWorktree: commonDirectory !== gitDirectory };
}

/** The nearest repository at or above a directory. */
export function findRepository(fs: FileSystem, directory: string): Repository | undefined {
  const parent = dirname(directory);
  return repositoryAt(fs, directory) ?? (parent === directory ? undefined : findRepository(fs, parent));
}

/** Git's own list of linked worktrees. It keeps one that was deleted by hand, until it is pruned. */
export function listedWorkTrees(
  fs: FileSystem,
  commonDirectory: string,
): Pick<Repository, "workTree" | "gitDirectory">[] {
  const list = join(commonDirectory, "worktrees");
  return (fs.stat(list)?.isDirectory() ? fs.readdir(list) : []).sort().flatMap((name) => {
    const gitDirectory = join(list, name);
    const dotGit = readGitLine(fs, join(gitDirectory, "gitdir"));
    return dotGit ? { workTree: dirname(resolve(gitDirectory, dotGit)), gitDirectory } : [];
  });
}

/** Where git keeps the HEAD and the index of a worktree at this real path, whether or not it is still there. */
export function gitDirectoryListedFor(
  fs: FileSystem,
  commonDirectory: string,
  workTree: string,
): string | undefined {
  return listedWorkTrees(fs, commonDirectory).find((each) => each.workTree === workTree)?.gitDirectory;
}

/**
 * The repository's work trees that are there, the main one first. It reads git's own list, since a hook and Restricted
 * Mode need the answer without a process.
 */
export function workTreesOf(fs: FileSystem, own: Repository): Repository[] {
  const { commonDirectory } = own;
  const linked = listedWorkTrees(fs, commonDirectory).flatMap(({ workTree }) => {
    const there = repositoryAt(fs, workTree);
    // Another repository may be at the path of one that was deleted by hand.
    return there && fs.realpath(there.commonDirectory) === fs.realpath(commonDirectory) ? [there] : [];
  });
  const beside =
    basename(commonDirectory) === ".git" ? repositoryAt(fs, dirname(commonDirectory)) : undefined;
  const main = own.isLinkedWorktree ? beside : own;
  return main ? [main, ...linked] : linked;
}
