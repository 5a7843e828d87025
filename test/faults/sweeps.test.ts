import assert from "node:assert/strict";
import { FAULTS } from "./faults";
import { GIT_SCENARIOS } from "./git-scenarios";
import { RELEASED_SCENARIOS } from "./released-scenarios";
import { SCENARIOS } from "./scenarios";
import { CRASHES, Sweep, type Findings } from "./sweep";

describe("a fault at every call", function () {
  this.timeout(600_000);
  const counts: Record<string, Record<string, number>> = {};
  const totals: Record<string, number> = {};
  after(() => console.table({ ...counts, total: totals }));

  for (const scenario of [...SCENARIOS, ...GIT_SCENARIOS, ...RELEASED_SCENARIOS]) {
    describe(scenario.name, () => {
      let sweep: Sweep;
      before(async () => void (sweep = await Sweep.of(scenario)));

      function expectNoViolations(kind: string, { faults, violations }: Findings) {
        (counts[scenario.name] ??= {})[kind] = faults;
        totals[kind] = (totals[kind] ?? 0) + faults;
        assert.ok(faults > 0, "no fault was injected");
        assert.ok(
          violations.length === 0,
          [`${violations.length} violations`, ...violations.slice(0, 4)].join("\n"),
        );
      }

      for (const [kind, fault] of Object.entries(FAULTS))
        it(`survives: ${kind}`, async () => expectNoViolations(kind, await sweep.fail(fault)));
      for (const kind of CRASHES) {
        it(`survives: ${kind === "kill" ? kind : `power cut, ${kind}`}`, async () =>
          expectNoViolations(kind, await sweep.crash(kind)));
      }
    });
  }
});
