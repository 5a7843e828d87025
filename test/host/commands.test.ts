import assert from "node:assert/strict";
import * as vscode from "vscode";
import manifest from "../../package.json";
import { eventually } from "./eventually";
import {
  attempt,
  Folder,
  manyFiles,
  restore,
  run,
  save,
  shown,
  statusSays,
  useWindow,
  withSetting,
} from "./window";

describe("commands", () => {
  useWindow();
  const folder = Folder.at(0);

  it("registers every command that the manifest declares", async () => {
    const registered = await vscode.commands.getCommands();
    const declared = manifest.contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      declared.filter((command) => !registered.includes(command)),
      [],
    );
  });

  it("takes a baseline in workspace storage, which the command line sees", async () => {
    const oldest = (await folder.cli("list")).at(-1);
    assert.deepEqual([oldest.type, oldest.label], ["auto", "Baseline"]);
    assert.match((await folder.cli("status")).store, /workspaceStorage/);
  });

  it("restores files and phase, then undoes and redoes that", async () => {
    folder.write({ "a.txt": "good", "b.txt": "kept" });
    await run("setPhase", { phase: "Implementation" });
    const id = await save("Good");
    folder.write({ "a.txt": "wrecked", "junk.txt": "junk" });
    folder.remove("b.txt");
    await run("setPhase", { phase: "Testing" });

    await restore(id);
    assert.deepEqual(
      [folder.read("a.txt"), folder.read("b.txt"), folder.exists("junk.txt")],
      ["good", "kept", false],
    );
    await statusSays(/Implementation · Protected/);
    await run("undoRestore");
    assert.deepEqual(
      [folder.read("a.txt"), folder.exists("b.txt"), folder.read("junk.txt")],
      ["wrecked", false, "junk"],
    );
    await statusSays(/Testing/);
    await run("redoRestore");
    assert.equal(folder.read("a.txt"), "good");
  });

  it("restores files alone, or context alone", async () => {
    folder.write({ "a.txt": "one" });
    await run("setPhase", { phase: "Planning" });
    const id = await save("One");
    await run("setPhase", { phase: "Review" });
    folder.write({ "a.txt": "two" });

    await restore(id, { only: "files" });
    assert.equal(folder.read("a.txt"), "one");
    await statusSays(/Review/);
    folder.write({ "a.txt": "three" });
    await restore(id, { only: "context" });
    assert.equal(folder.read("a.txt"), "three");
    await statusSays(/Planning/);
  });

  it("writes nothing when a later edit is in the way of an undo, and names a way out that works", async () => {
    folder.write({ "a.txt": "one", "b.txt": "one" });
    const id = await save("One");
    folder.write({ "a.txt": "two", "b.txt": "two" });
    await restore(id);
    folder.write({ "a.txt": "later" });

    const { error } = await attempt("undoRestore");
    assert.equal(error.code, "CONFLICT");
    assert.match(error.message, /Nothing was written.*a\.txt/);
    assert.deepEqual([folder.read("a.txt"), folder.read("b.txt")], ["later", "one"]);
    const { ref } = error.advice.find(({ kind }) => kind === "restore");
    await run("restore", { folder: error.data.folder, ref, confirm: false });
    assert.deepEqual([folder.read("a.txt"), folder.read("b.txt")], ["two", "two"]);
  });

  it("does not let an old notification's Undo reverse a newer restore", async () => {
    folder.write({ "a.txt": "one" });
    const id = await save("One");
    folder.write({ "a.txt": "two" });
    const [older] = await restore(id);
    folder.write({ "a.txt": "three" });
    const [newer] = await restore(id);

    assert.equal(
      (await attempt("undoRestore", { safety: older.outcome.safety })).error.code,
      "NOTHING_TO_DO",
    );
    assert.equal(folder.read("a.txt"), "one");
    await run("undoRestore", { safety: newer.outcome.safety });
    assert.equal(folder.read("a.txt"), "three");
  });

  it("never calls a restore interrupted while it is running", async () => {
    folder.write(manyFiles(1500));
    const id = await save("Many");
    folder.remove("many");
    const seen = new Set<string>();
    let isDone = false;
    const restoring = restore(id).finally(() => (isDone = true));
    while (!isDone) {
      await run("refresh");
      seen.add((await shown()).statusBar.text.replace(/.* · /, ""));
    }
    await restoring;
    assert.deepEqual([...seen], ["Protected"]);
  });

  it("renames, pins, unpins and deletes", async () => {
    const ref = await save("Draft");
    await save("Newer");
    await run("rename", { ref, label: "Final" });
    await run("pin", { ref });
    assert.equal((await folder.cli("show", "Final")).pinned, true);
    assert.match((await attempt("delete", { ref, confirm: false })).error.message, /pinned/);
    await run("unpin", { ref });
    await run("delete", { ref, confirm: false });
    assert.ok((await folder.cli("list")).every(({ id }) => id !== ref));
  });

  it("accepts any phase, makes one checkpoint for it, and shows its name as text", async () => {
    const first = await run("setPhase", { phase: "$(bug) hunt" });
    const again = await run("setPhase", { phase: "$(bug) hunt" });
    assert.deepEqual([first.checkpoint.type, first.created, again.created], ["phase", true, false]);
    const { text } = (await shown()).statusBar;
    assert.deepEqual(text.match(/\$\(\w+\)/g), ["$(shield)"]);
    assert.match(text, /\(bug\) hunt/);
  });

  it("answers bad arguments with an error, and changes nothing", async () => {
    const { head } = await folder.cli("status");
    const codeOf = async (command: string, given: unknown) => (await attempt(command, given)).error.code;
    assert.equal(await codeOf("save", { lable: "x" }), "INVALID_INPUT");
    assert.equal(await codeOf("restore", { ref: "no such thing", confirm: false }), "UNKNOWN_REF");
    assert.equal(await codeOf("setPhase", { folder: "elsewhere", phase: "Review" }), "FOLDER_MISSING");
    assert.equal(await codeOf("continueRestore", undefined), "NOTHING_TO_DO");
    assert.equal((await folder.cli("status")).head, head);
  });

  it("copies the size limit that the user set to the store, and takes it back when it is unset", async () => {
    folder.write({ "big.bin": Buffer.alloc(4096) });
    const skipped = async () => (await folder.cli("status")).skipped.map(({ path }) => path);
    await withSetting("maxFileSize", "1KB", () =>
      eventually(async () => assert.deepEqual(await skipped(), ["big.bin"])),
    );
    await eventually(async () => assert.deepEqual(await skipped(), []));
  });

  it("keeps saving when the store's location cannot be used", async () => {
    folder.write({ "a.txt": "one" });
    await withSetting("storeLocation", "relative/path", async () => void (await save("Still saved")));
  });

  it("shows a failed save until one succeeds", async () => {
    folder.write({ "a.txt": "", "b.txt": "", "c.txt": "" });
    await folder.cli("config", "maxFiles", "2");
    try {
      assert.equal((await attempt("save", { label: "Too many" })).error.code, "FOLDER_REFUSED");
      await statusSays(/Folder refused/);
    } finally {
      await folder.cli("config", "maxFiles", "500000");
    }
    await save("Few enough");
    await statusSays(/Protected/);
  });
});
