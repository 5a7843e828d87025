import assert from "node:assert/strict";
import { Rig } from "../agents/hook-rig";
import { Session } from "../support/engine";
import { copilot } from "./drivers/copilot";
import { tapHooks } from "./hook-tap";
import { LiveAgent } from "./live-agent";

describe("Copilot CLI in a folder where Claude Code is connected too", () => {
  it("runs the hooks of both, and each event counts once", async () => {
    const scratch = new Session({ "app.js": "one\n" });
    const agent = await LiveAgent.prepare(copilot, scratch);
    try {
      for (const name of ["copilot", "claude"]) agent.cli.text(["connect", name, "--yes"]);
      const payloads = tapHooks(scratch);
      await agent.ask(
        "Make a file",
        [copilot.shell("touch made.txt"), { text: "It is made." }],
        ["--trust-folder"],
      );

      assert.equal(payloads().filter(({ prompt }) => prompt === "Make a file").length, 2);
      const rig = new Rig(scratch);
      assert.deepEqual(
        (await rig.timeline()).map(({ label, turn }) => [turn?.agent, label]),
        [
          [undefined, "Baseline"],
          ...["Before: Make a file", "After: touch", "Make a file"].map((label) => ["copilot", label]),
        ],
      );
      assert.equal(rig.log, "");
    } finally {
      await agent.end();
      await scratch.end();
    }
  });
});
