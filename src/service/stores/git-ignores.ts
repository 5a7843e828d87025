// Asks git about one file, for callers that have opened no store.
import { dirname, relative } from "node:path";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { Git } from "../../workspace/git/git";
import { findRepository } from "../../workspace/git/repository";

/** The file need not exist. False if git tracks it, if it is in no repository, or if git gives no answer. */
export function isIgnoredByGit(file: string, environment: NodeJS.ProcessEnv): boolean {
  const workTree = findRepository(fs, dirname(file))?.workTree;
  if (workTree === undefined) return false;
  const git = new Git({ fs, environment, onNotice: () => undefined });
  const args = ["check-ignore", "--", relative(workTree, file)];
  return git.attempt(() => git.run(workTree, args, { mayBeEmpty: true }).length > 0) ?? false;
}
