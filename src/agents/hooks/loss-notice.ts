// Tells the user, once in each session, that the hooks of a connected agent have been removed.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentName } from "../../model/agents";
import { systemCode } from "../../model/errors";
import { withCommands } from "../../model/wording/remedy-commands";
import { checkpointHome, folderKey } from "../../service/stores/places";
import { hookSiteOf } from "../connect/connected";
import { areLost, describeLoss, reconnectAdvice } from "../connect/lost-hooks";
import type { ConnectPlace } from "../connect/types";

/** The text to show. `undefined` when the hooks are there, the agent is not connected, or the session was told. */
export function takeLossNotice(place: ConnectPlace, agent: AgentName, session: string): string | undefined {
  const site = hookSiteOf(place, agent);
  if (!site) return undefined;
  const home = checkpointHome(place.environment);
  const told = join(home, "lost-hooks", folderKey(site.path));
  if (!areLost(agent, home, site)) {
    // The hooks are back, so losing them again is news.
    rmSync(told, { recursive: true, force: true });
    return undefined;
  }
  return isFirstToTell(told, session)
    ? `${describeLoss(agent, site)} ${withCommands(reconnectAdvice(agent))}`
    : undefined;
}

/** Two hooks can run at once. Only one of them can create the file. */
function isFirstToTell(directory: string, session: string): boolean {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    writeFileSync(join(directory, folderKey(session)), "", { flag: "wx", mode: 0o600 });
    return true;
  } catch (error) {
    if (!systemCode(error)) throw error;
    // If it cannot be noted, as on a full disk, saying it twice is better than not at all.
    return systemCode(error) !== "EEXIST";
  }
}
