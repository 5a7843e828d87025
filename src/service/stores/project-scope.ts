// What a folder shares with the other work trees of its repository.
import { basename, dirname } from "node:path";
import { CheckpointError } from "../../model/errors";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { identityOf, isCertain } from "../../workspace/folder-identity";
import { findRepository } from "../../workspace/git/repository";
import { checkpointHome, realPathOf, requireOutside, requireProjectFolder, whyTooWide } from "./places";

export interface ProjectScope {
  /** The folder's real path. */
  folder: string;
  /** The same in every work tree: the common git directory, or outside a repository, the folder. */
  key: string;
  /** The main work tree, or outside a repository, the folder. Null when the repository is bare. */
  root: string | null;
}

/** Recognises the project after its directory has been renamed, where the disk allows that. */
export function identityOfProject({ root, key }: ProjectScope): string | undefined {
  const identity = identityOf(fs, root ?? key);
  return identity !== null && isCertain(identity) ? identity : undefined;
}

export function projectScope(given: string, environment: NodeJS.ProcessEnv): ProjectScope {
  const folder = realPathOf(fs, given);
  const repository = findRepository(fs, folder);
  if (!repository || whyTooWide(fs, repository.workTree, environment))
    return { folder, key: folder, root: folder };
  const key = realPathOf(fs, repository.commonDirectory);
  if (!repository.isLinkedWorktree) return { folder, key, root: repository.workTree };
  return { folder, key, root: basename(key) === ".git" ? dirname(key) : null };
}

/** Refuses a folder that a save would refuse, without opening its history. */
export function requireSavable(folder: string, environment: NodeJS.ProcessEnv): void {
  if (!fs.stat(folder))
    throw new CheckpointError("FOLDER_MISSING", `${folder} does not exist.`, "Name a folder that does.");
  requireProjectFolder(fs, folder, environment);
  requireOutside(fs, checkpointHome(environment), folder);
}
