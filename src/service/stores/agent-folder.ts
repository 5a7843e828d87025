import { join } from "node:path";
import { STORE_FILES } from "../../store/directory/store-directory";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { findRepository, repositoryAt } from "../../workspace/git/repository";
import { locateFolder } from "./locate";
import { checkpointHome, isInside, realPathOf, whyTooWide } from "./places";
import { Registry } from "./registry";

export interface AgentPlace {
  /** Where the agent is now. Its shell can take it anywhere. */
  directory: string;
  /** Where it was started, if it says. */
  project: string | undefined;
  /** Whether `directory` may be taken for a new project, when none is named. */
  mayStart: boolean;
  environment: NodeJS.ProcessEnv;
}

/** The folder that an agent's event belongs to, if any. */
export function locateAgentFolder({
  directory,
  project,
  mayStart,
  environment,
}: AgentPlace): string | undefined {
  const here = locateFolder({ directory, environment });
  const home = project === undefined ? undefined : locateFolder({ directory: project, environment });
  if (home !== undefined && !whyTooWide(fs, home, environment)) return isWorktreeOf(here, home) ? here : home;
  if (whyTooWide(fs, here, environment)) return undefined;
  const isRegistered = new Registry(fs, checkpointHome(environment)).find(here) !== undefined;
  return isRegistered || (mayStart && project === undefined) ? here : undefined;
}

/** The folders whose stores are in this directory. */
export function foldersStoredIn(
  directory: string,
  environment: NodeJS.ProcessEnv,
  onNotice: (message: string) => void,
): string[] {
  return new Registry(fs, checkpointHome(environment))
    .all(onNotice)
    .flatMap(({ folder, store }) => (isInside(store, directory) ? folder : []));
}

/** `undefined` for a folder with no store. */
export function settingsFileOf(folder: string, environment: NodeJS.ProcessEnv): string | undefined {
  const store = new Registry(fs, checkpointHome(environment)).find(folder)?.store;
  return store && join(store, STORE_FILES.config);
}

/** Git removes that directory with the last of them. */
export function hasLinkedWorktrees(folder: string): boolean {
  const repository = findRepository(fs, folder);
  return repository !== undefined && fs.lstat(join(repository.commonDirectory, "worktrees")) !== undefined;
}

export function isInLinkedWorktree(folder: string): boolean {
  return findRepository(fs, folder)?.isLinkedWorktree === true;
}

function isWorktreeOf(folder: string, project: string): boolean {
  const linked = repositoryAt(fs, folder);
  const main = repositoryAt(fs, project);
  if (!linked?.isLinkedWorktree || !main) return false;
  return realPathOf(fs, linked.commonDirectory) === realPathOf(fs, main.commonDirectory);
}
