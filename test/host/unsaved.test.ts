import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import * as vscode from "vscode";
import { Windows } from "../../src/service/socket/windows";
import { applyUnsavedEdits } from "../../src/vscode/unsaved/unsaved-edits";
import { eventually } from "./eventually";
import { Folder, restore, run, save, typeInto, useWindow } from "./window";

/** By the last part of each document's path. */
function unsavedText() {
  const tabs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ isDirty }) => isDirty);
  const uris = tabs.map(({ input }) => (input as vscode.TabInputText).uri.toString());
  const dirty = vscode.workspace.textDocuments.filter(({ uri }) => uris.includes(uri.toString()));
  return Object.fromEntries(
    dirty.map((document) => [document.uri.path.split("/").at(-1), document.getText()]),
  );
}

function expectUnsaved(expected: Record<string, string>) {
  return eventually(() => assert.deepEqual(unsavedText(), expected), 10_000);
}

const closeWithoutSaving = () =>
  vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");

describe("unsaved text", () => {
  useWindow();
  const folder = Folder.at(0);

  it("comes back unsaved over the restored bytes, and can then be saved", async () => {
    folder.write({ "back.txt": "disk one" });
    const document = await folder.type("back.txt", "typed one");
    const id = await save("Typing");
    await typeInto(document, "a much longer disk two");
    await document.save();
    await typeInto(document, "typed two");

    const [{ editorsLeftAlone }] = await restore(id);
    assert.deepEqual(editorsLeftAlone, []);
    assert.equal(folder.read("back.txt"), "disk one");
    await expectUnsaved({ "back.txt": "typed one" });
    assert.equal(await document.save(), true);
    assert.equal(folder.read("back.txt"), "typed one");
  });

  it("can be saved when the restore changed only the bytes beneath it", async () => {
    folder.write({ "beneath.txt": "disk one" });
    const document = await folder.type("beneath.txt", "typed");
    const id = await save("Typing");
    await typeInto(document, "a much longer disk two");
    await document.save();
    await typeInto(document, "typed");

    await restore(id);
    await expectUnsaved({ "beneath.txt": "typed" });
    assert.equal(await document.save(), true);
  });

  it("reopens a closed editor, with its line endings", async () => {
    folder.write({ "closed.txt": "one\r\n" });
    await folder.type("closed.txt", "one\r\ntwo\r\n");
    const id = await save("Typing");
    await closeWithoutSaving();
    await expectUnsaved({});

    await restore(id);
    await expectUnsaved({ "closed.txt": "one\r\ntwo\r\n" });
    assert.equal(folder.read("closed.txt"), "one\r\n");
  });

  it("is replaced by a restore, brought back by Undo, and replaced again by Redo", async () => {
    folder.write({ "aside.txt": "one" });
    const id = await save("Clean");
    folder.write({ "aside.txt": "disk two" });
    const document = await folder.type("aside.txt", "precious");

    await restore(id);
    await expectUnsaved({});
    assert.equal(document.getText(), "one");
    await run("undoRestore");
    await expectUnsaved({ "aside.txt": "precious" });
    assert.equal(folder.read("aside.txt"), "disk two");
    await run("redoRestore");
    await expectUnsaved({});
  });

  it("survives a restore that deletes its file", async () => {
    const id = await save("Before the file");
    folder.write({ "new.txt": "disk" });
    await folder.type("new.txt", "precious");

    await restore(id);
    await expectUnsaved({});
    assert.equal(folder.exists("new.txt"), false);
    await run("undoRestore");
    await expectUnsaved({ "new.txt": "precious" });
    assert.equal(folder.read("new.txt"), "disk");
  });

  it("comes back for a file that was already deleted, without making the file", async () => {
    folder.write({ "orphan.txt": "disk" });
    await folder.type("orphan.txt", "precious");
    folder.remove("orphan.txt");
    const id = await save("Orphan");
    await closeWithoutSaving();

    await restore(id);
    await expectUnsaved({ "orphan.txt": "precious" });
    assert.equal(folder.exists("orphan.txt"), false);
    await run("undoRestore");
    await expectUnsaved({});
  });

  it("brings an untitled document back under its name and language", async () => {
    await typeInto(await vscode.workspace.openTextDocument({ language: "plaintext" }), "first");
    const second = await typeInto(await vscode.workspace.openTextDocument({ language: "python" }), "second");
    const name = second.uri.path;
    const before = unsavedText();
    const id = await save("Notes");
    await closeWithoutSaving();
    await closeWithoutSaving();
    await expectUnsaved({});

    await restore(id);
    await expectUnsaved(before);
    assert.equal(vscode.workspace.textDocuments.find(({ uri }) => uri.path === name).languageId, "python");
  });

  it("is held by the safety checkpoint of a restore from the command line, which leaves the editor alone", async () => {
    folder.write({ "cli.txt": "one" });
    const id = await save("Clean");
    folder.write({ "cli.txt": "two" });
    await folder.type("cli.txt", "precious");

    const { safety } = await folder.cli("restore", id, "--yes");
    await expectUnsaved({ "cli.txt": "precious" });
    await closeWithoutSaving();
    await restore(safety);
    await expectUnsaved({ "cli.txt": "precious" });
  });

  it("is given to an engine in another window, or of another version", async () => {
    folder.write({ "shared.txt": "one" });
    await folder.type("shared.txt", "precious");
    const windows = new Windows(process.env.CHECKPOINT_HOME, realpathSync(folder.root), assert.fail);
    assert.deepEqual(await windows.unsaved(), [
      [{ path: "shared.txt", text: "precious", languageId: "plaintext" }],
    ]);
  });

  it("is captured after a single paste into an untitled document", async () => {
    const { uri } = await typeInto(await vscode.workspace.openTextDocument(), "pasted");
    assert.deepEqual((await folder.cli("show", await save("Pasted"))).unsaved, [uri.path]);
  });

  it("is untouched by the restore of another file, or of the context alone", async () => {
    folder.write({ "mine.txt": "one", "other.txt": "one" });
    const id = await save("Clean");
    folder.write({ "other.txt": "two" });
    await folder.type("mine.txt", "precious");

    await run("restoreFile", { ref: id, path: "other.txt", confirm: false });
    await restore(id, { only: "context" });
    assert.equal(folder.read("other.txt"), "one");
    assert.deepEqual(unsavedText(), { "mine.txt": "precious" });
  });

  it("is left alone and reported when it was typed after the safety checkpoint", async () => {
    folder.write({ "late.txt": "disk" });
    await folder.type("late.txt", "typed too late");
    const paths = { uri: folder.uri(""), folder: folder.root };

    for (const text of [null, "from the checkpoint"]) {
      const leftAlone = await applyUnsavedEdits(paths, [
        { path: "late.txt", expected: "typed earlier", text },
      ]);
      assert.deepEqual(leftAlone, [
        { path: "late.txt", detail: "it has unsaved text that no checkpoint holds" },
      ]);
      assert.deepEqual(unsavedText(), { "late.txt": "typed too late" });
    }
  });
});
