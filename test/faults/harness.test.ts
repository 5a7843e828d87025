// A sweep that finds nothing means something only if it can find something.
import assert from "node:assert/strict";
import type { Interceptor } from "../support/disk/intercept";
import { firstSave, restoreOfOneFile } from "./scenarios";
import { Sweep } from "./sweep";

const DROPPED_SYNCS = [
  ["the pack", firstSave, /^sync .*\.pack$/, /does not verify|damaged/],
  ["the pack's directory", firstSave, /^syncDirectory .*\/packs$/, /does not verify|damaged/],
  ["the journal", firstSave, /^sync .*\/journal$/, /acknowledged checkpoint is not listed/],
  ["the registry", firstSave, /^syncDirectory .*\/registry$/, /acknowledged checkpoint is not listed/],
  ["a restored file", restoreOfOneFile, /^sync .*\.checkpoint-tmp-/, /a is neither old nor new/],
  [
    "the folder",
    restoreOfOneFile,
    /^syncDirectory .*\/project$/,
    /not the new one|did not give the new folder/,
  ],
] as const;

describe("the sweep", () => {
  for (const [what, scenario, call, complaint] of DROPPED_SYNCS) {
    it(`notices when ${what} is not synced`, async () => {
      const sabotage: Interceptor = ({ name, path }, proceed) =>
        call.test(`${name} ${path}`) ? undefined : proceed();
      const { violations } = await (await Sweep.of(scenario, { sabotage })).crash("dropped");
      assert.match(violations.join("\n"), complaint);
    });
  }

  it("notices when committed bytes are written over", async () => {
    const sabotage: Interceptor = ({ name, path, args }, proceed) =>
      name === "write" && path.endsWith("/journal") ? proceed([args[0], args[1], 0]) : proceed();
    const { violations } = await (await Sweep.of(restoreOfOneFile, { sabotage })).crash("kill");
    assert.match(violations.join("\n"), /committed bytes of journal were rewritten/);
  });
});
