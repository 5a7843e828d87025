import assert from "node:assert/strict";
import { join } from "node:path";
import { Activity } from "../../src/model/activity";
import { Lock } from "../../src/store/disk/lock";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { runCli, useEditor } from "../support/editor";
import { seeProtected } from "./steps";

describe("a baseline that comes too late", () => {
  const { makeScratch, startEditor } = useEditor();

  it("never says protected before there is a checkpoint, and can be cancelled", async () => {
    const scratch = makeScratch({ "notes.md": "one\n" });
    await runCli(scratch, "config", "maxFiles", "1000");
    // Holding the lock keeps the baseline waiting for as long as the test needs.
    const locks = join((await runCli(scratch, "status")).store, "locks");
    const lock = await Lock.acquire(nodeFileSystem, locks, new Activity());
    try {
      const editor = await startEditor(scratch);
      await editor.statusBarItems("Saving baseline").waitFor();
      scratch.write({ "notes.md": "an agent wrote this at once\n" });
      assert.equal((await runCli(scratch, "list")).length, 0);
      await editor
        .notifications(/baseline/i)
        .getByRole("button", { name: "Cancel" })
        .click();
      await editor.statusBarItems("Not protected yet").waitFor();

      lock.release();
      await runCli(scratch, "save");
      await seeProtected(editor);
    } finally {
      lock.release();
    }
  });
});
