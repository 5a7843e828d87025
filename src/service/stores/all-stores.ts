// The user's stores, for a command that is about no folder and so works from any directory.
import { Activity } from "../../model/activity";
import type { StoreUse } from "../../model/storage";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { checkpointHome, realPathOf } from "./places";
import { Registry } from "./registry";
import { findRemovable, listStores, removeStore, type Home } from "./stores";

export class AllStores {
  private readonly home: Home;

  constructor(environment: NodeJS.ProcessEnv, onNotice: (message: string) => void) {
    this.home = { fs, registry: new Registry(fs, checkpointHome(environment)), onNotice };
  }

  list(): StoreUse[] {
    return listStores(this.home);
  }

  /** By a path as it was typed. Throws what removing it would. */
  removable(folder: string): StoreUse {
    return findRemovable(this.home, realPathOf(fs, folder));
  }

  remove({ folder }: StoreUse, signal: AbortSignal): Promise<StoreUse> {
    return removeStore(this.home, folder, new Activity({ signal }));
  }
}
