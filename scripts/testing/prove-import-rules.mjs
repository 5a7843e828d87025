// dependency-cruiser passes in silence when a pattern matches nothing or it cannot parse TypeScript.
// So break every rule in a throw-away project, and see that each one objects.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cruise } from "dependency-cruiser";
import config from "../../.dependency-cruiser.cjs";
import { temporaryFolder } from "../setup/processes.mjs";

/** A rule, the file that breaks it, and what that file imports. */
const breaches = [
  ["layer-vscode", "vscode/a", "../engine/leaf"],
  ["layer-cli", "cli/a", "../store/leaf"],
  ["layer-webview", "webview/a", "../service/leaf"],
  ["layer-agents", "agents/a", "../engine/leaf"],
  ["layer-langgraph", "langgraph/a", "../engine/leaf"],
  ["layer-service", "service/stores/a", "../../cli/leaf"],
  ["layer-engine", "engine/lookup/a", "../../service/leaf"],
  ["layer-store", "store/disk/a", "../../workspace/leaf"],
  ["layer-workspace", "workspace/a", "../store/leaf"],
  ["layer-history", "history/a", "../engine/leaf"],
  ["layer-workflow", "workflow/a", "../store/leaf"],
  ["layer-transcripts", "transcripts/a", "../store/leaf"],
  ["layer-remotes", "remotes/a", "../engine/leaf"],
  ["layer-model", "model/a", "../store/leaf"],
  ["unknown-layer", "extras/a", "../store/leaf"],
  ["unknown-floor", "engine/loose", "../store/leaf"],
  ...floorBreaches(
    "engine",
    "lookup capture view record write travel review threads sharing verify upkeep graph status agents",
  ),
  ...floorBreaches("service", "stores socket tasks clients automation warm library"),
  ...floorBreaches("store", "encoding disk packs objects"),
  ["no-cycles", "history/itself", "./itself"],
  ["no-node-in-model-or-webview", "model/b", "node:fs"],
  ["vscode-api-in-extension-only", "cli/b", "vscode"],
  ["file-system-behind-seam", "workspace/b", "node:fs/promises"],
  ["declared-packages-only", "history/b", "stowaway"],
  ["resolvable", "history/c", "./nothing"],
];

/** Each floor imports the next one up. */
function floorBreaches(layer, names) {
  const floors = names.split(" ");
  return floors
    .slice(1)
    .map((above, index) => [`floor-${layer}-${index}`, `${layer}/${floors[index]}/up`, `../${above}/leaf`]);
}

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const start = process.cwd();
process.chdir(temporaryFolder("chk-rules-"));
write("package.json", "{}");
write("node_modules/stowaway/index.js", "");
for (const [, file, target] of breaches)
  if (target.endsWith("/leaf")) write(`${join("src", dirname(file), target)}.ts`, "");
for (const [, file, target] of breaches) write(`src/${file}.ts`, `import type { T } from "${target}";`);
const options = { ...config.options, validate: true, ruleSet: { forbidden: config.forbidden } };
const { output } = await cruise(["src"], options);
process.chdir(start);

assert.deepEqual(
  output.summary.violations.map(({ rule, from }) => `${rule.name} ${from}`).sort(),
  breaches.map(([rule, file]) => `${rule} src/${file}.ts`).sort(),
);
assert.deepEqual(breaches.map(([rule]) => rule).sort(), config.forbidden.map(({ name }) => name).sort());
console.log(`Each of the ${breaches.length} import rules objects when it is broken.`);
