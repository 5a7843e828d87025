// The spec reporter, which also writes the totals to a file. An exit code is not enough: an
// extension host that crashes mid-suite exits 0, and so does a test that calls process.exit().
const { writeFileSync } = require("node:fs");
const { reporters } = require("mocha");

module.exports = class CountingReporter extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once("end", () => writeFileSync(options.reporterOption.stats, JSON.stringify(runner.stats)));
  }
};
