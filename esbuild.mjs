// Builds everything that ships into dist/. `node esbuild.mjs cli worker` builds only those bundles.
import { chmodSync, copyFileSync, mkdirSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { declarationsDigest } from "./scripts/packaging/declarations.mjs";
import { writeNotices } from "./scripts/packaging/notices.mjs";
import { writeTypes } from "./scripts/packaging/types.mjs";
import { root } from "./scripts/setup/places.mjs";

const { values, positionals } = parseArgs({
  options: { outdir: { type: "string" } },
  allowPositionals: true,
});
const outdir = resolve(values.outdir ?? join(root, "dist"));

const shared = {
  bundle: true,
  minify: true,
  metafile: true,
  logLevel: "warning",
  absWorkingDir: root,
  outdir,
};
// A database's driver is a bundle of its own, so that only someone who uses that kind of remote loads it.
const driversApart = {
  name: "drivers-apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/(postgres|redis)-backend$/ }, ({ path }) => ({
      path: `./${basename(path)}.cjs`,
      external: true,
    })),
};
const node = {
  ...shared,
  plugins: [driversApart],
  define: { DECLARATIONS_DIGEST: JSON.stringify(declarationsDigest(root)) },
  platform: "node",
  format: "cjs",
  target: "node20",
  mainFields: ["module", "main"],
  // Then `import()` of one of Node's own modules is a late `require`, and starts no module loader.
  supported: { "dynamic-import": false },
};
// Not .js, since the launcher copies these to where a package.json further up could declare that a module.
const companion = { ...node, outExtension: { ".js": ".cjs" } };

// Every command reads the whole bundle, so the MCP SDK gets the validator that is in it already.
const withoutAjv = {
  name: "without-ajv",
  setup: ({ onLoad }) =>
    onLoad({ filter: /sdk.dist.esm.validation.ajv-provider\.js$/ }, () => ({
      contents:
        'export { CfWorkerJsonSchemaValidator as AjvJsonSchemaValidator } from "./cfworker-provider.js";',
    })),
};

// Every agent hook starts by reading cli.js, so a package that slips into it slows each tool call.
const HOOK_PACKAGES = ["birpc"];
const smallEntry = {
  name: "small-entry",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[^.]/ }, ({ path, kind }) => {
      if (kind === "entry-point" || isBuiltin(path) || HOOK_PACKAGES.includes(path)) return undefined;
      return {
        errors: [{ text: `A hook must start without ${path}. Import this file only from program.cjs.` }],
      };
    }),
};

const scanThread = { ...companion, entryPoints: { "scan-thread": "src/service/warm/scan-thread-main.ts" } };
const drivers = {
  ...companion,
  entryPoints: {
    "postgres-backend": "src/remotes/postgres/postgres-backend.ts",
    "redis-backend": "src/remotes/redis/redis-backend.ts",
  },
  // Optional parts, which they load only for features that are not used here.
  external: ["pg-native", "@node-rs/xxhash", "@opentelemetry/api"],
};

// The library and the saver are thin, and share one engine. The saver is a module too, since LangGraph tells its own
// classes apart, and `import` and `require` each give it a copy of them.
const onEmbedded = {
  external: ["@langchain/*"],
  minify: false,
  plugins: [
    {
      name: "embedded",
      setup: ({ onResolve }) =>
        onResolve({ filter: /\/embedded$/ }, () => ({ path: "./embedded.cjs", external: true })),
    },
  ],
};
const saver = { langgraph: "src/langgraph/saver.ts" };

const bundles = {
  library: [
    { ...companion, entryPoints: { embedded: "src/service/library/embedded.ts" } },
    { ...companion, ...onEmbedded, entryPoints: { library: "src/service/library/library.ts", ...saver } },
    { ...node, ...onEmbedded, entryPoints: saver, format: "esm", outExtension: { ".js": ".mjs" } },
    scanThread,
    drivers,
  ],
  extension: { ...node, entryPoints: { extension: "src/vscode/main.ts" }, external: ["vscode"] },
  worker: [{ ...node, entryPoints: { worker: "src/service/warm/worker-main.ts" } }, scanThread, drivers],
  cli: [
    {
      ...node,
      entryPoints: { cli: "src/cli/main.ts" },
      banner: { js: "#!/usr/bin/env node" },
      plugins: [smallEntry],
    },
    {
      ...companion,
      entryPoints: { program: "src/cli/program-main.ts" },
      plugins: [driversApart, withoutAjv],
    },
    {
      ...node,
      entryPoints: { "opencode-plugin": "src/agents/opencode/plugin.ts" },
      format: "esm",
      outExtension: { ".js": ".mjs" },
      plugins: [smallEntry],
    },
    scanThread,
    drivers,
  ],
  webview: {
    ...shared,
    entryPoints: { webview: "src/webview/main.tsx", "webview.storage": "src/webview/storage/main.tsx" },
    format: "iife",
    target: "es2022",
    loader: { ".ttf": "file" },
  },
};

const chosen = positionals.length > 0 ? positionals : Object.keys(bundles);
const unknown = chosen.find((name) => !Object.hasOwn(bundles, name));
if (unknown) {
  console.error(`No bundle is called "${unknown}". Choose from: ${Object.keys(bundles).join(", ")}.`);
  process.exit(2);
}

mkdirSync(outdir, { recursive: true });
// sql.js looks for its WebAssembly beside the script that contains it.
const wasm = createRequire(import.meta.url).resolve("sql.js/dist/sql-wasm.wasm");
copyFileSync(wasm, join(outdir, "sql-wasm.wasm"));

const results = await Promise.allSettled(
  [...new Set(chosen.flatMap((name) => bundles[name]))].map((options) => build(options)),
);
const failures = results.filter((result) => result.status === "rejected");
if (failures.length > 0) {
  // esbuild has already printed the failures that carry `errors`.
  for (const { reason } of failures) if (!reason.errors) console.error(reason);
  process.exit(1);
}
if (chosen.includes("cli")) chmodSync(join(outdir, "cli.js"), 0o755);
if (chosen.includes("library")) await writeTypes(outdir);
if (positionals.length === 0) {
  const inputs = results.flatMap((result) => Object.keys(result.value.metafile.inputs));
  writeNotices(inputs, join(outdir, "THIRD-PARTY-NOTICES.txt"));
}
