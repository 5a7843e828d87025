// Brings package.json up to date with the table of tools. Run it with `npx tsx`.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toolContributions } from "../src/vscode/tools/manifest";

const file = join(__dirname, "../package.json");
const manifest = JSON.parse(readFileSync(file, "utf8"));
manifest.contributes.languageModelTools = toolContributions();
writeFileSync(file, `${JSON.stringify(manifest, null, 2)}\n`);
