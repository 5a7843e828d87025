import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { eventually } from "./eventually";
import {
  attempt,
  Folder,
  labelsOf,
  manyFiles,
  restore,
  rowsOf,
  run,
  save,
  statusSays,
  typeInto,
  useWindow,
  withThirdFolder,
} from "./window";

const FILES = 1500;

/** A folder that no editor has open, whose restore was killed after it had begun to write. */
async function halfRestored(path: string) {
  const folder = new Folder(path);
  folder.write(manyFiles(FILES));
  const { id } = await folder.cli("save");
  folder.remove("many");
  const { CHECKPOINT_TEST_NODE: node, CHECKPOINT_TEST_CLI: cli } = process.env;
  const restoring = spawn(node, [cli, "-C", path, "restore", id, "--yes"], { stdio: "ignore" });
  const ended = once(restoring, "exit");
  while (!folder.exists("many") && restoring.exitCode === null) await new Promise(setImmediate);
  restoring.kill("SIGKILL");
  await ended;
  return path;
}

describe("a window with several folders", () => {
  useWindow();
  const [first, second] = [Folder.at(0), Folder.at(1)];
  const writeBoth = (text: string) => [first, second].forEach((folder) => folder.write({ "a.txt": text }));
  const readBoth = () => [first.read("a.txt"), second.read("a.txt")];

  it("saves, restores, undoes and redoes every folder together", async () => {
    writeBoth("one");
    const [a, b] = await run("save", { label: "Both" });
    assert.ok(a.checkpoint.group);
    assert.equal(a.checkpoint.group, b.checkpoint.group);
    writeBoth("two");

    const results = await restore(b.checkpoint.id);
    assert.deepEqual(
      results.map(({ folder }) => folder),
      ["project", "second"],
    );
    assert.deepEqual(readBoth(), ["one", "one"]);
    await run("undoRestore");
    assert.deepEqual(readBoth(), ["two", "two"]);
    await run("redoRestore");
    assert.deepEqual(readBoth(), ["one", "one"]);
  });

  it("undoes only the folders of the newest write", async () => {
    writeBoth("one");
    const id = await save("Both");
    const alone = await second.cli("save", "Alone");
    writeBoth("two");
    await restore(id);
    second.write({ "a.txt": "three" });
    await restore(alone.id);

    await run("undoRestore");
    assert.deepEqual(readBoth(), ["one", "three"]);
  });

  it("writes to no folder when one has a conflict", async () => {
    writeBoth("one");
    const id = await save("Both");
    writeBoth("two");
    await restore(id);
    second.write({ "a.txt": "later" });

    assert.equal((await attempt("undoRestore")).error.code, "CONFLICT");
    assert.deepEqual(readBoth(), ["one", "later"]);
  });

  it("keeps a phase for each folder", async () => {
    await run("setPhase", { folder: "project", phase: "Planning" });
    await run("setPhase", { folder: "second", phase: "Review" });
    const rows = await rowsOf();
    assert.deepEqual(labelsOf(rows), ["project", "second"]);
    assert.deepEqual(
      rows.map(({ description }) => description),
      ["Planning · Protected", "Review · Protected"],
    );
  });

  it("gives unsaved text to its own folder, and untitled text to the first", async () => {
    second.write({ "typed.txt": "disk" });
    await second.type("typed.txt", "typed");
    const untitled = await typeInto(await vscode.workspace.openTextDocument(), "note");
    const [a, b] = await run("save", { label: "Typing" });
    assert.deepEqual((await first.cli("show", a.checkpoint.id)).unsaved, [untitled.uri.path]);
    assert.deepEqual((await second.cli("show", b.checkpoint.id)).unsaved, ["typed.txt"]);
  });

  for (const kind of ["opened through a link", "inside another"]) {
    it(`protects a folder ${kind} as soon as it is added, unsaved text included`, async () => {
      const linked = kind.includes("link");
      const path = linked ? join(dirname(first.root), "link") : join(first.root, "inner");
      mkdirSync(linked ? `${path}-target` : path);
      if (linked) symlinkSync(`${path}-target`, path);
      new Folder(path).write({ "b.txt": "disk one" });

      await withThirdFolder(path, async (third) => {
        await eventually(async () => assert.match((await rowsOf())[2].description as string, /Protected/));
        const document = await third.type("b.txt", "typed one");
        const id = await save("Three folders");
        await typeInto(document, "the second text on disk");
        await document.save();
        await typeInto(document, "typed two");

        const results = await restore(id);
        assert.deepEqual(
          results.map(({ editorsLeftAlone }) => editorsLeftAlone),
          [[], [], []],
        );
        assert.deepEqual([third.read("b.txt"), document.getText()], ["disk one", "typed one"]);
        await run("undoRestore");
        assert.deepEqual([third.read("b.txt"), document.getText()], ["the second text on disk", "typed two"]);
      });
    });
  }

  for (const [command, files] of [
    ["continueRestore", FILES],
    ["undoRestore", 0],
  ] as const) {
    it(`shows an interrupted restore, which ${command} on its row resolves`, async () => {
      await withThirdFolder(await halfRestored(join(dirname(first.root), command)), async (third) => {
        await statusSays(/Restore interrupted/);
        const [row] = await rowsOf((await rowsOf())[2]);
        assert.equal(row.contextValue, "interrupted");
        await run(command, row);
        await statusSays(/Protected/);
        assert.equal(third.exists("many") ? readdirSync(join(third.root, "many")).length : 0, files);
      });
    });
  }

  it("says that a home directory is refused, and goes on protecting the others", async () => {
    assert.equal(dirname(homedir()), dirname(first.root));
    await withThirdFolder(homedir(), async () => {
      await statusSays(/Folder refused/);
      assert.deepEqual(labelsOf(await rowsOf((await rowsOf())[2])), ["Folder refused"]);
      writeBoth("one");
      const results = await run("save", { label: "Two of three" });
      assert.deepEqual(
        results.map(({ error }) => error?.code),
        [undefined, undefined, "FOLDER_REFUSED"],
      );
      writeBoth("two");
      await restore(results[0].checkpoint.id);
      assert.deepEqual(readBoth(), ["one", "one"]);
    });
    await statusSays(/Protected/);
  });
});
