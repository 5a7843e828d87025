// Plays the demo's story through the real command line.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { runOrThrow } from "../setup/processes.mjs";
import { story } from "./story.mjs";

export async function generateDemo(folder, cli) {
  const [project, home, bin] = ["link-shortener", "home", "bin"].map((name) => join(folder, name));
  for (const path of [project, home, bin]) mkdirSync(path);
  const env = {
    CHECKPOINT_HOME: join(folder, "checkpoint-home"),
    PATH: [bin, process.env.PATH].join(delimiter),
  };
  writeLaunchers(bin, cli);

  const options = { cwd: project, env: { ...process.env, ...env, HOME: home } };
  const checkpoint = (...args) =>
    runOrThrow(`checkpoint ${args[0]}`, [process.execPath, cli, "-C", project, ...args], options);
  const contextFile = join(folder, "context.json");
  for (const { files = {}, phase, label, type = "user", context = {}, runsTests } of story) {
    applyFiles(project, files);
    if (phase) await checkpoint("phase", phase);
    if (!label) continue;
    writeFileSync(contextFile, JSON.stringify(context));
    await checkpoint("save", label, "--type", type, "--context", contextFile);
    if (runsTests) await checkpoint("run", "--check", "--", "node", "--test");
  }
  return { project, home, env };
}

export function applyFiles(project, files) {
  for (const [name, text] of Object.entries(files)) {
    const path = join(project, name);
    mkdirSync(dirname(path), { recursive: true });
    if (text === null) rmSync(path);
    else writeFileSync(path, text);
  }
}

/** Puts `checkpoint` on the PATH of the demo's terminal. */
function writeLaunchers(bin, cli) {
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const script = `#!/bin/sh\nexec ${quoted(process.execPath)} ${quoted(cli)} "$@"\n`;
  writeFileSync(join(bin, "checkpoint"), script, { mode: 0o755 });
  writeFileSync(join(bin, "checkpoint.cmd"), `@"${process.execPath}" "${cli}" %*\r\n`);
}
