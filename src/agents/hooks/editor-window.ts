// VS Code tells a hook only the first folder of its window. The chat's log is in the window's own storage directory,
// which leads to the others.
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { systemCode } from "../../model/errors";
import { foldersStoredIn } from "../../service/stores/agent-folder";
import { logOf } from "./happenings";
import { logFailure } from "./hook-log";
import { Payload } from "./payload";

const WINDOW_STORAGE = /^.*[\\/]workspaceStorage[\\/][^\\/]+(?=[\\/])/;
/** A workspace file may have both, and a parser for them would slow every hook. The group passes over strings. */
const COMMENT = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[^]*?\*\//g;
const TRAILING_COMMA = /("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])/g;

/** Empty for a window with one folder, and for a log that is not VS Code's. */
export function foldersOfWindow(payload: Payload, environment: NodeJS.ProcessEnv): string[] {
  const storage = WINDOW_STORAGE.exec(logOf(payload) ?? "")?.[0];
  if (storage === undefined) return [];
  const window = readJson(join(storage, "workspace.json"));
  if (window.has("folder")) return [];
  const workspaceFile = pathOf(window.string("workspace"));
  const listed = workspaceFile === undefined ? [] : foldersIn(workspaceFile);
  if (listed.length > 0) return listed;
  // A remote window keeps no such note on this machine. The folders whose history it began have their stores there.
  const begun = foldersStoredIn(storage, environment, (notice) => logFailure(environment, "copilot", notice));
  return begun.length > 0 ? [payload.string("cwd") ?? [], begun].flat() : [];
}

function foldersIn(workspaceFile: string): string[] {
  return (readJson(workspaceFile).objects("folders") ?? []).flatMap((folder) => {
    const path = folder.string("path") ?? pathOf(folder.string("uri"));
    return path === undefined ? [] : resolve(dirname(workspaceFile), path);
  });
}

/** `undefined` for what is not a file of this machine. */
function pathOf(uri: string | undefined): string | undefined {
  return uri?.startsWith("file:///") ? fileURLToPath(uri) : undefined;
}

function readJson(path: string): Payload {
  try {
    const text = readFileSync(path, "utf8");
    return Payload.parse(text.replace(COMMENT, "$1").replace(TRAILING_COMMA, "$1").trim());
  } catch (error) {
    if (systemCode(error)) return new Payload(undefined);
    throw error;
  }
}
