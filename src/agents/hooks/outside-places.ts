// Where the files outside the folder that an edit tool names are. It depends on the agent's environment, which only the
// hook has.
import { tmpdir } from "node:os";
import { dirname, join, relative, sep } from "node:path";
import type { OutsidePlace } from "../../model/agent-event";
import type { AgentName } from "../../model/agents";
import { isInLinkedWorktree, locateAgentFolder } from "../../service/stores/agent-folder";
import { isInside } from "../../service/stores/places";
import { agentHome } from "../connect/agent-home";
import { targetOf } from "../connect/files";
import type { Happening } from "./dialect";
import { DIALECTS } from "./dialects";

export interface Surroundings {
  agent: AgentName;
  folder: string;
  /** All that get this event. */
  folders: readonly string[];
  environment: NodeJS.ProcessEnv;
}

/** A path of which there is nothing special to say is left out. */
export function outsidePlaces(what: Happening, around: Surroundings): OutsidePlace[] | undefined {
  if (what.kind !== "tool-start" && what.kind !== "edit") return undefined;
  return what.paths?.flatMap((path) => {
    const place = placeOf(targetOf(path), around);
    return place ? { path, ...place } : [];
  });
}

function placeOf(
  path: string,
  { agent, folder, folders, environment }: Surroundings,
): Omit<OutsidePlace, "path"> | undefined {
  // The innermost, since a worktree may lie inside the folder.
  const [holder] = [folder, ...folders]
    .filter((each) => isInside(path, each))
    .sort((a, b) => b.length - a.length);
  if (isInside(path, folder) && (holder === folder || !isInLinkedWorktree(holder ?? folder)))
    return undefined;
  const notes = DIALECTS[agent].notes.map((name) => join(agentHome(agent, environment), name));
  if (
    [...notes, environment.GEMINI_PLANS_DIR].some(
      (directory) => directory && isInside(path, targetOf(directory)),
    )
  )
    return { kind: "notes" };
  if (holder !== undefined) return { kind: "recorded", folder: holder };
  const other = locateAgentFolder({
    directory: dirname(path),
    project: undefined,
    mayStart: false,
    environment,
  });
  if (other !== undefined) return { kind: "protected", folder: other };
  return isTemporary(path, folder) ? { kind: "temporary" } : undefined;
}

/** A project may itself be under /tmp. What lies beside it there is then no more temporary than it is. */
function isTemporary(path: string, folder: string): boolean {
  const roots = [tmpdir(), ...(process.platform === "win32" ? [] : ["/tmp"])].map(targetOf);
  return roots.some((root) => {
    const topOf = (each: string): string | undefined => relative(root, each).split(sep)[0];
    return isInside(path, root) && topOf(path) !== topOf(folder);
  });
}
