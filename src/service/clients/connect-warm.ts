import { nodeFileSystem } from "../../store/disk/node-file-system";
import type { FolderClient } from "../client";
import { checkpointHome, realPathOf } from "../stores/places";
import { engineAddress } from "../socket/protocol";
import { connectSocket } from "../socket/socket-client";

/** `undefined` when no engine of this version has the folder open. */
export function connectWarm(
  folder: string,
  environment: NodeJS.ProcessEnv,
): Promise<FolderClient | undefined> {
  const realFolder = realPathOf(nodeFileSystem, folder);
  return connectSocket(engineAddress(checkpointHome(environment), realFolder), realFolder);
}
