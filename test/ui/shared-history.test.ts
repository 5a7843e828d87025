import assert from "node:assert/strict";
import { join } from "node:path";
import { runCli, useEditor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { save, seeProtected } from "./steps";

async function labels(scratch: Scratch) {
  return (await runCli(scratch, "list")).map(({ label }) => label);
}

async function assertStoreUnder(scratch: Scratch, folder: string) {
  const { store } = await runCli(scratch, "status");
  assert.ok(store.startsWith(`${folder}/`), `${store} is not under ${folder}`);
}

describe("the editor and the command line", () => {
  const { makeScratch, startEditor } = useEditor();

  it("share a store in workspace storage when the editor met the folder first", async () => {
    const scratch = makeScratch({ "notes.md": "one\n" });
    const editor = await startEditor(scratch);
    await seeProtected(editor);
    await save(editor, "From the editor");
    await editor.openSidebar();
    await editor.treeRows("From the editor").waitFor();
    await assertStoreUnder(scratch, join(editor.profile, "data/User/workspaceStorage"));

    scratch.write({ "notes.md": "two\n" });
    await runCli(scratch, "save", "From the terminal");
    await editor.treeRows("From the terminal").waitFor();
    assert.deepEqual(await labels(scratch), ["From the terminal", "From the editor", "Baseline"]);

    await runCli(scratch, "phase", "Review");
    await seeProtected(editor, "Review");
  });

  it("share a store in CHECKPOINT_HOME when the command line met the folder first", async () => {
    const scratch = makeScratch({ "notes.md": "one\n" });
    await runCli(scratch, "save", "From the terminal");
    const editor = await startEditor(scratch);
    await seeProtected(editor);
    await editor.openSidebar();
    await editor.treeRows("From the terminal").waitFor();

    await save(editor, "From the editor");
    await runCli(scratch, "save", "From the terminal again");
    await editor.treeRows("From the terminal again").waitFor();
    assert.deepEqual(await labels(scratch), [
      "From the terminal again",
      "From the editor",
      "From the terminal",
    ]);
    await assertStoreUnder(scratch, scratch.env.CHECKPOINT_HOME);
  });
});
