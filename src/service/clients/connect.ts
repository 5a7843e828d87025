import { toCheckpointError } from "../../model/errors";
import type { FolderClient } from "../client";
import { connectWarm } from "./connect-warm";
import { LocalClient } from "./local-client";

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
    const warm = await connectWarm(folder, environment);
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
