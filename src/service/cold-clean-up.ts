import { startCleanUp, type Background } from "./background";
import type { FolderClient } from "./client";
import type { LocalClient } from "./local-client";

/** A warm engine cleans up by itself. One in this process is about to end, so it leaves that to another. */
export async function startCleanUpIfDue(
  client: FolderClient | LocalClient,
  launch: Omit<Background, "folder">,
): Promise<void> {
  const engine = "openEngine" in client ? client.openEngine : undefined;
  if (!engine) return;
  const { isCleanUpDue } = await import("../engine/upkeep/clean-up-note");
  if (isCleanUpDue(engine.store)) await startCleanUp({ ...launch, folder: client.folder });
}
