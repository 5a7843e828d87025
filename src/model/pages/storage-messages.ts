// What the storage page and the extension say to each other.
import * as z from "zod";
import type { Reply } from "./review-messages";
import type { Stats, StoreUse } from "../storage";

/** The page can only start a command, which asks before it removes anything or first sends it. */
export const storageRequest = z.discriminatedUnion("type", [
  z.strictObject({ type: z.enum(["refresh", "prune", "doctor", "settings"]) }),
  z.strictObject({ type: z.literal("forget"), path: z.string().min(1) }),
  z.strictObject({ type: z.enum(["removeStore", "recoverWorktree"]), folder: z.string().min(1) }),
  z.strictObject({ type: z.enum(["push", "setRemotePassword", "manageRemotes"]), remote: z.string().min(1) }),
]);
export type StorageRequest = z.output<typeof storageRequest>;

export interface StorageView {
  name: string;
  /** The folder's real path. */
  folder: string;
  /** Set while it is being measured. */
  progress: string | null;
  /** Each is null until it has been measured once, and can fail without the other. */
  stats: Reply<Stats> | null;
  stores: Reply<StoreUse[]> | null;
}
