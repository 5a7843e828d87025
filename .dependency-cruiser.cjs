// The layers of docs/internals/architecture.md: each folder of src/ and the others that it may import.
const foundations = ["store", "workspace", "history", "workflow", "transcripts", "remotes"];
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

// The floors inside a layer, from the bottom up. A folder may import those before it, and the layer's loose files.
const floors = {
  engine: [
    ...["lookup", "capture", "view"], // They only read the history.
    "record", // Adds to the history.
    "write", // Changes the folder.
    ...["travel", "review", "threads", "sharing", "verify", "upkeep", "graph", "status", "agents"], // Features.
  ],
  service: ["stores", "socket", "tasks", "clients", "automation", "warm", "library"],
  store: ["encoding", "disk", "packs", "(objects|journal|directory|purge|catalog|compaction)"],
};
const looseFiles = ["engine/engine", "service/client", "store/store"];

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
    ...Object.entries(floors).flatMap(([layer, folders]) =>
      folders
        .slice(0, -1)
        .map((folder, index) =>
          rule(
            `floor-${layer}-${index}`,
            `src/${layer}/${folder} is below that folder. Move the code that both need down.`,
            { path: inside(`${layer}/${folder}`) },
            { path: inside(...folders.slice(index + 1).map((above) => `${layer}/${above}`)) },
          ),
        ),
    ),
    rule(
      "unknown-floor",
      "Put the file in a folder named for its job, and give a new folder its floor in .dependency-cruiser.cjs.",
      {
        path: inside(...Object.keys(floors)),
        pathNot: [
          ...Object.entries(floors).map(([layer, folders]) => `^src/${layer}/(${folders.join("|")})/`),
          `^src/(${looseFiles.join("|")})\\.ts$`,
        ],
      },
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
        pathNot: "^src/(store/disk/node-file-system|remotes/directory/mount|remotes/tls-files)\\.ts$",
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
