// Ignored files and folders that a tool makes again: dependencies, caches, build output and logs. They are not kept.
// docs/reference/files.md lists them for users.

const anyOf = (...groups: string[]): string => groups.join(" ").replaceAll(".", "\\.").replaceAll(" ", "|");

const FOLDERS = anyOf(
  // Dependencies.
  "node_modules bower_components jspm_packages vendor deps pods .pnpm-store .yarn .npm .m2 .bundle .terraform",
  "venv .venv site-packages __pypackages__ .tox .nox .eggs .pixi .direnv .devenv .dart_tool .vscode-test",
  // Build output.
  "build _build .build dist out target bin obj lib lib64 esm cjs gen generated __generated__ _site deriveddata",
  ".gradle .kotlin .next .nuxt .output .svelte-kit .astro .angular .expo .docusaurus .serverless .turbo .vite .vs",
  ".stack-work dist-newstyle elm-stuff storybook-static zig-out",
  // Reports and logs.
  "coverage htmlcov .nyc_output test-results playwright-report .hypothesis .ipynb_checkpoints log logs pids",
);
const FOLDER = new RegExp(
  `^(${FOLDERS})$|^(cmake-build|bazel|build|dist)-|\\.(egg-info|dsym)$|(^|[._-]|py)caches?(_*$|[._-])`,
  "i",
);

const EXTENSIONS = anyOf(
  "pyc pyo pyd class jar war o a so dylib dll exe obj lib pdb rlib rmeta gcda gcno map tsbuildinfo min.js d.ts",
  "aux fls fdb_latexmk synctex.gz prof cpuprofile heapsnapshot log pid sock tmp swp swo",
);
const FILES = anyOf(
  ".ds_store thumbs.db desktop.ini nohup.out cover.out coverage.out coverage.xml lcov.info .coverage",
);
const FILE = new RegExp(
  `\\.(${EXTENSIONS})$|^(${FILES})$|^\\.coverage\\.|\\.log\\.[\\d.-]+(gz)?$|^\\..*cache$|\\.cache$`,
  "i",
);

/** Every Python environment has one of these, whatever the folder is called. */
export const ENVIRONMENT_MARKS = ["pyvenv.cfg", "conda-meta"];

export function isRemadeFolder(name: string): boolean {
  return FOLDER.test(name);
}

/** Among a person's own files, these are as likely to be a topic as a tool's folder. */
export function isEverydayName(name: string): boolean {
  return /^(lib|bin|out|gen|deps|vendor|logs?|build|target|coverage)$|^(build|dist|caches?)-/i.test(name);
}

export function isRemadeFile(name: string): boolean {
  return FILE.test(name);
}

/** The names that a compiler would have made this file from, in the same folder. */
export function sourcesOf(name: string): string[] {
  const [, stem, kind] = /^(.*)\.([cm]?)js$/.exec(name) ?? [];
  return stem === undefined ? [] : [`${stem}.${kind}ts`, `${stem}.tsx`];
}

/** ELF, Mach-O in either byte order, and a universal binary. Go and C give programs no extension to know them by. */
const PROGRAM_HEADERS = ["7f454c46", "cffaedfe", "cefaedfe", "feedfacf", "feedface", "cafebabe"];

export function isProgramHeader(start: Buffer): boolean {
  return PROGRAM_HEADERS.includes(start.toString("hex", 0, 4));
}
