// Finds or installs code-server: VS Code's real workbench and extension host, served to a browser.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { findConda, installFromConda } from "./conda.mjs";
import { userCache } from "./places.mjs";
import { findProgram, MissingProgram, programFromSetting } from "./programs.mjs";

const version = "4.114.0";

export async function ensureCodeServer() {
  const chosen = programFromSetting("CHECKPOINT_CODE_SERVER");
  if (chosen) return chosen;
  const link = join(userCache(), `code-server-${version}`);
  const cached = join(link, "bin/code-server");
  if (existsSync(cached)) return cached;
  const conda = findConda();
  const own = findProgram("code-server");
  if (!conda && own) return own;
  if (!conda) {
    throw new MissingProgram(
      `code-server is missing. Install micromamba, mamba or conda and run this again to get ${version}, ` +
        "or install code-server yourself and put it on PATH or in CHECKPOINT_CODE_SERVER.",
    );
  }
  try {
    await installFromConda(`code-server=${version}`, link, cached);
    return cached;
  } catch (error) {
    if (!own)
      throw new MissingProgram(`${error.message}\nPut a code-server on PATH or in CHECKPOINT_CODE_SERVER.`);
    console.log(`${error.message}\nUsing ${own} instead.`);
    return own;
  }
}

/** conda-forge's wrapper takes `node` from PATH and splits arguments at spaces, so go round it. */
export function codeServerCommand(program) {
  const prefix = join(realpathSync(program), "../..");
  const direct = [join(prefix, "bin/node"), join(prefix, "share/code-server/out/node/entry.js")];
  return direct.every((path) => existsSync(path)) ? direct : [program];
}
