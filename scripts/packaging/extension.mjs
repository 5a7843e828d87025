// Builds and packs a private copy of the extension, so that runs never disturb each other or dist/.
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { packageFile, root } from "../setup/places.mjs";
import { runOrThrow, temporaryFolder } from "../setup/processes.mjs";

const copied = ["package.json", ".vscodeignore", "README.md", "LICENSE", "media"];

/** Makes `folder` an extension that VS Code can load. */
export async function buildExtension(folder) {
  for (const name of copied.filter((name) => existsSync(join(root, name)))) {
    cpSync(join(root, name), join(folder, name), { recursive: true });
  }
  await runOrThrow("The build", [process.execPath, "esbuild.mjs", "--outdir", join(folder, "dist")]);
}

/** Packs a folder made by `buildExtension`, and returns the .vsix's path. */
export async function packExtension(folder, vsix) {
  // With no repository URL there is nothing to rewrite the README's relative links against.
  const flags = ["--no-dependencies", "--allow-missing-repository", "--no-rewrite-relative-links"];
  const command = [process.execPath, packageFile("@vscode/vsce/vsce"), "package", ...flags, "--out", vsix];
  await runOrThrow("Packaging", command, { cwd: folder });
  return vsix;
}

export async function buildVsix(vsix) {
  const folder = temporaryFolder("chk-build-");
  await buildExtension(folder);
  return packExtension(folder, vsix);
}
