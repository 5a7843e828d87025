import { messageOf } from "../../model/errors";
import { readGitState, type GitState } from "../../workspace/git/position";
import type { Engine } from "../engine";

/** A repository that cannot be read must not stop the files from being saved. */
export function currentGit({ git, folder, options }: Engine): GitState {
  try {
    return readGitState(git, folder);
  } catch (error) {
    options.onNotice(`Could not read git's branch and HEAD: ${messageOf(error)}`);
    return { branch: null, head: null, busy: null };
  }
}
