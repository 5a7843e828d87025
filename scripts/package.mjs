// `npm run package`: sets up, builds, and writes the .vsix beside package.json.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildVsix } from "./packaging/extension.mjs";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { root } from "./setup/places.mjs";

try {
  await ensureDependencies();
  const { name, version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const vsix = await buildVsix(join(root, `${name}-${version}.vsix`));
  console.log(`Wrote ${vsix}\nInstall it with: code --install-extension ${name}-${version}.vsix`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
