// Finds or installs code-server: VS Code's real workbench and extension host, served to a browser.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { findConda, installFromConda } from "./conda.mjs";
import { userCache } from "./places.mjs";
import { findProgram, MissingProgram, programFromSetting } from "./programs.mjs";

const version = "4.114.0";

export async function ensureCodeServer() {
  const asked = /^\d+\.\d+\.\d+$/.exec(process.env.CHECKPOINT_CODE_SERVER ?? "")?.[0];
  if (asked) return exactly(asked);
  const chosen = programFromSetting("CHECKPOINT_CODE_SERVER");
  if (chosen) return chosen;
  const { link, cached } = placeOf(version);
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

/** No other editor may stand in for a version that was asked for. */
async function exactly(asked) {
  const { link, cached } = placeOf(asked);
  if (existsSync(cached)) return cached;
  if (!findConda())
    throw new Error(`Installing code-server ${asked} needs micromamba, mamba or conda on PATH.`);
  await installFromConda(`code-server==${asked}`, link, cached);
  return cached;
}

function placeOf(release) {
  const link = join(userCache(), `code-server-${release}`);
  return { link, cached: join(link, "bin/code-server") };
}

/** conda-forge's wrapper takes `node` from PATH and splits arguments at spaces, so go round it. */
export function codeServerCommand(program) {
  const prefix = join(realpathSync(program), "../..");
  const direct = [join(prefix, "bin/node"), join(prefix, "share/code-server/out/node/entry.js")];
  return direct.every((path) => existsSync(path)) ? direct : [program];
}
