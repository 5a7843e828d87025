// The user's stores, for a command that is about no folder and so works from any directory.
import { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import type { StoreUse } from "../../model/storage";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { Git } from "../../workspace/git/git";
import { findWorktree } from "./find-worktree";
import { checkpointHome, realPathOf } from "./places";
import { Registry } from "./registry";
import { findRemovable, listStores, removeStore, useWithWork, type Home } from "./stores";
import { positionOf, worktreesOf } from "./worktrees";

export class AllStores {
  private readonly home: Home;
  private readonly git: Git;

  constructor(environment: NodeJS.ProcessEnv, onNotice: (message: string) => void) {
    this.home = { fs, registry: new Registry(fs, checkpointHome(environment)), onNotice };
    this.git = new Git({ fs, environment, onNotice });
  }

  list(signal: AbortSignal): Promise<StoreUse[]> {
    return listStores(this.home, this.git, new Activity({ signal }));
  }

  /** By a path as it was typed, or by a worktree's branch or folder name. Throws what removing it would. */
  removable(typed: string, directory: string, signal: AbortSignal): Promise<StoreUse> {
    const path = realPathOf(fs, typed);
    const isPath = fs.lstat(path) ?? this.home.registry.find(path);
    const folder = isPath ? path : (this.worktreeNamed(typed, directory) ?? path);
    return useWithWork(this.home, this.git, findRemovable(this.home, folder), new Activity({ signal }));
  }

  /** Only in the repository around the directory, since another's may have the same name. */
  private worktreeNamed(name: string, directory: string): string | undefined {
    const { home, git } = this;
    const all = worktreesOf({ ...home, folder: realPathOf(fs, directory) }).map((each) => ({
      ...each,
      ...positionOf(home, git, each),
    }));
    try {
      return findWorktree(all, name).folder;
    } catch (error) {
      if (hasCode(error, "UNKNOWN_REF")) return undefined;
      throw error;
    }
  }

  remove({ folder }: StoreUse, signal: AbortSignal): Promise<StoreUse> {
    return removeStore(this.home, folder, new Activity({ signal }));
  }
}
