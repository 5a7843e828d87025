import { toCheckpointError } from "../model/errors";
import { nodeFileSystem } from "../store/node-file-system";
import type { FolderClient } from "./client";
import { LocalClient } from "./local-client";
import { checkpointHome, realPathOf } from "./places";
import { socketAddress } from "./socket/protocol";
import { connectSocket } from "./socket/socket-client";

export interface ConnectOptions {
  folder: string;
  environment: NodeJS.ProcessEnv;
  /** Told of failures that an operation could work around. */
  onNotice?: (message: string) => void;
}

/** The folder's warm engine if one is running, and otherwise an engine in this process. */
export async function connectFolder({
  folder,
  environment,
  onNotice,
}: ConnectOptions): Promise<FolderClient> {
  try {
    const realFolder = realPathOf(nodeFileSystem, folder);
    const warm = await connectSocket(socketAddress(checkpointHome(environment), realFolder), realFolder);
    if (warm) return warm;
    return new LocalClient({
      folder,
      environment,
      onNotice: onNotice ?? ((message) => process.emitWarning(message)),
    });
  } catch (error) {
    throw toCheckpointError(error);
  }
}
