import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { applyDelta, createDelta } from "../../src/store/packs/delta";

describe("deltas", () => {
  it("give back the target, whatever was kept, moved or repeated", () => {
    const parts = fc.array(fc.uint8Array({ max: 3, maxLength: 80, size: "max" }), {
      minLength: 6,
      maxLength: 6,
    });
    const order = fc.array(fc.nat(5), { maxLength: 12 });
    fc.assert(
      fc.property(parts, order, order, (pieces, a, b) => {
        const [base, target] = [a, b].map((picks) => Buffer.concat(picks.map((pick) => pieces[pick])));
        assert.deepEqual(applyDelta(base, createDelta(base, target)), target);
      }),
      { numRuns: 500, seed: 1 },
    );
  });

  it("are small for scattered edits and moved ranges", () => {
    const base = randomBytes(300_000);
    const target = Buffer.concat([
      Buffer.from("new"),
      base.subarray(200_001),
      Buffer.from("text"),
      base.subarray(7, 190_000),
    ]);
    assert.ok(createDelta(base, target).length < 40);
  });
});
