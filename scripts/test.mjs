// `npm test`: sets up, builds, and runs the checks and suites of a tier. See docs/internals/development.md.
import { join } from "node:path";
import { buildExtension } from "./packaging/extension.mjs";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { root } from "./setup/places.mjs";
import { runOrThrow, temporaryFolder } from "./setup/processes.mjs";
import { runJobs } from "./testing/jobs.mjs";
import { fillCompileCache } from "./testing/compile-cache.mjs";
import { fetchPrograms, parts } from "./testing/parts.mjs";
import { select } from "./testing/selection.mjs";

/** A step that fails becomes a failed job, so that the other steps still run. */
async function attempt(name, step) {
  try {
    return await step();
  } catch (error) {
    return [{ name, problem: error.message }];
  }
}

async function build(run, chosen) {
  const builds = [];
  const inPlace = chosen.includes("unit") || chosen.includes("live");
  if (inPlace) builds.push(runOrThrow("The build", [process.execPath, "esbuild.mjs"]));
  if (chosen.includes("host") || chosen.includes("ui")) builds.push(buildExtension(run.extension));
  await Promise.allSettled(builds);
  await Promise.all(builds);
  if (builds.length > 0) await fillCompileCache(run, inPlace ? root : run.extension);
  return [];
}

async function plan(selection) {
  await Promise.all([ensureDependencies(), fetchPrograms(selection)]);
  const folder = temporaryFolder("chk-");
  const run = {
    folder,
    extension: join(folder, "extension"),
    compileCache: join(folder, "compile-cache"),
    tier: selection.tier,
    grep: selection.grep,
  };
  const jobs = await attempt("build", () => build(run, selection.parts));
  for (const part of selection.parts) {
    const planned = await attempt(part, () => parts[part](run, selection.filesOf(part)));
    jobs.push(...(planned.length > 0 ? planned : [{ name: part, problem: "It has no test files." }]));
  }
  return jobs;
}

function report(results) {
  console.log("\n=== summary");
  const width = Math.max(...results.map(({ name }) => name.length));
  for (const { name, passed, failed, seconds = 0, problem = "" } of results) {
    const counts = `${String(passed).padStart(4)} of ${String(passed + failed).padEnd(4)}`;
    const line = [failed ? "FAIL" : "ok  ", name.padEnd(width), counts, `${seconds} s`.padStart(5), problem];
    console.log(line.join("  ").trimEnd());
  }
  // Again at the end, since the end of a long log may be all that is kept of it.
  for (const { name, failed, ending } of results)
    if (failed && ending) console.log(`\n--- ${name}\n${ending}`);
  const total = (key) => results.reduce((sum, result) => sum + result[key], 0);
  console.log(`\n${total("passed")} passed, ${total("failed")} failed`);
  process.exitCode = total("failed") > 0 ? 1 : 0;
}

let selection;
try {
  selection = select(process.argv.slice(2));
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
const jobs = await attempt("set-up", () => plan(selection));
const results = await runJobs(jobs, { mayBeEmpty: selection.grep !== undefined });
if (results.every(({ passed, failed }) => passed + failed === 0)) {
  results.push({ name: "--grep", passed: 0, failed: 1, problem: "matched no test" });
}
report(results);
