import { startCleanUp, startScrub, startWarmEngine, warmSecondsOf, type Background } from "./background";
import type { FolderClient } from "../client";
import type { LocalClient } from "./local-client";

/** A warm engine scrubs, cleans up and mirrors by itself. One in this process is about to end, and leaves that to another. */
export async function startUpkeepIfDue(
  client: FolderClient | LocalClient,
  launch: Omit<Background, "folder">,
): Promise<void> {
  const engine = "openEngine" in client ? client.openEngine : undefined;
  if (!engine) return;
  const { isCleanUpDue } = await import("../../engine/upkeep/clean-up-note");
  const { isScrubDue } = await import("../../engine/verify/scrub-note");
  const { readMirrors } = await import("../../store/directory/remote-files");
  const background = { ...launch, folder: client.folder };
  if (isCleanUpDue(engine.store)) await startCleanUp(background);
  if (isScrubDue(engine.store)) await startScrub(background);
  if (readMirrors(engine.store).length > 0 && warmSecondsOf(launch.environment) > 0)
    await startWarmEngine(background);
}
