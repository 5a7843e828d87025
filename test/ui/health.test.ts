import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { flipStoredBytes } from "../cli/flip-bytes";
import { runCli, useEditor, type Editor } from "../support/editor";
import { confirmRestore, previewRestore, save, seeProtected } from "./steps";

function press(editor: Editor, notification: string, name: string) {
  return editor.notifications(notification).getByRole("button", { name, exact: true }).click();
}

describe("health and coverage in the editor", () => {
  const { makeScratch, startEditor } = useEditor();

  it("tells of kept files, includes, warns and repairs", async () => {
    const data = randomBytes(200_000);
    const scratch = makeScratch({
      ".gitignore": ".env.local\n*.log\n",
      ".env.local": "A=1",
      "logs/debug.log": "lines",
      "node_modules/x.js": "",
      "data.bin": data,
    });
    const stored = async (path: string) => (await runCli(scratch, "cat", "latest", path)).content;
    const editor = await startEditor(scratch);
    await editor
      .notifications("keeps copies of ignored files that git cannot bring back: .env.local")
      .waitFor();
    await press(editor, "keeps copies", "Show Files");
    await editor.treeRows("Ignored, but kept").waitFor();
    await editor.screenshot("health-kept");
    assert.equal(await stored(".env.local"), "A=1");

    await editor.treeRows("debug.log").hover();
    await editor.treeRows("debug.log").getByRole("button", { name: "Include" }).click();
    await editor.treeRows("Included by you").waitFor();
    await editor.notifications("Now protecting logs/debug.log").waitFor();
    assert.equal(await stored("logs/debug.log"), "lines");

    const { store } = await runCli(scratch, "status");
    const config = fs.readFileSync(join(store, "config.json"));
    fs.writeFileSync(join(store, "config.json"), "{ broken");
    await assert.rejects(runCli(scratch, "save"));
    fs.writeFileSync(join(store, "config.json"), config);
    await editor.statusBarItems("Save failed").waitFor();
    await editor.treeRows("Save failed").waitFor();
    await editor.screenshot("health-save-failed");
    await save(editor, "Works again");
    await seeProtected(editor);

    flipStoredBytes(store, data);
    await editor.runCommand("Checkpoint: Verify History");
    await press(editor, "checkpoints are damaged", "Show Details");
    await editor.page.getByText("cannot read data.bin").first().waitFor();
    await editor.statusBarItems("History damaged").click();
    await editor.notifications("checkpoints are damaged").waitFor();
    await editor.screenshot("health-damaged");
    await press(editor, "checkpoints are damaged", "Repair History");
    await editor.notifications("Healed 3 checkpoints").waitFor();
    await seeProtected(editor);

    const lost = randomBytes(200_000);
    scratch.write({ "lost.bin": lost });
    await runCli(scratch, "save");
    scratch.remove("lost.bin");
    flipStoredBytes(store, lost);
    await runCli(scratch, "save");
    // The editor's own engine would take this step within half a minute.
    await runCli(scratch, "verify", "--if-due");
    await editor.notifications("could not mend it from the folder").waitFor();
    await editor.statusBarItems("History damaged").waitFor();
  });

  it("gives the engine's way out as a button, and not as a terminal command", async () => {
    const scratch = makeScratch({ "a.md": "one\n", "b.md": "two\n" });
    const usb = join(scratch.root, "usb");
    await runCli(scratch, "save");
    await runCli(scratch, "remote", "add", "usb", usb);
    await runCli(scratch, "push", "usb", "--yes");
    fs.rmSync(usb, { recursive: true });
    const editor = await startEditor(scratch);
    await seeProtected(editor);
    await editor.runCommand("Checkpoint: Pull");
    assert.doesNotMatch(await editor.notifications("is not there").innerText(), /`|checkpoint push/);
    await editor.screenshot("remedy-button");
    await press(editor, "is not there", "Push");
    await editor.answerDialog(/^Push$/);
    await editor.notifications("was sent again").waitFor();

    await runCli(scratch, "config", "maxFiles", "1");
    await assert.rejects(runCli(scratch, "save"));
    await editor.runCommand("Checkpoint: Run Doctor");
    await press(editor, "more than 1 files", "Open Setting");
    await editor.page.getByText("A folder with more files to save").waitFor();
  });

  it("forgets the path that was typed, not an open file whose name starts so", async () => {
    const scratch = makeScratch({ ".env": "KEY=SECRET\n", ".env.example": "KEY=\n" });
    await runCli(scratch, "save", "Both");
    const editor = await startEditor(scratch);
    await seeProtected(editor);
    await editor.page.getByRole("treeitem", { name: ".env.example" }).click();
    await editor.page.getByRole("tab", { name: ".env.example" }).waitFor();
    const { keyboard } = editor.page;
    const type = async (text: string) => {
      await editor.runCommand("Checkpoint: Forget File");
      await editor.page.getByPlaceholder("Choose the file to purge").waitFor();
      await keyboard.type(text);
    };

    await type(".env");
    await editor.page.getByText("Path as typed").waitFor();
    await editor.screenshot("forget-typed-path");
    await keyboard.press("ArrowDown");
    await keyboard.press("Enter");
    assert.match(await editor.dialog().innerText(), /Forget \.env\.example\?/);
    await editor.answerDialog(/^Cancel$/);

    await type(".env");
    await keyboard.press("Enter");
    assert.match(await editor.dialog().innerText(), /Forget \.env\?/);
    await editor.screenshot("forget-dialog");
    await editor.answerDialog(/^Forget$/);
    await editor.notifications("Purged 1 stored version of .env,").waitFor();
    assert.equal((await runCli(scratch, "cat", "Both", ".env.example")).content, "KEY=\n");
  });

  it("names what a restore removes and what is lost, and brings back ignored files when asked", async () => {
    const scratch = makeScratch({
      ".gitignore": ".env\n*.log\n",
      "src/.env": "KEY=1",
      "src/a.log": "x",
      "src/a": "1",
    });
    await runCli(scratch, "config", "toldOfIgnored", "on");
    await runCli(scratch, "save", "Whole");
    scratch.remove("src");
    scratch.write({ "new/a": "a", "new/b": "b", "new/c": "c", "new/d": "d" });
    const editor = await startEditor(scratch);
    await seeProtected(editor);
    const preview = await previewRestore(editor, "Whole");
    await editor.screenshot("health-ignored");
    assert.match(preview, /Removes: new\/a, new\/b, new\/c, new\/d/);
    assert.match(preview, /would also: recreate src\/\.env/);
    assert.match(preview, /cannot come back.*: src\/a\.log/);
    assert.doesNotMatch(preview, /Left alone/);
    await editor.answerDialog("With Ignored Files");
    await editor.dialog().filter({ hasNotText: "would also" }).waitFor();
    assert.equal(scratch.exists("src"), false);
    await confirmRestore(editor, "Whole");
    assert.equal(scratch.read("src/.env"), "KEY=1");
  });

  it("offers a moved folder its history, and Include for what a restore held back", async () => {
    const scratch = makeScratch({ "notes.md": "one\n" });
    await runCli(scratch, "save", "Before the move");
    const moved = join(scratch.root, "elsewhere/project");
    fs.cpSync(scratch.folder, moved, { recursive: true });
    fs.rmSync(scratch.folder, { recursive: true });
    const editor = await startEditor(scratch, { open: moved });
    await seeProtected(editor);
    await press(editor, `moved from ${scratch.folder}`, "Relink");
    await editor.notifications("now has the history").waitFor();

    fs.writeFileSync(join(moved, ".gitignore"), "draft.log\n");
    fs.writeFileSync(join(moved, "draft.log"), "draft\n");
    await previewRestore(editor, "Before the move");
    await confirmRestore(editor, "Before the move");
    await press(editor, "Not protected: draft.log", "Include");
    await editor.notifications("Now protecting draft.log").waitFor();
  });
});
