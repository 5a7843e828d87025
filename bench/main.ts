// `npm run bench [-- DIR | PART...]`. See docs/internals/performance.md.
import * as fs from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { busyDay } from "./busy-day";
import { ignored } from "./ignored";
import { longHistory } from "./long-history";
import { run } from "./programs";
import { review } from "./review";
import { saver } from "./saver";
import { scrub } from "./scrub";
import { search } from "./search";
import { sharing } from "./sharing";
import { growth, hugeFile } from "./sizes";
import { raceOn } from "./tree-race";
import { copyOf, TREES } from "./trees";

type Part = (root: string, folder: string) => Promise<void>;

const { values, positionals } = parseArgs({
  options: {
    rounds: { type: "string", default: "9" },
    longest: { type: "string", default: "100000" },
    tree: { type: "string", default: "tiny" },
  },
  allowPositionals: true,
});

function race(title: string, fill: (folder: string) => void): Part {
  return (root, folder) => (fill(folder), raceOn(title, root, folder, Number(values.rounds)));
}

const PARTS: Record<string, Part> = {
  ...Object.fromEntries(Object.entries(TREES).map(([name, fill]) => [name, race(name, fill)])),
  growth,
  day: busyDay,
  huge: hugeFile,
  ignored,
  review,
  saver,
  scrub,
  search,
  sharing: (root) => sharing(root, values.tree),
  history: (root) =>
    longHistory(
      root,
      [1000, 10_000, 100_000].filter((length) => length <= Number(values.longest)),
    ),
};

function partNamed(name: string): Part {
  if (Object.hasOwn(PARTS, name)) return PARTS[name]!;
  // npm runs scripts in the package's folder.
  const directory = resolve(process.env.INIT_CWD ?? ".", name);
  if (fs.statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return race(name, copyOf(directory));
  console.error(`"${name}" is neither a directory nor one of: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}

async function main() {
  const parts = (positionals.length > 0 ? positionals : Object.keys(PARTS)).map(partNamed);
  const git = run("git", ["--version"], { env: process.env }).trim();
  console.log(
    `${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}, ${git}`,
  );
  for (const part of parts) {
    const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "bench-")));
    try {
      fs.mkdirSync(join(root, "folder"));
      await part(root, join(root, "folder"));
    } finally {
      fs.rmSync(root, { recursive: true, force: true });
    }
  }
}

void main();
