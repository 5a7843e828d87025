// Builds everything that ships. `node esbuild.mjs cli worker` builds only those bundles.
import { copyFileSync, mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";

const require = createRequire(import.meta.url);
const shared = { bundle: true, minify: true, logLevel: "warning", outdir: "dist" };
const node = { ...shared, platform: "node", format: "cjs", target: "node20", mainFields: ["module", "main"] };

const bundles = {
  extension: { ...node, entryPoints: { extension: "src/vscode/main.ts" }, external: ["vscode"] },
  worker: { ...node, entryPoints: { worker: "src/service/worker-main.ts" } },
  cli: { ...node, entryPoints: { cli: "src/cli/main.ts" }, banner: { js: "#!/usr/bin/env node" } },
  webview: {
    ...shared,
    entryPoints: { webview: "src/webview/main.tsx" },
    format: "iife",
    target: "es2022",
    loader: { ".ttf": "file" },
  },
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(bundles);
const unknown = chosen.find((name) => !(name in bundles));
if (unknown)
  throw new Error(`No bundle is called "${unknown}". Choose from: ${Object.keys(bundles).join(", ")}.`);

mkdirSync("dist", { recursive: true });
// sql.js looks for its WebAssembly beside the script that contains it.
copyFileSync(require.resolve("sql.js/dist/sql-wasm.wasm"), "dist/sql-wasm.wasm");
await Promise.all(chosen.map((name) => build(bundles[name])));
