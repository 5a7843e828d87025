// The .vsix under test, installed at most once for each process.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildVsix } from "../../../scripts/packaging/extension.mjs";
import { ensureCodeServer } from "../../../scripts/setup/code-server-install.mjs";
import { temporaryFolder } from "../../../scripts/setup/processes.mjs";
import { installExtension } from "../../../scripts/testing/lean-editor.mjs";

let installing: ReturnType<typeof install> | undefined;

/** What the test run installed, or else CHECKPOINT_TEST_VSIX, or else a fresh build of this clone. */
export function installation() {
  return (installing ??= install());
}

async function install() {
  const program: string = await ensureCodeServer();
  const vsix: string =
    process.env.CHECKPOINT_TEST_VSIX ??
    (await buildVsix(join(temporaryFolder("chk-vsix-"), "checkpoint.vsix")));
  const extensions: string =
    process.env.CHECKPOINT_TEST_EXTENSIONS ?? (await installExtension(program, vsix));
  const installed = readdirSync(extensions, { withFileTypes: true }).find((entry) => entry.isDirectory());
  if (!installed) throw new Error(`Installing the .vsix left nothing in ${extensions}.`);
  const folder = join(extensions, installed.name);
  return { program, extensions, vsix, folder, cli: join(folder, "dist/cli.js") };
}
