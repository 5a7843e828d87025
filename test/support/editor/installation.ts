// The .vsix under test, installed once for each process.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildVsix } from "../../../scripts/packaging/extension.mjs";
import { ensureCodeServer } from "../../../scripts/setup/code-server-install.mjs";
import { CodeServer } from "../../../scripts/setup/code-server.mjs";
import { temporaryFolder } from "../../../scripts/setup/processes.mjs";

let installing: ReturnType<typeof install> | undefined;

/** Installs CHECKPOINT_TEST_VSIX, or else a fresh build of this clone. */
export function installation() {
  return (installing ??= install());
}

async function install() {
  const profile = temporaryFolder("chk-install-");
  const program: string = await ensureCodeServer();
  const extensions = join(profile, "extensions");
  const env = { PATH: process.env.PATH, HOME: profile };
  const server = new CodeServer({ program, profile, extensions, env, password: false });
  await server.install(
    process.env.CHECKPOINT_TEST_VSIX ?? (await buildVsix(join(profile, "checkpoint.vsix"))),
  );
  const installed = readdirSync(extensions, { withFileTypes: true }).find((entry) => entry.isDirectory());
  if (!installed) throw new Error(`Installing the .vsix left nothing in ${extensions}.`);
  return { program, extensions, cli: join(extensions, installed.name, "dist/cli.js") };
}
