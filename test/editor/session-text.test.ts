import assert from "node:assert/strict";
import manifest from "../../package.json";
import { DEFAULT_CONFIG } from "../../src/model/config";
import { parseSetting } from "../../src/model/config-values";
import { isOwnRun } from "../../src/vscode/automatic/own-run";
import { formatStep, parseStep } from "../../src/vscode/session/step-text";

describe("a typed step", () => {
  it("is read in its usual forms", () => {
    const step = { index: 12, total: 25, title: "Add 2 forms" };
    for (const typed of ["12/25 Add 2 forms", " Step 12 of 25: Add 2 forms ", formatStep(step)])
      assert.deepEqual(parseStep(typed), step);
    assert.deepEqual(parseStep("1 / 2"), { index: 1, total: 2, title: null });
    assert.equal(parseStep(" "), null);
  });

  it("is refused with an example otherwise", () => {
    for (const typed of ["12", "twelve of 25", "1/2.5", "-1/2"])
      assert.throws(() => parseStep(typed), { code: "INVALID_INPUT", hint: /12 of 25/ });
  });
});

describe("a command that records itself", () => {
  const cases: [string | string[], boolean][] = [
    ["checkpoint run -- npm test", true],
    ["CI=1 npx checkpoint -C sub --json run --check -- sh -c 'a; b' 2>&1", true],
    ['"/my tools/checkpoint" run -- rm -r x', true],
    [["C:\\bin\\checkpoint.cmd", "run", "--", "sh", "-c", "a | b"], true],
    ["checkpoint run -- true && rm -r src", false],
    ["checkpoint save run", false],
    ["rm -r checkpoint run", false],
    ["", false],
  ];
  for (const [command, isOwn] of cases)
    it(`is ${isOwn ? "" : "not "}${JSON.stringify(command)}`, () => assert.equal(isOwnRun(command), isOwn));
});

describe("the manifest's settings", () => {
  const { properties } = manifest.contributes.configuration;
  const editorOnly = ["checkpoint.storeLocation", "checkpoint.review.inEditor", "checkpoint.blame.onHover"];
  const mirrored = Object.entries(properties).filter(([name]) => !editorOnly.includes(name));

  it("have the engine's defaults, and cannot be set by a workspace", () => {
    for (const [name, { default: typed, scope }] of mirrored) {
      const key = name.replace("checkpoint.", "");
      const value = typeof typed === "string" ? typed : JSON.stringify(typed);
      assert.deepEqual([parseSetting({ key, value }), scope], [{ [key]: DEFAULT_CONFIG[key] }, "machine"]);
    }
  });

  it("cover every automatic trigger", () => {
    const triggers = Object.keys(DEFAULT_CONFIG).filter((key) => /^auto\.|Commands$/.test(key));
    assert.deepEqual(
      triggers.filter((key) => !(`checkpoint.${key}` in properties)),
      [],
    );
  });
});
