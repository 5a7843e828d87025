import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { runCli, useEditor } from "../support/editor";
import { eventually } from "../support/editor/workbench";
import { noise } from "../support/seeded";
import { save, seeProtected } from "./steps";

describe("settings that are being typed", () => {
  const { makeScratch, startEditor } = useEditor();

  it("take no budget without a unit, prune to a lower one only when asked, and move the history only to a path that was agreed to", async () => {
    const scratch = makeScratch({ "notes.md": "one\n" });
    const editor = await startEditor(scratch);
    await seeProtected(editor);
    const store = async () => (await runCli(scratch, "status")).store;
    const budget = () => runCli(scratch, "config", "retention.maxSize");
    const before = await store();

    await editor.runCommand("Preferences: Open Remote Settings (" + new URL(editor.page.url()).host + ")");
    const field = async (key: string) => {
      await editor.page.locator(".settings-header .suggest-input-container").click();
      await editor.page.keyboard.press("Control+A");
      await editor.page.keyboard.insertText(`@id:checkpoint.${key}`);
      return editor.page.locator(`.setting-item-contents[data-key="checkpoint.${key}"] input`);
    };

    const size = await field("retention.maxSize");
    await size.fill("750");
    await editor.notifications('"750" has no unit').waitFor();
    assert.equal(await budget(), 2 * 1024 ** 3);
    await editor.screenshot("settings-no-unit");

    for (const version of ["1", "2", "3", "4"]) {
      scratch.write({ "model.bin": noise(1024 ** 2, version) });
      await runCli(scratch, "save", "--type", "step");
    }
    await size.fill("3MB");
    await editor.notifications("limit was lowered").getByRole("button", { name: "Prune…" }).click();
    const dialog = editor.dialog();
    await dialog.getByText("model.bin (2 versions, 2 MB)").waitFor();
    await editor.screenshot("settings-lowered");
    await dialog.getByRole("button", { name: "Cancel" }).click();
    assert.equal((await runCli(scratch, "history", "model.bin")).length, 4);

    await size.fill("750MB");
    await eventually(async () => assert.equal(await budget(), 750 * 1024 ** 2));

    const [half, whole] = [join(scratch.root, "vol"), join(scratch.root, "volume/stores")];
    const offer = (path: string) =>
      editor.notifications(`to ${path}?`).getByRole("button", { name: "Move History" });
    const location = await field("storeLocation");
    for (const path of [half, whole]) {
      await location.fill(path);
      await offer(path).waitFor();
    }
    await editor.screenshot("settings-location");
    await offer(half).click();
    await save(editor, "Before the move");
    assert.deepEqual([await store(), fs.existsSync(half), fs.existsSync(whole)], [before, false, false]);

    await editor.runCommand("Notifications: Show Notifications");
    await editor.page
      .locator(".notifications-center")
      .getByRole("button", { name: "Move History" })
      .first()
      .click();
    await eventually(async () => assert.equal(dirname(await store()), whole));
    assert.equal((await runCli(scratch, "list"))[0].label, "Before the move");
    assert.deepEqual([fs.existsSync(before), fs.existsSync(half)], [false, false]);
  });
});
