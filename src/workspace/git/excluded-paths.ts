// What `.checkpointignore` keeps out of the store must not get in by way of git's objects.
import { parentPath } from "../../model/paths";
import { PrivatePaths, type DirectoryRules } from "../rules/private-paths";
import { OWN_EXCLUDES, OWN_INCLUDES } from "../rules/verdict";
import type { Git } from "./git";

/** The function that it gives takes a file's path in the folder, and the file need not exist. */
export function exclusionsIn(git: Git, folder: string): (file: string) => boolean {
  const paths = new PrivatePaths(git.fs, folder, git);
  const known = new Map<string, DirectoryRules>();
  const rulesIn = (directory: string): DirectoryRules => {
    const rules =
      known.get(directory) ??
      paths.enter(directory === "" ? undefined : rulesIn(parentPath(directory)), directory, undefined);
    known.set(directory, rules);
    return rules;
  };
  return (file) => {
    const { exclusions, today } = rulesIn(parentPath(file));
    return ((exclusions | today.judge(file, false)) & (OWN_EXCLUDES | OWN_INCLUDES)) === OWN_EXCLUDES;
  };
}
