// Turns the command line into the parts and test files to run.
import { readdirSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../setup/places.mjs";

/** The one file that runs in vitest. */
export const SAVER_SUITE = "test/langgraph/validation.vitest.mts";

const allParts = ["checks", "unit", "host", "ui"];
const usage = `Usage: node scripts/test.mjs [${allParts.join("|")}]... [FILE|FOLDER]... [--grep PATTERN]`;
const withSlashes = (path) => path.split(sep).join("/");

export function select(args) {
  const { values, positionals } = parseArgs({
    args,
    options: { grep: { type: "string", short: "g" } },
    allowPositionals: true,
  });
  const named = allParts.filter((part) => positionals.includes(part));
  const paths = positionals.filter((word) => !allParts.includes(word));
  const candidates = testFiles().filter((file) => named.length === 0 || named.includes(partOf(file)));
  const files =
    paths.length > 0 ? [...new Set(paths.flatMap((path) => under(path, candidates)))] : candidates;
  const filesOf = (part) => files.filter((file) => partOf(file) === part);
  const narrowed = paths.length > 0 || values.grep !== undefined;
  const implied = allParts.filter((part) => !narrowed || filesOf(part).length > 0);
  return { parts: named.length > 0 ? named : implied, filesOf, grep: values.grep };
}

function testFiles() {
  return readdirSync(join(root, "test"), { recursive: true })
    .map((name) => `test/${withSlashes(name)}`)
    .filter(
      (file) => (file.endsWith(".test.ts") || file === SAVER_SUITE) && !file.startsWith("test/fixtures/"),
    )
    .sort();
}

function partOf(file) {
  return /^test\/(host|ui)\//.exec(file)?.[1] ?? "unit";
}

function under(path, files) {
  const wanted = withSlashes(relative(root, resolve(path)));
  const found = files.filter((file) => file === wanted || file.startsWith(`${wanted}/`));
  if (found.length === 0) throw new Error(`"${path}" is neither a part nor one of its tests.\n${usage}`);
  return found;
}
