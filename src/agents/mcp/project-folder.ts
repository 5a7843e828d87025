import { isAbsolute, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CheckpointError, messageOf } from "../../model/errors";
import { locateFolder } from "../../service/stores/locate";
import { SessionNotes } from "../hooks/session-notes";

const ROOTS_TIMEOUT_MS = 10_000;

/** Asked at each request, since a client's roots can change. */
export async function projectFolder(server: Server, environment: NodeJS.ProcessEnv): Promise<string> {
  const directory = environment.CLAUDE_PROJECT_DIR || (await rootOf(server)) || process.cwd();
  return locateFolder({ directory, environment });
}

/** Claude Code can move into a worktree while the server runs. The hook before the call has then noted where it is. */
export function takeFolderOfCall(
  meta: Record<string, unknown> | undefined,
  environment: NodeJS.ProcessEnv,
): string | undefined {
  const id = meta?.["claudecode/toolUseId"];
  if (typeof id !== "string") return undefined;
  const notes = SessionNotes.ofTools(environment);
  const [note] = notes.list("tool", id);
  notes.remove("tool", id);
  return note?.folder;
}

/** The root that the server was started in, else the first. */
async function rootOf(server: Server): Promise<string | undefined> {
  if (!server.getClientCapabilities()?.roots) return undefined;
  try {
    const { roots } = await server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS });
    const paths = roots.map(({ uri }) => fileURLToPath(uri));
    return paths.find(holdsCurrentDirectory) ?? paths[0];
  } catch (error) {
    // A guess could restore into the wrong project.
    throw new CheckpointError(
      "FOLDER_MISSING",
      `The client did not say which folder it works in (${messageOf(error)}).`,
      "Name the folder in the server's arguments: checkpoint -C DIR mcp.",
    );
  }
}

function holdsCurrentDirectory(root: string): boolean {
  const way = relative(root, process.cwd());
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
