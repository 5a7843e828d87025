// VS Code calls `run` inside its extension host, where the tests can import `vscode`.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { format } from "node:util";
import Mocha from "mocha";
import mocharc from "../../.mocharc.json";
import CountingReporter from "../support/counting-reporter.cjs";

export async function run() {
  // The host forwards console.log's arguments without filling in their placeholders.
  Mocha.reporters.Base.consoleLog = (...args: unknown[]) => console.log(format(...args));
  const mocha = new Mocha({
    timeout: mocharc.timeout,
    forbidOnly: mocharc["forbid-only"],
    forbidPending: mocharc["forbid-pending"],
    color: false,
    grep: process.env.CHECKPOINT_TEST_GREP,
    reporter: CountingReporter,
    reporterOption: { stats: process.env.CHECKPOINT_TEST_STATS },
  });
  const bundles = readdirSync(__dirname, { recursive: true, encoding: "utf8" });
  for (const name of bundles.filter((name) => name.endsWith(".test.js")).sort()) {
    mocha.addFile(join(__dirname, name));
  }
  const failures = await new Promise<number>((resolve) => mocha.run(resolve));
  if (failures > 0) throw new Error(`${failures} failed in the extension host.`);
}
