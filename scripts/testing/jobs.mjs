// A job is one process: { name, command, env?, stats?, expected?, editor? }, or { name, problem } when it cannot run.
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { run } from "../setup/processes.mjs";

/** They start first, in this order, so that no core is left idle at the end. */
const LONGEST = [
  "test/live/scenario.test.ts",
  "test/faults",
  "test/cli",
  "test/processes",
  "test/package",
  "test/agents",
  "test/sharing",
  "lint",
  "test/service",
  "test/service, on disk",
  "test/workspace",
];

const rankOf = ({ name }) => (LONGEST.includes(name) ? LONGEST.indexOf(name) : LONGEST.length);

/** Runs jobs side by side. An editor is several busy processes, so a second starts only once the rest are done. */
export async function runJobs(jobs, options) {
  const editors = jobs.filter((job) => job.editor);
  const others = jobs.filter((job) => !job.editor).sort((a, b) => rankOf(a) - rankOf(b));
  // A lone lane shows its output live; several would interleave.
  const echo = others.length === 0 || jobs.length === 1;
  const results = [];
  async function lane(queue) {
    while (queue.length > 0) results.push(await runJob(queue.shift(), { ...options, echo }));
  }
  // An editor waits much of the time, so its lane is one more than there are cores.
  const lanes = Array.from({ length: Math.min(availableParallelism(), 4) }, () => lane(others));
  await Promise.all([
    lane(editors).then(() => echo || lane(others)),
    Promise.all(lanes).then(() => echo || lane(editors)),
  ]);
  return results;
}

async function runJob(job, { echo, mayBeEmpty }) {
  const heading = `\n=== ${job.name}`;
  if (job.problem) {
    console.log(`${heading}\n${job.problem}`);
    return { name: job.name, passed: 0, failed: 1, problem: `could not run: ${job.problem.split("\n")[0]}` };
  }
  if (echo) console.log(heading);
  const started = Date.now();
  const ran = await run(job.command, { env: job.env, echo, yields: !job.editor });
  if (!echo) console.log(`${heading}\n${ran.output.trimEnd()}`.trimEnd());
  const seconds = Math.round((Date.now() - started) / 1000);
  return { name: job.name, seconds, ending: endOf(ran.output), ...count(job, ran, mayBeEmpty) };
}

/** Mocha's list of failures, or else the last lines. */
function endOf(output) {
  const [failures] = /^ {2}\d+ failing$[^]*/m.exec(output) ?? [];
  const lines = (failures ?? output)
    .split("\n")
    .filter((line) => line.trim() && !line.includes("node:internal"));
  return (failures ? lines.slice(0, 25) : lines.slice(-15)).join("\n");
}

/** A check counts as one test. A suite counts its tests, and one failure more if it went wrong otherwise. */
function count(job, { ok, ending }, mayBeEmpty) {
  if (!job.stats) return ok ? { passed: 1, failed: 0 } : { passed: 0, failed: 1, problem: ending };
  if (!existsSync(job.stats)) return { passed: 0, failed: 1, problem: `${ending} before its tests finished` };
  const { passes: passed, failures, pending } = JSON.parse(readFileSync(job.stats, "utf8"));
  if (failures + pending > 0) return { passed, failed: failures + pending };
  if (!ok) return { passed, failed: 1, problem: ending };
  if (job.expected !== undefined && passed !== job.expected)
    return { passed, failed: 1, problem: `ran ${passed} tests, not ${job.expected}` };
  if (passed === 0 && !mayBeEmpty) return { passed, failed: 1, problem: "ran no test" };
  return { passed, failed: 0 };
}
