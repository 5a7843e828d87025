import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { useEditor } from "../support/editor";
import { commitAll, projectFiles, wreck } from "./project";
import { confirmRestore, previewRestore, save, seeProtected } from "./steps";

describe("a window with no folder", () => {
  const { makeScratch, startEditor } = useEditor();

  it("says to open one, in the sidebar and on Save", async () => {
    const editor = await startEditor(makeScratch(), { open: null });
    await editor.openSidebar();
    await editor.sidebar().getByText("Open a folder to save and restore checkpoints").waitFor();
    assert.ok(await editor.sidebar().getByRole("button", { name: "Open Folder" }).isVisible());
    await editor.runCommand("Checkpoint: Save");
    await editor.notifications(/open a folder/i).waitFor();
  });
});

describe("Restricted Mode", () => {
  const { makeScratch, startEditor } = useEditor();

  it("saves, browses, restores and settles a revert, but connects no agent and offers no bisect", async () => {
    const scratch = makeScratch(projectFiles);
    commitAll(scratch);
    const editor = await startEditor(scratch, { restricted: true });
    await editor.statusBarItems("Restricted Mode").waitFor();
    await seeProtected(editor);
    scratch.write({ "src/tax.ts": "export const RATE = 0.21;\n" });
    await save(editor, "Untrusted");
    const good = scratch.snapshot();

    await editor.openSidebar();
    await editor.treeRows("Untrusted").click();
    await editor.webview().getByRole("option", { name: "src/tax.ts, modified" }).waitFor();

    wreck(scratch);
    await previewRestore(editor, "Untrusted");
    await confirmRestore(editor, "Untrusted");
    assert.deepEqual(scratch.snapshot(), good);
    assert.ok(await editor.statusBarItems("Restricted Mode").isVisible());

    scratch.write({ "src/tax.ts": "export const RATE = 0.3;\n" });
    await editor.runCommand("Checkpoint: Revert Checkpoint");
    await editor.pick(/^Untrusted/);
    assert.match(await editor.answerDialog("Choose for Each File"), /src\/tax\.ts \(both sides/);
    await editor.pick("Compare the two sides");
    await editor.page.getByRole("tab", { name: "tax.ts (Workspace ↔ before Untrusted)" }).waitFor();
    assert.equal(scratch.read("src/tax.ts"), "export const RATE = 0.3;\n");
    await editor.pick("Take the incoming version");
    assert.match(await editor.answerDialog(/^Revert$/), /other work there is replaced/);
    await editor.notifications('Reverted "Untrusted"').getByRole("button", { name: "Undo" }).waitFor();
    assert.equal(scratch.read("src/tax.ts"), projectFiles["src/tax.ts"]);

    await editor.page.keyboard.press("F1");
    await editor.quickInput().fill(">Checkpoint: ");
    await editor.quickInput().pressSequentially("B");
    await editor.quickPickRows().filter({ hasText: "Copy Brief" }).waitFor();
    assert.equal(await editor.quickPickRows().filter({ hasText: "Bisect" }).count(), 0);
    await editor.page.keyboard.press("Escape");

    await editor.runCommand("Checkpoint: Connect Agent");
    await editor.notifications("This is not done in Restricted Mode").waitFor();
    assert.equal(existsSync(join(scratch.env.CHECKPOINT_HOME, "bin")), false);
  });
});
