// Bundles the given test files and runs them in one VS Code window on scratch folders.
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runTests } from "@vscode/test-electron";
import { build } from "esbuild";
import { prepareProfile } from "../../scripts/setup/code-server.mjs";
import { changeRemoteSettings, withoutTimedCheckpoints } from "../support/editor/settings";
import { Scratch } from "../support/scratch";

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: {
    extension: { type: "string" },
    stats: { type: "string" },
    grep: { type: "string" },
    "multi-root": { type: "boolean" },
    /** Where to download desktop VS Code, to run in that instead of code-server. */
    desktop: { type: "string" },
  },
});

async function bundleTests(extension: string) {
  // Inside the extension's folder, so that tests get the same `vscode` object as the extension.
  const outdir = mkdtempSync(join(extension, "host-tests-"));
  const mocha = require.resolve("mocha");
  await build({
    entryPoints: [join(__dirname, "index.ts"), ...files],
    outdir,
    outbase: __dirname,
    bundle: true,
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    alias: { mocha },
    external: ["vscode", mocha],
  });
  return join(outdir, "index.js");
}

function makeWorkspace(scratch: Scratch) {
  const file = join(scratch.root, "two-folders.code-workspace");
  mkdirSync(join(scratch.root, "second"));
  writeFileSync(file, JSON.stringify({ folders: [{ path: "project" }, { path: "second" }] }));
  return file;
}

async function main(extension: string) {
  const scratch = new Scratch();
  const profile = join(scratch.root, "vscode");
  // Desktop VS Code reads them from the user's settings, and code-server from the remote ones.
  changeRemoteSettings(profile, withoutTimedCheckpoints);
  try {
    await runTests({
      ...(values.desktop
        ? { cachePath: values.desktop }
        : { vscodeExecutablePath: join(__dirname, "code-server-launcher.mjs") }),
      extensionDevelopmentPath: extension,
      extensionTestsPath: await bundleTests(extension),
      launchArgs: [
        values["multi-root"] ? makeWorkspace(scratch) : scratch.folder,
        ...prepareProfile(profile, { ...withoutTimedCheckpoints, "git.enabled": false }),
      ],
      extensionTestsEnv: {
        ...scratch.env,
        // Tests connect agents, whose settings these would move out of the scratch HOME.
        ...{ CLAUDE_CONFIG_DIR: "", CODEX_HOME: "", GEMINI_CLI_HOME: "", COPILOT_HOME: "" },
        ...{ OPENCODE_CONFIG_DIR: "", XDG_CONFIG_HOME: "" },
        CHECKPOINT_TEST_CLI: join(extension, "dist/cli.js"),
        CHECKPOINT_TEST_NODE: process.execPath,
        CHECKPOINT_TEST_ROOT: join(__dirname, "../.."),
        CHECKPOINT_TEST_STATS: values.stats,
        CHECKPOINT_TEST_GREP: values.grep,
      },
    });
  } finally {
    scratch.dispose();
  }
}

main(values.extension!).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
