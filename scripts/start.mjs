// `npm start`: sets up, builds, and opens the extension on a generated demo project.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { findDesktop, openInBrowser, openOnDesktop } from "./demo/editors.mjs";
import { generateDemo } from "./demo/generate.mjs";
import { buildExtension, packExtension } from "./packaging/extension.mjs";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { temporaryFolder } from "./setup/processes.mjs";

try {
  const { values } = parseArgs({
    options: { browser: { type: "boolean" }, port: { type: "string", default: "0" } },
  });
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65535) {
    throw new Error(`--port must be a number up to 65535, not "${values.port}".`);
  }
  await ensureDependencies();
  const folder = temporaryFolder("checkpoint-demo-");
  const extension = join(folder, "extension");
  console.log("Building the extension");
  await buildExtension(extension);
  console.log("Generating the demo project");
  const [project, vsix] = await Promise.all([
    generateDemo(folder, join(extension, "dist/cli.js")),
    packExtension(extension, join(folder, "checkpoint.vsix")),
  ]);
  const demo = { ...project, folder, vsix, profile: join(folder, "vscode") };
  const desktop = values.browser ? undefined : findDesktop();
  await (desktop ? openOnDesktop(desktop, demo) : openInBrowser(demo, Number(values.port)));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
