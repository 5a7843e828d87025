import { dirname } from "node:path";
import { toCheckpointError } from "../model/errors";
import { nodeFileSystem as fs } from "../store/node-file-system";
import { findRepository } from "../workspace/git/repository";
import { checkpointHome, realPathOf, whyTooWide } from "./places";
import { Registry } from "./registry";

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
    for (let folder = start; dirname(folder) !== folder; folder = dirname(folder)) {
      if (registry.find(folder) || (repository?.isLinkedWorktree && repository.workTree === folder))
        return folder;
    }
    // A repository of dotfiles in the home directory does not make everything under it one project.
    return repository && !whyTooWide(fs, repository.workTree, environment) ? repository.workTree : start;
  } catch (error) {
    throw toCheckpointError(error);
  }
}
