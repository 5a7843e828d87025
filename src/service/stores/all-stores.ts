// The user's stores, for a command that is about no folder and so works from any directory.
import { Activity } from "../../model/activity";
import type { StoreUse } from "../../model/storage";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { Git } from "../../workspace/git/git";
import { checkpointHome, realPathOf } from "./places";
import { Registry } from "./registry";
import { findRemovable, listStores, removeStore, useWithWork, type Home } from "./stores";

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

  /** By a path as it was typed. Throws what removing it would. */
  removable(folder: string, signal: AbortSignal): Promise<StoreUse> {
    return useWithWork(
      this.home,
      this.git,
      findRemovable(this.home, realPathOf(fs, folder)),
      new Activity({ signal }),
    );
  }

  remove({ folder }: StoreUse, signal: AbortSignal): Promise<StoreUse> {
    return removeStore(this.home, folder, new Activity({ signal }));
  }
}
