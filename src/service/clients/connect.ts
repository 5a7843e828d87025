import { toCheckpointError } from "../../model/errors";
import type { Advice } from "../../model/remedy";
import { withCommands } from "../../model/wording/remedy-commands";
import type { FolderClient } from "../client";
import { connectWarm } from "./connect-warm";
import { LocalClient } from "./local-client";

export interface ConnectOptions {
  folder: string;
  environment: NodeJS.ProcessEnv;
  /** Told of failures that an operation could work around. */
  onNotice?: (notice: Advice) => void;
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
      onNotice: onNotice ?? ((notice) => process.emitWarning(withCommands(notice))),
    });
  } catch (error) {
    throw toCheckpointError(error);
  }
}
