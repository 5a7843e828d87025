import { dirname } from "node:path";
import { toCheckpointError } from "../../model/errors";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { findRepository } from "../../workspace/git/repository";
import { checkpointHome, realPathOf, whyTooWide } from "./places";
import { findRenamed, Registry, type Registration } from "./registry";

/** The folder that a command run in `directory` is about. */
export function locateFolder({
  directory,
  environment,
}: {
  directory: string;
  environment: NodeJS.ProcessEnv;
}): string {
  try {
    const start = realPathOf(fs, directory);
    const registry = new Registry(fs, checkpointHome(environment));
    const repository = findRepository(fs, start);
    const upwards = [start];
    for (let folder = dirname(start); dirname(folder) !== folder; folder = dirname(folder))
      upwards.push(folder);
    const isWorktree = (folder: string): boolean =>
      repository?.isLinkedWorktree === true && repository.workTree === folder;
    // Damaged entries are reported when the folder is opened.
    let registrations: Registration[] | undefined;
    const wasRenamed = (folder: string): boolean =>
      findRenamed(fs, (registrations ??= registry.all(() => {})), folder) !== undefined;
    const nearest = upwards.find(
      (folder) => registry.find(folder) ?? (isWorktree(folder) || wasRenamed(folder)),
    );
    if (nearest) return nearest;
    // A repository of dotfiles in the home directory does not make everything under it one project.
    return repository && !whyTooWide(fs, repository.workTree, environment) ? repository.workTree : start;
  } catch (error) {
    throw toCheckpointError(error);
  }
}
