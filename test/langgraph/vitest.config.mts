import { writeFileSync } from "node:fs";
import type { Reporter } from "vitest/node";

/** Writes the totals as test/support/counting-reporter.cjs does, for `npm test` to count. */
const counting: Reporter = {
  onTestRunEnd(modules) {
    const file = process.env.CHECKPOINT_TEST_STATS;
    if (file === undefined) return;
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const chosen = tests.filter(
      (test) => test.project.config.testNamePattern?.test(test.fullName.replaceAll(" > ", " ")) ?? true,
    );
    const [passes, failures] = ["passed", "failed"].map(
      (state) => chosen.filter((test) => test.result().state === state).length,
    );
    writeFileSync(file, JSON.stringify({ passes, failures, pending: chosen.length - passes - failures }));
  },
};

export default {
  test: {
    globals: true,
    allowOnly: false,
    reporters: ["default", counting],
    include: ["test/langgraph/validation.vitest.mts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The built files are run as they ship.
    server: { deps: { external: [/[\\/]dist[\\/]/] } },
  },
};
