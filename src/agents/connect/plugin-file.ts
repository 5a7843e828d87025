// The file that opencode loads from its plugins directory. It only loads the plugin that is kept beside the
// launcher's program, so an update of Checkpoint needs no change in opencode's settings.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { OPENCODE_PLUGIN } from "../../service/clients/built-scripts";
import { unusableFile } from "./files";
import type { Site } from "./sites";

export function isPlugin({ path }: Site): boolean {
  return path.endsWith(".js");
}

export function pluginPath(home: string): string {
  return join(home, "runtime", OPENCODE_PLUGIN);
}

/** It must never change: it is how Checkpoint tells its own file from the user's. */
function headerOf(home: string): string {
  return `// Checkpoint writes this file, and replaces any edit.\nconst home = ${JSON.stringify(home)};\n`;
}

function textOf(home: string): string {
  return `${headerOf(home)}
export const Checkpoint = async (input) => {
  try {
    return (await import(${JSON.stringify(pathToFileURL(pluginPath(home)).href)})).start(input, home);
  } catch (error) {
    // opencode goes on without the plugin, even if Checkpoint's directory is gone and nothing can be logged.
    const { appendFile } = await import("node:fs/promises");
    const line = \`\${new Date().toISOString()} opencode The plugin could not be loaded: \${error?.message}\\n\`;
    await appendFile(\`\${home}/hooks.log\`, line, { mode: 0o600 }).catch(() => {});
    return {};
  }
};
`;
}

export function stateOfPlugin(home: string, text: string): "whole" | "outdated" | "lost" {
  // Git may have changed the line endings, if the user keeps opencode's settings in a repository.
  const lines = text.replaceAll("\r\n", "\n");
  if (lines === textOf(home)) return "whole";
  return lines.startsWith(headerOf(home)) ? "outdated" : "lost";
}

export function addPlugin(path: string, text: string, home: string): string {
  const state = stateOfPlugin(home, text);
  if (state === "whole") return text;
  if (state === "outdated" || text === "") return textOf(home);
  throw unusableFile(
    path,
    `is not the plugin that Checkpoint writes for ${home}`,
    "Rename it or move it aside, then try again.",
  );
}

export function removePlugin(text: string, home: string): string {
  return stateOfPlugin(home, text) === "lost" ? text : "";
}
