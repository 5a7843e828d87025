import assert from "node:assert/strict";
import * as vscode from "vscode";
import { eventually } from "./eventually";
import {
  click,
  Folder,
  labelsOf,
  manyFiles,
  newestRows,
  rowsOf,
  run,
  save,
  shown,
  useWindow,
} from "./window";

async function newestFiles() {
  return rowsOf((await newestRows())[0]);
}

async function openedDiff() {
  return eventually(() => {
    const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
    assert.ok(input instanceof vscode.TabInputTextDiff);
    return input;
  });
}

async function textOf(uri: vscode.Uri) {
  return Buffer.from(await vscode.workspace.fs.readFile(uri)).toString("latin1");
}

describe("the History view", () => {
  useWindow();
  const folder = Folder.at(0);

  it("lists checkpoints newest first under their phase, or under their day", async () => {
    await run("setPhase", { phase: "Sketch" });
    await run("setPhase", { phase: "Build" });
    folder.write({ "a.txt": "one", "b.txt": "one" });
    await save("Two files");
    assert.deepEqual(labelsOf(await rowsOf()).slice(0, 2), ["Build", "Sketch"]);
    const rows = await newestRows();
    assert.deepEqual([rows.length, rows[0].label], [2, "Two files"]);
    assert.match(rows[0].description as string, /^(now|\d+ min) · 2 changes$/);

    await run("groupByDay");
    const days = labelsOf(await rowsOf());
    await run("groupByPhase");
    assert.match(days[0] as string, /^(Today|Yesterday)$/);
  });

  it("redraws when another process saves, and folds its timer checkpoints", async () => {
    await save("Named");
    let redraws = 0;
    const listener = (await shown()).history.onDidChangeTreeData(() => redraws++);
    for (const text of ["1", "22", "333"]) {
      folder.write({ "a.txt": text });
      redraws = 0;
      await folder.cli("save", "--type", "auto");
    }
    await eventually(() => assert.ok(redraws > 0), 20_000);
    listener.dispose();
    const rows = await newestRows();
    assert.deepEqual(labelsOf(rows).slice(0, 2), ["3 automatic", "Named"]);
    assert.equal((await rowsOf(rows[0])).length, 3);
  });

  it("limits itself to the current branch, and follows a checkout", async () => {
    await folder.git("init", "-q", "-b", "trunk");
    await run("setPhase", { phase: "Branching" });
    await save("On trunk");
    await folder.git("checkout", "-q", "-b", "feature");
    await save("On feature");
    await run("limitToBranch");
    try {
      assert.deepEqual(labelsOf(await newestRows()), ["On feature"]);
      await folder.git("checkout", "-q", "-b", "fresh");
      await eventually(async () =>
        assert.deepEqual(labelsOf(await rowsOf()), ["No checkpoints on fresh yet"]),
      );
    } finally {
      await run("showAllBranches");
    }
    assert.deepEqual(labelsOf(await newestRows()).slice(0, 2), ["On feature", "On trunk"]);
  });

  it("shows a moved and edited file as one change, whose diff opens by either name", async () => {
    const text = "one\ntwo\nthree\nfour\n";
    folder.write({ "old.txt": text });
    await save("Before the move");
    folder.remove("old.txt");
    folder.write({ "new.txt": `${text}five\n` });
    const ref = await save("Moved");
    assert.match((await newestRows())[0].description as string, / · 1 change$/);
    assert.deepEqual(
      (await newestFiles()).map(({ description }) => description),
      ["renamed from old.txt"],
    );
    await run("openChange", { ref, path: "old.txt" });
    const { original, modified } = await openedDiff();
    assert.deepEqual([original.path, modified.path], ["/old.txt", "/new.txt"]);
  });

  it("pages a checkpoint's files", async () => {
    await save("Empty");
    folder.write(manyFiles(230));
    await save("Many");
    const firstPage = await newestFiles();
    assert.deepEqual([firstPage.length, firstPage.at(-1).description], [201, "30 left"]);
    await click(firstPage.at(-1));
    assert.equal((await newestFiles()).length, 230);
  });

  it("opens a file's diff with exact bytes that cannot be written", async () => {
    const path = "src/a b#?%41é.txt";
    folder.write({ [path]: Buffer.from("old \xff\r\n", "latin1") });
    await save("Old");
    folder.write({ [path]: "new" });
    await save("New");
    folder.remove(path);

    await click((await newestFiles())[0]);
    const { original, modified } = await openedDiff();
    assert.deepEqual([await textOf(original), await textOf(modified)], ["old \xff\r\n", "new"]);
    // A reloaded window has nothing but the URI's text.
    assert.equal(await textOf(vscode.Uri.parse(modified.toString())), "new");
    await assert.rejects(async () => vscode.workspace.fs.writeFile(modified, Buffer.from("x")));
    await assert.rejects(textOf(modified.with({ path: "/absent.txt" })), { code: "FileNotFound" });
    await assert.rejects(textOf(modified.with({ authority: "" })));
    assert.equal(modified.query, "", "the image viewer refuses a URI with a query");
  });

  it("shows a deleted file against nothing, and restores it from its row", async () => {
    folder.write({ "gone.txt": "precious", "other.txt": "one" });
    await save("With");
    folder.remove("gone.txt");
    await save("Without");
    folder.write({ "other.txt": "two" });

    const [row] = await newestFiles();
    await click(row);
    const { original, modified } = await openedDiff();
    assert.deepEqual([await textOf(original), await textOf(modified)], ["precious", ""]);
    await run("restoreFile", { ...row.target, confirm: false });
    assert.deepEqual([folder.read("gone.txt"), folder.read("other.txt")], ["precious", "two"]);
  });

  it("opens the review page with one click on a checkpoint", async () => {
    await save("Reviewed");
    await click((await newestRows())[0]);
    await eventually(() => assert.match(vscode.window.tabGroups.activeTabGroup.activeTab.label, /Reviewed/));
  });

  it("pages a long history", async () => {
    await run("setPhase", { phase: "Long" });
    for (let count = 0; count < 205; count++) await save(`Save ${count}`);
    const top = await rowsOf();
    assert.deepEqual(labelsOf(top), ["Long", "Load more"]);
    assert.equal((await newestRows()).length, 50);
    await click(top[1]);
    assert.equal((await newestRows()).length, 206);
    assert.equal((await rowsOf())[0].id, top[0].id);
  });
});
