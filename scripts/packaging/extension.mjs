// Builds and packs a private copy of the extension, so that runs never disturb each other or dist/.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageFile, root } from "../setup/places.mjs";
import { runOrThrow, temporaryFolder } from "../setup/processes.mjs";
import { packagedReadme } from "./readme.mjs";

const copied = ["package.json", ".vscodeignore", "LICENSE", "CHANGELOG.md", "media"];

/** Makes `folder` an extension that VS Code can load. */
export async function buildExtension(folder) {
  for (const name of copied) cpSync(join(root, name), join(folder, name), { recursive: true });
  writeFileSync(join(folder, "README.md"), packagedReadme(readFileSync(join(root, "README.md"), "utf8")));
  await runOrThrow("The build", [process.execPath, "esbuild.mjs", "--outdir", join(folder, "dist")]);
}

/** Packs a folder made by `buildExtension`, and returns the .vsix's path. */
export async function packExtension(folder, vsix) {
  const flags = ["--no-dependencies", "--allow-missing-repository"];
  const command = [process.execPath, packageFile("@vscode/vsce/vsce"), "package", ...flags, "--out", vsix];
  await runOrThrow("Packaging", command, { cwd: folder });
  return vsix;
}

export async function buildVsix(vsix) {
  const folder = temporaryFolder("chk-build-");
  await buildExtension(folder);
  return packExtension(folder, vsix);
}
