// The command line keeps the code that its first run compiled. Every test shares one such cache.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runOrThrow } from "../setup/processes.mjs";

/** Makes that first run a restore, which uses most of what other commands do. */
export async function fillCompileCache(run, built) {
  const home = join(run.folder, "first-run");
  const cwd = join(home, "project");
  for (const folder of [cwd, run.compileCache]) mkdirSync(folder, { recursive: true });
  const checkpoint = (args, more) =>
    runOrThrow(`checkpoint ${args[0]}`, [process.execPath, join(built, "dist/cli.js"), ...args], {
      cwd,
      env: { HOME: home, CHECKPOINT_HOME: join(home, "checkpoint"), ...more },
    });
  writeFileSync(join(cwd, "notes.md"), "First\n");
  await checkpoint(["save"]);
  writeFileSync(join(cwd, "notes.md"), "Second\n");
  await checkpoint(["restore", "latest", "--yes"], { NODE_COMPILE_CACHE: run.compileCache });
}
