// `npm run docs`: writes the generated parts of the references, and the tools in package.json.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toolContributions } from "../../src/vscode/tools/manifest";
import { root } from "../setup/places.mjs";
import { generatedPages } from "./references";

async function main(): Promise<void> {
  const file = join(root, "package.json");
  const manifest = JSON.parse(readFileSync(file, "utf8"));
  manifest.contributes.languageModelTools = toolContributions();
  writeFileSync(file, `${JSON.stringify(manifest, null, 2)}\n`);
  for (const { path, text } of await generatedPages()) writeFileSync(join(root, path), text);
}

void main();
