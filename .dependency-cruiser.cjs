// The layers of docs/architecture.md: each folder of src/ and the others that it may import.
const foundations = ["store", "workspace", "history", "workflow", "remotes"];
const mayImport = {
  vscode: ["agents", "service", "model"],
  cli: ["agents", "service", "model"],
  webview: ["model"],
  agents: ["service", "model"],
  langgraph: ["service", "model"],
  service: ["engine", ...foundations, "model"],
  engine: [...foundations, "model"],
  ...Object.fromEntries(foundations.map((layer) => [layer, ["model"]])),
  model: [],
};

const inside = (...layers) => `^src/(${layers.join("|")})/`;
const rule = (name, comment, from, to) => ({ name, comment, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([layer, allowed]) =>
      rule(
        `layer-${layer}`,
        `src/${layer} may import only: ${[layer, ...allowed].join(", ")}.`,
        { path: inside(layer) },
        { path: "^(src|test|scripts|bench)/", pathNot: inside(layer, ...allowed) },
      ),
    ),
    rule(
      "unknown-layer",
      "Give a new folder of src/ its place in .dependency-cruiser.cjs.",
      { path: "^src/", pathNot: inside(...Object.keys(mayImport)) },
      {},
    ),
    rule("no-cycles", "Move what both files need into a third.", {}, { circular: true }),
    rule(
      "no-node-in-model-or-webview",
      "The model does no I/O, and both run in a browser.",
      { path: inside("model", "webview") },
      { dependencyTypes: ["core"] },
    ),
    rule(
      "vscode-api-in-extension-only",
      "Only the extension host has the vscode module.",
      { pathNot: inside("vscode") },
      { path: "^vscode$|/@types/vscode/" },
    ),
    rule(
      "file-system-behind-seam",
      "Take a FileSystem, so that tests can make it fail.",
      {
        path: inside("engine", ...foundations),
        // The seam is synchronous, and a remote's disk may hang.
        pathNot: "^src/(store/node-file-system|remotes/directory/mount|remotes/tls-files)\\.ts$",
      },
      { path: "^(node:)?fs(/promises)?$" },
    ),
    rule(
      "declared-packages-only",
      "Add it to package.json: another package's dependency can change or vanish.",
      {},
      // A peer that has an entry in `peerDependenciesMeta` is given the type npm-no-pkg as well.
      {
        dependencyTypes: ["npm-no-pkg", "npm-unknown"],
        dependencyTypesNot: ["npm-peer"],
        pathNot: "/@types/vscode/",
      },
    ),
    rule("resolvable", "No such file or package.", {}, { couldNotResolve: true, pathNot: "^vscode$" }),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "require", "node", "default"],
      mainFields: ["module", "main", "types"],
    },
  },
};
