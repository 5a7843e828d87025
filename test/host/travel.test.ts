import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { claude } from "../agents/hook-payloads";
import { Agent } from "./agent";
import { eventually } from "./eventually";
import {
  attempt,
  click,
  Folder,
  labelsOf,
  newestRows,
  rowsOf,
  run,
  save,
  shown,
  statusSays,
  useNewHistory,
  useWindow,
} from "./window";

const lines = (...texts: string[]) => `${texts.join("\n-\n-\n")}\n`;
const unasked = { confirm: false };

describe("time travel", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);

  async function saveAs(label: string, files: Record<string, string>) {
    folder.write(files);
    return save(label);
  }

  /** Only the command's end shows that its list was there. */
  async function pickFirst(command: Promise<unknown>) {
    let hasEnded = false;
    const ended = command.finally(() => (hasEnded = true));
    const accept = eventually(async () => {
      await vscode.commands.executeCommand("workbench.action.acceptSelectedQuickOpenItem");
      assert.ok(hasEnded);
    });
    await Promise.all([ended, accept]);
  }

  function sidesShown() {
    const { original, modified } = vscode.window.tabGroups.activeTabGroup.activeTab
      .input as vscode.TabInputTextDiff;
    return Promise.all(
      [original, modified].map(async (uri) =>
        Buffer.from(await vscode.workspace.fs.readFile(uri)).toString(),
      ),
    );
  }

  it("blames, undoes a turn from its row and reverts a session, keeping the user's unsaved line", async () => {
    const agent = new Agent(folder, claude(folder.root));
    await saveAs("Start", { "blamed.txt": lines("a", "b", "c") });
    const prompt = "Use [B](command:evil) $(bug)";
    for (const [asked, text] of [
      ["Use A", lines("A", "b", "c")],
      [prompt, lines("A", "B", "c")],
    ]) {
      await agent.prompt(asked);
      await agent.edit("blamed.txt", text);
      await agent.stop();
    }
    const document = await folder.type("blamed.txt", lines("A", "B", "mine"));

    const { blame } = await shown();
    assert.equal(await run("toggleBlame"), true);
    try {
      assert.deepEqual(
        (await blame.annotationsOf(document)).map((text) => text.replace(/^[0-9a-f]+ /, "")),
        ["Claude · Use A", "Start", "", `Claude · ${prompt}`, "Start", "", "Not in a checkpoint yet"],
      );
      const at = new vscode.Position(3, 0);
      const hovers = await vscode.commands.executeCommand<vscode.Hover[]>(
        "vscode.executeHoverProvider",
        document.uri,
        at,
      );
      // The line also waits for review, which has a hover of its own.
      const value = hovers
        .map(({ contents }) => (contents[0] as vscode.MarkdownString).value)
        .find((text) => !text.startsWith("Before the agent"));
      assert.ok(value.includes("Use \\[B\\](command:evil) \\$(bug)"), value);
      assert.match(value, /\[Undo This Turn\]\(command:checkpoint\.undoTurn\?/);
    } finally {
      assert.equal(await run("toggleBlame"), false);
    }
    assert.deepEqual(await blame.annotationsOf(document), []);

    const editor = await vscode.window.showTextDocument(document);
    const hoverAt = async (line: number) =>
      (
        await vscode.commands.executeCommand<vscode.Hover[]>(
          "vscode.executeHoverProvider",
          document.uri,
          new vscode.Position(line, 1),
        )
      )
        .map(({ contents }) => (contents[0] as vscode.MarkdownString).value)
        .find((text) => text.includes("Line History"));
    editor.selection = new vscode.Selection(0, 0, 0, 0);
    assert.match(await hoverAt(0), /Use A[^]*\[Open Turn\]/);
    assert.equal(await hoverAt(3), undefined, "the cursor is on another line");
    editor.selection = new vscode.Selection(0, 0, 1, 0);
    assert.equal(await hoverAt(1), undefined, "its author is not known");
    await run("showSelectionHistory");
    const { fileHistory } = await shown();
    assert.deepEqual(
      (await fileHistory.getChildren()).map(({ label }) => label),
      ["Use A", "Start"],
    );
    await run("closeFileHistory");

    const first = (await newestRows()).find(({ label }) => label === "Use A");
    await run("undoTurn", { ...first.target, ...unasked });
    assert.equal(folder.read("blamed.txt"), lines("a", "B", "c"));
    assert.equal(document.getText(), lines("a", "B", "mine"));
    await run("undoRestore", unasked);
    assert.equal(document.getText(), lines("A", "B", "mine"));
    await run("revertSession", { ...first.target, ...unasked });
    assert.equal(folder.read("blamed.txt"), lines("a", "b", "c"));
    assert.equal(document.getText(), lines("a", "b", "mine"));
  });

  it("writes nothing of a revert until each conflict is settled", async () => {
    const all = (text: string) => ({ "keep.txt": text, "take.txt": text, "mark.txt": text });
    await saveAs("One", { ...all("one\n"), "clean.txt": "one\n" });
    const ref = await saveAs("Two", { ...all("two\n"), "clean.txt": "two\n" });
    folder.write(all("three\n"));
    const sides = { ref, keep: ["keep.txt"], take: ["take.txt"], ...unasked };

    const { error } = await attempt("revert", sides);
    assert.deepEqual([error.code, folder.read("clean.txt")], ["CONFLICT", "two\n"]);
    assert.match(error.message, /: mark\.txt \(both sides changed the same lines\)\.$/);
    assert.match((await attempt("revert", { ref, keep: "keep.txt" })).error.message, /must be a list/);

    await run("revert", { ...sides, markers: true });
    assert.deepEqual(
      ["keep.txt", "take.txt", "clean.txt"].map((path) => folder.read(path)),
      ["three\n", "one\n", "one\n"],
    );
    assert.match(folder.read("mark.txt"), /^<{7}.*\nthree\n[^]*one\n>{7}/);
  });

  it("reapplies only the uncommitted work, and offers that only once git has moved", async () => {
    const commit = async () => {
      await folder.git("add", ".");
      await folder.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Commit");
    };
    await folder.git("init");
    folder.write({ "a.txt": lines("a", "b") });
    await commit();
    const ref = await saveAs("Mine", { "a.txt": lines("mine", "b") });
    const menuOfMine = async () => (await newestRows()).find(({ label }) => label === "Mine").contextValue;
    await eventually(async () => assert.equal(await menuOfMine(), "checkpoint.changes"));
    folder.write({ "a.txt": lines("a", "pulled") });
    await commit();
    await save("Pulled");
    await eventually(async () => assert.equal(await menuOfMine(), "checkpoint.changes.gitMoved"));

    await run("reapply", { ref, ...unasked });
    assert.equal(folder.read("a.txt"), lines("mine", "pulled"));
  });

  it("shows threads only while there are two, and forks, switches, merges, renames and deletes", async () => {
    const ref = await saveAs("Base", { "a.txt": lines("a", "b") });
    await saveAs("First try", { "a.txt": lines("first", "b") });
    await statusSays(/Protected$/);

    await run("fork", { ref, name: "$(bug) try", phase: "Testing", ...unasked });
    await statusSays(/Testing · Protected · thread \$\u200b\(bug\) try$/);
    await saveAs("Second try", { "a.txt": lines("a", "second") });
    const rows = (await Promise.all((await rowsOf()).map(rowsOf))).flat();
    assert.deepEqual(
      rows.map(({ label, description }) => [label, String(description).startsWith("thread main")]),
      [
        ["Second try", false],
        ["Forked $(bug) try", false],
        ["Base", true],
        ["Baseline", true],
      ],
    );
    assert.equal((await attempt("renameThread", { thread: "gone", name: "x" })).error.code, "UNKNOWN_REF");
    await run("renameThread", { thread: "$(bug) try", name: "other" });
    await run("switchThread", { thread: "main", ...unasked });
    assert.equal(folder.read("a.txt"), lines("first", "b"));
    await run("compareThreads", { thread: "other" });
    await eventually(() =>
      assert.ok(vscode.window.tabGroups.activeTabGroup.activeTab.input instanceof vscode.TabInputWebview),
    );

    assert.match((await attempt("mergeThread", { thread: "other", state: "mix" })).error.hint, /preserve/);
    const [{ outcome }] = await run("mergeThread", { thread: "other", state: "preserve", ...unasked });
    assert.deepEqual(
      [folder.read("a.txt"), outcome.stateAfter.workflow.phase],
      [lines("first", "second"), null],
    );
    await run("deleteThread", { thread: "other", ...unasked });
    await statusSays(/Protected$/);
  });

  it("forks into another directory, and merges what was done there", async () => {
    const into = `${folder.root}-side`;
    await saveAs("Base", { "a.txt": "base" });
    try {
      const { error } = await attempt("forkIntoFolder", { name: "side", into: join(folder.root, "side") });
      assert.match(error.message, /overlaps this folder/);
      await run("forkIntoFolder", { name: "side", into });
      assert.equal(readFileSync(join(into, "a.txt"), "utf8"), "base");
      writeFileSync(join(into, "a.txt"), "from the side");
      await run("mergeThread", { thread: "side", ...unasked });
      assert.equal(folder.read("a.txt"), "from the side");
    } finally {
      rmSync(into, { recursive: true, force: true });
    }
  });

  it("lists a file's versions through a rename and a deletion, and opens, compares and restores them", async () => {
    const { fileHistory } = await shown();
    await saveAs("Made", { "old.txt": "one", "stays.txt": "the same project" });
    await saveAs("Edited", { "old.txt": "two" });
    folder.remove("old.txt");
    await saveAs("Moved", { "new.txt": "two" });
    folder.remove("new.txt");
    await save("Deleted");

    await run("showFileHistory", folder.uri("new.txt"));
    const rows = await fileHistory.getChildren();
    assert.deepEqual(labelsOf(rows), ["Deleted", "Moved", "Edited", "Made"]);
    await click(rows[2]);
    await eventually(async () => assert.deepEqual(await sidesShown(), ["one", "two"]));
    await run("compareVersion", rows[3]);
    await eventually(async () => assert.deepEqual(await sidesShown(), ["one", ""]));
    await run("openVersion", rows[0]);
    await eventually(() => assert.equal(vscode.window.activeTextEditor.document.getText(), "two"));
    await run("restoreFile", { ...rows[0].target, ...unasked });
    assert.equal(folder.read("new.txt"), "two");
    await run("restoreFile", { ...rows[3].target, ...unasked });
    assert.deepEqual([folder.read("new.txt"), folder.exists("old.txt")], ["one", false]);

    await saveAs("Another", { "other.txt": "other" });
    await vscode.window.showTextDocument(folder.uri("other.txt"));
    await eventually(async () => assert.deepEqual(labelsOf(await fileHistory.getChildren()), ["Another"]));
    await run("closeFileHistory");
  });

  it("finds a deleted file, and opens and restores the version with which a file was included", async () => {
    const { fileHistory } = await shown();
    await saveAs("Start", { ".gitignore": "data/\n", "data/big": "one", "data/other": "", gone: "text" });
    folder.write({ meanwhile: "" });
    await run("include", { path: "data/big" });
    folder.write({ "data/big": "lost" });
    await pickFirst(run("restoreFile", { path: "data/big", ...unasked }));
    assert.equal(folder.read("data/big"), "one");
    await run("showFileHistory", folder.uri("data/big"));
    const rows = await fileHistory.getChildren();
    assert.equal(rows.length, 3);
    await click(rows[2]);
    await eventually(async () => assert.deepEqual(await sidesShown(), ["", "one"]));

    folder.remove("gone");
    await pickFirst(run("findDeletedFile"));
    await run("restoreFile", { ...(await fileHistory.getChildren()).at(-1).target, ...unasked });
    assert.equal(folder.read("gone"), "text");
    await run("closeFileHistory");
  });

  it("searches the history until the search's row is clicked", async () => {
    await saveAs("Login", { "src/form.js": "form" });
    await saveAs("Docs", { "readme.md": "read" });
    try {
      for (const [text, found] of Object.entries({ DOCS: ["Docs"], "src/fo": ["Login"], "100%": [] })) {
        await run("search", { text });
        assert.deepEqual(labelsOf(await rowsOf()), [`"${text}"`, ...found]);
      }
      await click((await rowsOf())[0]);
      assert.deepEqual(labelsOf(await newestRows()), ["Docs", "Login", "Baseline"]);
    } finally {
      await run("clearSearch");
    }
  });
});
