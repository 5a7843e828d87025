import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import * as vscode from "vscode";
import { Windows } from "../../src/service/socket/windows";
import { applyUnsavedEdits } from "../../src/vscode/unsaved/unsaved-edits";
import { eventually } from "./eventually";
import { click, Folder, labelsOf, restore, run, save, shown, typeInto, useWindow } from "./window";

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

  it("is brought back by Undo after more typing, which is merged into it", async () => {
    folder.write({ "merged.txt": "one\ntwo\nthree\n" });
    const id = await save("Clean");
    const document = await folder.type("merged.txt", "precious\ntwo\nthree\n");

    await restore(id);
    await typeInto(document, "one\ntwo\nthree!\n");
    await run("undoRestore");
    await expectUnsaved({ "merged.txt": "precious\ntwo\nthree!\n" });
  });

  it("is brought back by Undo after typing in the same line, which Redo then brings back", async () => {
    folder.write({ "clash.txt": "one" });
    const id = await save("Clean");
    const document = await folder.type("clash.txt", "precious");

    await restore(id);
    await typeInto(document, "one!");
    await run("undoRestore", { confirm: false });
    await expectUnsaved({ "clash.txt": "precious" });
    await run("redoRestore");
    await expectUnsaved({ "clash.txt": "one!" });
  });

  it("comes back beside another untitled document of the same name", async () => {
    const { uri } = await typeInto(await vscode.workspace.openTextDocument(), "old notes");
    const id = await save("Notes");
    await closeWithoutSaving();
    await expectUnsaved({});
    await vscode.commands.executeCommand("vscode.open", uri);
    await typeInto(vscode.window.activeTextEditor.document, "unrelated");

    await restore(id);
    await expectUnsaved({ [uri.path]: "unrelated", [`${uri.path} (restored)`]: "old notes" });
    await run("undoRestore");
    await expectUnsaved({ [uri.path]: "unrelated" });
  });

  it("is compared by the command line", async () => {
    folder.write({ "compared.txt": "disk" });
    await save("Clean");
    await folder.type("compared.txt", "typed");
    const { changes, unsaved } = await folder.cli("diff");
    assert.deepEqual([changes, unsaved?.map(({ path }) => path)], [[], ["compared.txt"]]);
  });

  it("is listed in File History, and is opened, compared and restored from there", async () => {
    folder.write({ "listed.txt": "on disk" });
    await save("Clean");
    await folder.type("listed.txt", "typed");
    await save("Typing");
    await closeWithoutSaving();
    await run("showFileHistory", { path: "listed.txt" });
    const rows = await (await shown()).fileHistory.getChildren();
    assert.deepEqual(labelsOf(rows), ["Typing", "Clean"]);
    assert.match(String(rows[0].description), /^unsaved/);

    const textOf = async (uri: vscode.Uri) => String(Buffer.from(await vscode.workspace.fs.readFile(uri)));
    const expectTab = (...texts: string[]) =>
      eventually(async () => {
        const input = vscode.window.tabGroups.activeTabGroup.activeTab.input as Record<string, vscode.Uri>;
        const uris = input.uri ? [input.uri] : [input.original, input.modified];
        assert.deepEqual(await Promise.all(uris.map(textOf)), texts);
      });
    await click(rows[0]);
    await expectTab("on disk", "typed");
    await run("openVersion", rows[0]);
    await expectTab("typed");
    await run("compareVersion", rows[0]);
    await expectTab("typed", "on disk");
    await vscode.commands.executeCommand("workbench.action.closeAllEditors");
    await run("restoreFile", { ...rows[0].target, confirm: false });
    await expectUnsaved({ "listed.txt": "typed" });
    assert.equal(folder.read("listed.txt"), "on disk");
    await run("closeFileHistory");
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

describe("unsaved notebooks", () => {
  useWindow();
  const folder = Folder.at(0);

  function ipynb(...sources: string[]) {
    const cell = { cell_type: "code", execution_count: null, metadata: {}, outputs: [] };
    const cells = sources.map((source) => ({ ...cell, source: [source] }));
    const metadata = { language_info: { name: "python" } };
    return `${JSON.stringify({ cells, metadata, nbformat: 4, nbformat_minor: 2 }, null, 1)}\n`;
  }

  async function typeInCell(notebook: vscode.NotebookDocument, index: number, text: string) {
    await vscode.window.showNotebookDocument(notebook);
    const { document } = notebook.cellAt(index);
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text);
    assert.ok(await vscode.workspace.applyEdit(edit));
    await eventually(() => assert.ok(notebook.isDirty));
    return notebook;
  }

  const open = (path: string) => vscode.workspace.openNotebookDocument(folder.uri(path));

  async function untitled(text: string) {
    const cell = new vscode.NotebookCellData(vscode.NotebookCellKind.Code, "", "python");
    const data = new vscode.NotebookData([cell]);
    return typeInCell(await vscode.workspace.openNotebookDocument("jupyter-notebook", data), 0, text);
  }

  /** The cells of each notebook whose tab is modified. */
  function expectCells(expected: Record<string, string[]>) {
    return eventually(() => {
      const tabs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ isDirty }) => isDirty);
      const found = tabs.map(({ input }) => {
        const { path } = (input as vscode.TabInputNotebook).uri;
        const notebook = vscode.workspace.notebookDocuments.find(({ uri }) => uri.path === path);
        return [path.split("/").at(-1), notebook.getCells().map(({ document }) => document.getText())];
      });
      assert.deepEqual(Object.fromEntries(found), expected);
    }, 10_000);
  }

  it("come back with their outputs over the restored file, and can then be saved", async () => {
    folder.write({ "back.ipynb": ipynb("disk") });
    const notebook = await open("back.ipynb");
    const cell = new vscode.NotebookCellData(vscode.NotebookCellKind.Code, "ran", "python");
    cell.outputs = [new vscode.NotebookCellOutput([vscode.NotebookCellOutputItem.stdout("result")])];
    const edit = new vscode.WorkspaceEdit();
    edit.set(notebook.uri, [vscode.NotebookEdit.insertCells(1, [cell])]);
    await vscode.workspace.applyEdit(edit);
    await typeInCell(notebook, 0, "first");
    await save("First");
    await typeInCell(notebook, 0, "typed");
    const id = await save("Typing");
    assert.deepEqual((await folder.cli("show", id)).unsaved, ["back.ipynb"]);
    await closeWithoutSaving();
    folder.write({ "back.ipynb": ipynb("a much longer disk two") });

    const [{ editorsLeftAlone }] = await restore(id);
    assert.deepEqual(editorsLeftAlone, []);
    await expectCells({ "back.ipynb": ["typed", "ran"] });
    assert.equal(folder.read("back.ipynb"), ipynb("disk"));
    assert.equal(await (await open("back.ipynb")).save(), true);
    assert.match(folder.read("back.ipynb"), /"typed".*"result"/s);
  });

  it("are stored exactly as the editor would save them, with every kind of output", async () => {
    const data = { "text/plain": ["a\n", "b"], "image/png": "AAEC", "application/json": { a: [1] } };
    const file = JSON.parse(ipynb("disk"));
    file.cells[0].outputs = [
      { output_type: "stream", name: "stderr", text: ["one\n", "two é\n"] },
      { output_type: "error", ename: "KeyError", evalue: "'a'", traceback: ["first", "second"] },
      { output_type: "execute_result", execution_count: 3, data, metadata: {} },
      { output_type: "display_data", data: { "image/svg+xml": ["<svg/>"] }, metadata: { isolated: true } },
    ];
    file.cells.unshift({ cell_type: "markdown", metadata: {}, source: ["# Title"] });
    folder.write({ "exact.ipynb": JSON.stringify(file, null, 2) });
    const notebook = await typeInCell(await open("exact.ipynb"), 1, "typed");
    const windows = new Windows(process.env.CHECKPOINT_HOME, realpathSync(folder.root), assert.fail);
    const [[{ text }]] = await windows.unsaved();
    await notebook.save();
    assert.equal(text, folder.read("exact.ipynb"));
  });

  it("are set aside by a restore, and brought back by Undo with what was typed since", async () => {
    folder.write({ "aside.ipynb": ipynb("one", "two") });
    const id = await save("Clean");
    const notebook = await typeInCell(await open("aside.ipynb"), 0, "precious");

    await restore(id);
    await expectCells({});
    assert.equal(notebook.cellAt(0).document.getText(), "one");
    await typeInCell(notebook, 1, "two!");
    await run("undoRestore");
    await expectCells({ "aside.ipynb": ["precious", "two!"] });
  });

  it("can be saved after they come back into a notebook that was open on other bytes", async () => {
    folder.write({ "open.ipynb": ipynb("disk") });
    const notebook = await typeInCell(await open("open.ipynb"), 0, "typed");
    const id = await save("Typing");
    await typeInCell(notebook, 0, "a much longer disk two");
    await notebook.save();

    const [{ editorsLeftAlone }] = await restore(id);
    assert.deepEqual(editorsLeftAlone, []);
    await expectCells({ "open.ipynb": ["typed"] });
    assert.equal(await notebook.save(), true);
    assert.equal(folder.read("open.ipynb"), ipynb("typed"));
  });

  it("survive a restore that deletes their file", async () => {
    const id = await save("Before the file");
    folder.write({ "new.ipynb": ipynb("disk") });
    await typeInCell(await open("new.ipynb"), 0, "precious");

    await restore(id);
    await expectCells({});
    await run("undoRestore");
    await expectCells({ "new.ipynb": ["precious"] });
  });

  it("come back for a file that was already deleted, without making the file", async () => {
    folder.write({ "orphan.ipynb": ipynb("disk") });
    await typeInCell(await open("orphan.ipynb"), 0, "precious");
    folder.remove("orphan.ipynb");
    const id = await save("Orphan");
    await closeWithoutSaving();

    await restore(id);
    await expectCells({ "orphan.ipynb": ["precious"] });
    assert.equal(folder.exists("orphan.ipynb"), false);
  });

  it("come back untitled, beside another of the same name", async () => {
    const notebook = await untitled("old notes");
    const name = notebook.uri.path;
    const id = await save("Notes");
    await closeWithoutSaving();
    await expectCells({});
    await restore(id);
    await expectCells({ [name]: ["old notes"] });

    await typeInCell(vscode.window.activeNotebookEditor.notebook, 0, "other");
    await restore(id);
    await expectCells({ [name]: ["other"], [name.replace(".ipynb", " (restored).ipynb")]: ["old notes"] });
    await run("undoRestore");
    await expectCells({ [name]: ["other"] });
  });

  it("are left alone and reported when they were typed in after the safety checkpoint", async () => {
    folder.write({ "late.ipynb": ipynb("disk") });
    await typeInCell(await open("late.ipynb"), 0, "typed too late");
    const edit = { path: "late.ipynb", notebookType: "jupyter-notebook", expected: ipynb("earlier") };
    for (const text of [null, ipynb("from the checkpoint")]) {
      const paths = { uri: folder.uri(""), folder: folder.root };
      assert.equal((await applyUnsavedEdits(paths, [{ ...edit, text }])).length, 1);
      await expectCells({ "late.ipynb": ["typed too late"] });
    }
  });
});
