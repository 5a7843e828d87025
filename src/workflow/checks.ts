import type { CommandRun } from "../model/command-run";
import { nameSome } from "../model/wording";
import type { Check } from "../model/workflow";

// What tests and builds write. Where it is not ignored, it still does not count as a source that changed.
const OUTPUT_FOLDER =
  /^(coverage|htmlcov|test-results|playwright-report|dist|build|out|target|\.nyc_output|\.\w+_cache)\//;
const OUTPUT_FILE =
  /(^|\/)(\.coverage|\.eslintcache|junit[^/]*\.xml|coverage\.(xml|json|out)|lcov\.info)$|\.(log|tsbuildinfo|o|pyc|class)$/;

export function isOutput(path: string): boolean {
  return OUTPUT_FILE.test(path) || OUTPUT_FOLDER.test(path);
}

const CHECKS_KEPT = 10;

/** A shell's codes for a command that could not be run, or that was stopped by HUP, INT, KILL or TERM. */
const NO_VERDICT = [126, 127, 129, 130, 137, 143];

export interface Ending {
  exitCode: number | null;
  endedAt: number;
  /** When the caller timed it. */
  durationMs?: number;
  /** `undefined` when it cannot be told. */
  changed: string[] | undefined;
}

export function judgeRun(
  run: CommandRun & Pick<Check, "kind">,
  { exitCode, endedAt, durationMs, changed }: Ending,
): Check {
  // Only at the top, or where the command ran: deeper down, `build` is as likely to be a folder of sources.
  const local = (path: string): string =>
    path.startsWith(`${run.directory}/`) ? path.slice(run.directory.length + 1) : path;
  const sources = changed?.filter((path) => !isOutput(local(path)));
  let note = run.unreliable;
  if (exitCode === null || NO_VERDICT.includes(exitCode)) note = "it did not run to its end";
  else if (!sources) note = "the files it began with cannot be read";
  else if (sources.length > 0) note = `${nameSome(sources)} changed while it ran`;
  return {
    result: note !== null ? "unknown" : exitCode === 0 ? "passed" : "failed",
    kind: run.kind,
    command: run.text,
    directory: run.directory,
    durationMs: Math.max(0, Math.round(durationMs ?? endedAt - run.startedAt)),
    exitCode,
    at: new Date(endedAt).toISOString(),
    note,
  };
}

/** A checkpoint keeps the last result of each command. An unknown result does not replace a known one. */
export function withCheck(checks: readonly Check[], check: Check): Check[] {
  const old = checks.find((each) => isSameCommand(each, check));
  if (old && old.result !== "unknown" && check.result === "unknown") return [...checks];
  return [...checks.filter((each) => each !== old), check].slice(-CHECKS_KEPT);
}

function isSameCommand(a: Check, b: Check): boolean {
  return a.command === b.command && a.directory === b.directory;
}
