import type { UnsavedText } from "../../model/checkpoint";
import type { Advice } from "../../model/remedy";
import type { CallListener, CallServer, Reply } from "../socket/rpc";

export interface WorkerData {
  environment: NodeJS.ProcessEnv;
  isRestricted: boolean;
}

export interface WorkerFolder {
  folder: string;
  /** Where a new store is created. A folder that already has one keeps it. */
  storeParent: string;
  /** When set, new stores go here instead, and an existing one is moved here. */
  storeLocation?: string;
}

/** Folders are named by a handle, since one may be open twice under two spellings of its path. */
export interface WorkerFunctions extends CallServer {
  /** Gives the folder's real path. */
  open(handle: string, options: WorkerFolder): Promise<Reply<string>>;
  endRestrictedMode(): void;
  closeFolder(handle: string): Promise<void>;
  closeAll(): Promise<void>;
}

export interface HostFunctions extends CallListener {
  unsaved(handle: string): Reply<UnsavedText[]> | Promise<Reply<UnsavedText[]>>;
  storedPassword(url: string): Promise<Reply<string | undefined>>;
  changed(handle: string): void;
  notice(notice: Advice): void;
}
