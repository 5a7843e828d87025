// The migration of stores that the first release wrote, together with the work that it left open.
import assert from "node:assert/strict";
import { FORMAT_VERSION } from "../../src/store/directory/store-directory";
import {
  assertCarriedOver,
  assertSideCopied,
  expected,
  formatOf,
  installReleased,
  sideOf,
} from "../format/released-machine";
import type { Scenario } from "./scenario";

/** The calls on the files that a migration reads or changes, and those that commit. */
const MIGRATING =
  /(config\.json|ledger|stat-cache)[^/]*$|store\.json.*\.tmp$|^rename .*store\.json$|^syncDirectory .*stores\/|^(write|sync) .*journal$/;

export const RELEASED_SCENARIOS: Scenario[] = [
  {
    name: "format 1: finish its restore",
    only: MIGRATING,
    reaches: [/rename .*store\.json$/, /rename .*config\.json$/, /write .*journal$/],
    prepare(machine) {
      installReleased(machine);
      return {
        async act(client) {
          if (!(await client.call("overview", {})).interrupted) return undefined;
          // The safety checkpoint is from before the restore began, and the fixture says what it holds.
          return { ...(await client.call("continueRestore", {})), safety: null };
        },
        folder: { after: expected.afterRestore, reverse: "undo", reversed: expected.beforeRestore },
        async achieved(after) {
          assert.equal(formatOf(after), FORMAT_VERSION);
          const listed = (await after.call("list", { all: true })).map(({ id }) => id);
          assert.deepEqual(listed.slice(-expected.ids.length), expected.ids);
          await assertCarriedOver(after);
        },
        mendsHistory: true,
        replacesFiles: true,
      };
    },
  },
  {
    name: "format 1: copy back its side folder",
    only: new RegExp(`^(?=.*stores/side)(?=.*(${MIGRATING.source}))|^(write|sync) .*journal$`),
    reaches: [/rename .*stores\/side.*store\.json$/, /write .*stores\/project.*journal$/],
    async prepare(machine) {
      await installReleased(machine).call("continueRestore");
      return {
        act: async (client) => void (await client.call("merge", { name: "side", stage: "preview" })),
        async achieved(after) {
          assert.equal(formatOf(sideOf(after)), FORMAT_VERSION);
          assert.deepEqual((await sideOf(after).call("verify")).problems, []);
          await assertSideCopied(after);
        },
      };
    },
  },
];
