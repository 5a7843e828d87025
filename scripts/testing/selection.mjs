// Turns the command line into the parts and test files to run.
import { readdirSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../setup/places.mjs";
import { TIERS } from "./tiers.mjs";

/** The one file that runs in vitest. */
export const SAVER_SUITE = "test/langgraph/validation.vitest.mts";

const allParts = ["checks", "unit", "live", "host", "ui"];
const usage = `Usage: node scripts/test.mjs [${allParts.join("|")}]... [FILE|FOLDER]... [--tier quick|slow] [--grep PATTERN]`;
const withSlashes = (path) => path.split(sep).join("/");

export function select(args) {
  const { values, positionals } = parseArgs({
    args,
    options: { grep: { type: "string", short: "g" }, tier: { type: "string", default: "main" } },
    allowPositionals: true,
  });
  if (!Object.hasOwn(TIERS, values.tier)) throw new Error(`There is no tier "${values.tier}".\n${usage}`);
  const tier = TIERS[values.tier];
  const named = allParts.filter((part) => positionals.includes(part));
  const paths = positionals.filter((word) => !allParts.includes(word));
  const candidates = testFiles().filter((file) => named.length === 0 || named.includes(partOf(file)));
  // A file or a folder that is named runs whole, whatever its tier.
  const files =
    paths.length > 0
      ? [...new Set(paths.flatMap((path) => under(path, candidates)))]
      : candidates.filter(tier.has);
  const filesOf = (part) => files.filter((file) => partOf(file) === part);
  const narrowed = paths.length > 0 || values.grep !== undefined;
  const implied = allParts.filter((part) =>
    part === "checks" ? tier.checks && !narrowed : filesOf(part).length > 0,
  );
  return { parts: named.length > 0 ? named : implied, filesOf, tier, grep: values.grep };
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
  return /^test\/(live|host|ui)\//.exec(file)?.[1] ?? "unit";
}

function under(path, files) {
  const wanted = withSlashes(relative(root, resolve(path)));
  const found = files.filter((file) => file === wanted || file.startsWith(`${wanted}/`));
  if (found.length === 0) throw new Error(`"${path}" is neither a part nor one of its tests.\n${usage}`);
  return found;
}
