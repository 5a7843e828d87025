import { nodeFileSystem } from "../../store/disk/node-file-system";
import type { FolderClient } from "../client";
import { checkpointHome, realPathOf } from "../stores/places";
import { engineAddress, timeZone } from "../socket/protocol";
import { connectSocket } from "../socket/socket-client";

/**
 * `undefined` when no engine of this version has the folder open. An engine reads a REF such as `@15:00` in its own
 * time zone, so one in another zone than the caller's is used only by a caller that passes no REF.
 */
export function connectWarm(
  folder: string,
  environment: NodeJS.ProcessEnv,
  { passesRefs = true } = {},
): Promise<FolderClient | undefined> {
  const realFolder = realPathOf(nodeFileSystem, folder);
  return connectSocket(
    engineAddress(checkpointHome(environment), realFolder),
    realFolder,
    passesRefs ? timeZone() : undefined,
  );
}
