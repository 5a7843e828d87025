// Installs the agents that the live suite runs: their makers' own packages, as agents/package-lock.json pins them.
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { npm } from "./dependencies.mjs";
import { root, userCache } from "./places.mjs";
import { runOrThrow, temporaryFolder } from "./processes.mjs";
import { MissingProgram } from "./programs.mjs";

const PINNED = join(root, "scripts/setup/agents");
/** Install scripts are not run, since they would start an agent with the network on. Two of them only make these links. */
const PROGRAMS = {
  claude: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  codex: ".bin/codex",
  gemini: ".bin/gemini",
  copilot: ".bin/copilot",
  opencode: `opencode-linux-${process.arch}/bin/opencode`,
};

/** Gives the directory that holds their commands. */
export async function ensureAgents() {
  if (process.platform !== "linux")
    throw new MissingProgram("The live suite needs Linux, whose namespaces keep the agents off the network.");
  const pins = readFileSync(join(PINNED, "package-lock.json"));
  const installed = join(
    userCache(),
    `agents-${createHash("sha256").update(pins).digest("hex").slice(0, 12)}`,
  );
  if (!existsSync(installed)) await install(installed);
  return join(installed, "bin");
}

async function install(destination) {
  console.log(`Installing the agents with npm into ${destination}`);
  mkdirSync(userCache(), { recursive: true });
  const folder = temporaryFolder("install-", userCache());
  cpSync(PINNED, folder, { recursive: true });
  const command = [...npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"];
  await runOrThrow("Installing the agents", command, { cwd: folder });
  mkdirSync(join(folder, "bin"));
  for (const [name, path] of Object.entries(PROGRAMS)) {
    const link = join(folder, "bin", name);
    symlinkSync(join("../node_modules", path), link);
    if (!existsSync(link)) throw new Error(`npm did not install ${path}. Run this again.`);
  }
  try {
    renameSync(folder, destination);
  } catch (error) {
    // Another run was faster.
    if (error.code !== "ENOTEMPTY") throw error;
  }
}
