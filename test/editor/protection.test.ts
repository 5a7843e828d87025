import assert from "node:assert/strict";
import { mostUrgent, protectionOf, type Known } from "../../src/vscode/folders/protection";

const failure = (code) => ({ code, message: "Cause.", hint: "Way out." });

function known(overview: object, more: Partial<Known> = {}): Known {
  const empty = { head: null, interrupted: null, isBisecting: false, saveFailure: null, warnings: [] };
  return {
    overview: { ...empty, ...overview },
    readFailure: null,
    baseline: null,
    damaged: new Set(),
    isOff: false,
    ...more,
  };
}

describe("the state of protection", () => {
  const cases: [string, Known, string][] = [
    ["nothing is known yet", known({}, { overview: null }), "opening"],
    ["the baseline is being saved", known({}, { baseline: "saving" }), "savingBaseline"],
    ["the baseline was cancelled", known({}, { baseline: failure("CANCELLED") }), "notProtected"],
    ["the baseline failed", known({}, { baseline: failure("DISK_FULL") }), "saveFailed"],
    ["the baseline found too many files", known({}, { baseline: failure("FOLDER_REFUSED") }), "refused"],
    [
      "a save followed a failed baseline",
      known({ head: "a" }, { baseline: failure("DISK_FULL") }),
      "protected",
    ],
    ["its history only arrived", known({ head: "a", hasOnlyArrivals: true }), "notProtected"],
    ["automatic checkpoints are off", known({ head: "a" }, { isOff: true }), "off"],
    ["they are off from the start", known({}, { isOff: true, baseline: "saving" }), "off"],
    [
      "they are off and a save failed",
      known({ saveFailure: failure("IO_ERROR") }, { isOff: true }),
      "saveFailed",
    ],
    ["a hook failed", known({ head: "a", warnings: [failure("HOOK_FAILED")] }), "hookFailed"],
    ["the hooks are gone", known({ head: "a", warnings: [failure("HOOKS_MISSING")] }), "hooksMissing"],
    ["the agent skips the hooks", known({ head: "a", warnings: [failure("HOOKS_SKIPPED")] }), "hooksSkipped"],
    ["a hook gave up on the first save", known({ warnings: [failure("HOOK_FAILED")] }), "notProtected"],
    ["the budget is spent", known({ head: "a", warnings: [failure("OVER_BUDGET")] }), "overBudget"],
    ["a clean-up failed", known({ head: "a", warnings: [failure("CLEAN_UP_FAILED")] }), "cleanUpFailed"],
    ["saves are slow", known({ head: "a", warnings: [failure("SLOW_SAVES")] }), "savesSlow"],
    [
      "slow saves fail too",
      known({ head: "a", warnings: ["SLOW_SAVES", "REPEATED_FAILURES"].map(failure) }),
      "savesFailing",
    ],
    ["content is damaged", known({ head: "a", warnings: [failure("STORE_DAMAGED")] }), "damaged"],
    ["a verification found damage", known({ head: "a" }, { damaged: new Set(["b"]) }), "damaged"],
    ["the last save failed", known({ head: "a", saveFailure: failure("IO_ERROR") }), "saveFailed"],
    [
      "a write was interrupted",
      known({ head: "a", interrupted: { operation: "merge", label: "x" } }),
      "interrupted",
    ],
    [
      "the store has vanished",
      known({ head: "a" }, { readFailure: failure("STORE_MISSING") }),
      "unavailable",
    ],
  ];
  for (const [when, facts, state] of cases) {
    it(`is ${state} when ${when}`, () => assert.equal(protectionOf(facts).state, state));
  }

  it("gives a failure's cause and way out", () => {
    assert.equal(protectionOf(known({ saveFailure: failure("IO_ERROR") })).detail, "Cause. Way out.");
  });

  it("is that of the least protected folder in a window", () => {
    assert.equal(mostUrgent(["protected", "saveFailed", "savingBaseline"]), "saveFailed");
  });
});
