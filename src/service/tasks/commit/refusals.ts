// Why a commit cannot be made. All of it is found out before anyone writes a message.
import { CheckpointError } from "../../../model/errors";
import { nameSome } from "../../../model/wording";
import { GitFailure } from "../../../workspace/git/git";
import { inFolder, type Content, type Site } from "./content";

export async function refuseIfUnready(
  site: Site,
  { head, index, untracked, entangled }: Content,
): Promise<void> {
  const { repository } = site;
  const named = (paths: string[]): string[] => paths.map((path) => inFolder(site, path));
  if (head.busy !== null && head.busy !== "bisect")
    throw new CheckpointError(
      "FOLDER_BUSY",
      `Git is in the middle of a ${head.busy}, and a commit now would become a part of it.`,
      `Finish or abort the ${head.busy}, then commit again.`,
    );
  const unmerged = named([...index].flatMap(([path, { isUnmerged }]) => (isUnmerged ? path : [])));
  if (unmerged.length > 0)
    throw new CheckpointError(
      "FOLDER_BUSY",
      `Git has unresolved conflicts in ${nameSome(unmerged)}.`,
      "Resolve them, then commit again.",
    );
  const causes = [
    ...(entangled.length > 0 ? [`your own uncommitted edits in ${nameSome(named(entangled), 10)}`] : []),
    ...(untracked.length > 0 ? [`${nameSome(named(untracked), 10)}, which no commit has yet`] : []),
  ];
  if (causes.length > 0)
    throw new CheckpointError(
      "CONFLICT",
      `These changes build on ${causes.join(", and on ")}.`,
      "Nothing was committed. Commit those files with git first: `git add FILE`, then `git commit FILE`, leaves out whatever else is staged. Then commit the rest.",
      { paths: named([...entangled, ...untracked]) },
    );
  try {
    for (const role of ["AUTHOR", "COMMITTER"]) await repository.run(["var", `GIT_${role}_IDENT`]);
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    throw new CheckpointError(
      "COMMIT_FAILED",
      `Git does not know who you are (${error.message}).`,
      "Set user.name and user.email with `git config`, then commit again.",
    );
  }
  if (!(await repository.waitForIndex()))
    throw new CheckpointError(
      "LOCKED",
      `Another git process has locked the index (${repository.indexLock}).`,
      "Wait for it to end, then commit again. If no git is running, delete that file.",
    );
}

export function noRepository(folder: string): CheckpointError {
  return new CheckpointError(
    "GIT_UNAVAILABLE",
    `${folder} is not in a git repository.`,
    "Run `git init` there, or work in the folder that is the repository.",
  );
}

export function inOtherRepository(repository: string, paths: string[]): CheckpointError {
  return new CheckpointError(
    "CONFLICT",
    `The changes to ${nameSome(paths, 10)} belong to another repository, ${repository}.`,
    "Nothing was committed. Commit them there with git first, then commit the rest.",
    { paths },
  );
}

export function explainGitFailure({ reason, message }: GitFailure): CheckpointError {
  if (reason === "failed")
    return new CheckpointError(
      "COMMIT_FAILED",
      `Git failed (${message}).`,
      "Put right what it reports, then commit again.",
    );
  return new CheckpointError(
    "GIT_UNAVAILABLE",
    `A commit needs git, which could not be run (${message}).`,
    `${reason === "missing" ? "Install git and put it on PATH" : "Trust the folder in the editor"}, then commit again.`,
  );
}
