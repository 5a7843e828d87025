import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as vscode from "vscode";
import type { Row } from "../../src/vscode/ui/rows";
import { claude } from "../agents/hook-payloads";
import { Agent } from "./agent";
import { eventually } from "./eventually";
import {
  attempt,
  click,
  Folder,
  manyFiles,
  run,
  shown,
  useNewHistory,
  useWindow,
  withSetting,
} from "./window";

const linesWith = (changes: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, at) => `${changes[at + 1] ?? `line ${at + 1}`}\n`).join("");

describe("the changes to review", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);
  const agent = new Agent(folder, claude(folder.root));
  const loop = async () => (await shown()).reviewLoop;
  const activeTab = () => vscode.window.tabGroups.activeTabGroup.activeTab;

  /** Each row's label and description, without its age. */
  const rowsAre = (texts: string[], parent?: Row) =>
    eventually(async () => {
      const rows = await (await loop()).tree.getChildren(parent);
      const textOf = ({ label, description }: Row) =>
        `${label}: ${String(description).replace(/ · (now|\d+ min)/, "")}`;
      assert.deepEqual(rows.map(textOf), texts);
      return rows;
    });

  const lensesAre = (document: vscode.TextDocument, texts: string[]) =>
    eventually(async () => {
      const lenses = await vscode.commands.executeCommand<vscode.CodeLens[]>(
        "vscode.executeCodeLensProvider",
        document.uri,
      );
      const prompts = lenses.filter(({ command }) => !command.title.startsWith("$("));
      assert.deepEqual(
        prompts.map(({ range, command }) => `${range.start.line + 1}: ${command.title}`),
        texts,
      );
    });

  async function turn(prompt: string, work: () => void) {
    await agent.prompt(prompt);
    await agent.send(agent.says.beforeShell("./generate"));
    work();
    await agent.send(agent.says.afterShell("./generate", 0));
    await agent.stop();
  }

  async function byFile(use: () => Promise<unknown>) {
    await run("groupPendingByFile");
    await use().finally(() => run("groupPendingByTurn"));
  }

  it("are listed by turn or by file, without the user's own, and shared with the command line", async () => {
    const { tree } = await loop();
    await (await folder.type(write("src/app.js", linesWith()), linesWith({ 15: "mine" }))).save();
    await eventually(() => assert.deepEqual([tree.shownFolders, tree.badge], [[], undefined]));

    await turn("First", () =>
      folder.write({ "src/app.js": linesWith({ 2: "a\nb", 15: "mine" }), "new.js": "x\n" }),
    );
    await turn("Second", () => folder.write({ "src/app.js": linesWith({ 2: "a\nb", 15: "mine", 28: "c" }) }));
    const [second, first] = await rowsAre(["Second: Claude · 1 file +1 −1", "First: Claude · 2 files +3 −1"]);
    await rowsAre(["new.js: +1 −0 · new", "app.js: +2 −1 · src"], first);
    await byFile(() => rowsAre(["new.js: +1 −0 · new", "app.js: +3 −2 · src"]));
    assert.equal(tree.badge.value, 2);

    await folder.cli("review", "keep", "--", "new.js");
    await rowsAre(["Second: Claude · 1 file +1 −1", "First: Claude · 1 file +2 −1"]);
    await run("keepPending", second);
    const { files } = await folder.cli("review");
    assert.deepEqual(
      files.map(({ hunks }) => hunks.length),
      [1],
    );
    await run("undoAll", { confirm: false });
    assert.equal(folder.read("src/app.js"), linesWith({ 15: "mine", 28: "c" }));
    assert.deepEqual([tree.shownFolders, tree.badge], [[], undefined]);
    assert.equal((await attempt("keepAll")).error.code, "NOTHING_TO_DO");
  });

  it("are not acted on once they differ from the row that showed them", async () => {
    write("app.js", linesWith());
    await turn("First", () => write("app.js", linesWith({ 2: "shown" })));
    const [first] = await rowsAre(["First: Claude · 1 file +1 −1"]);
    const [stale] = await rowsAre(["app.js: +1 −1"], first);
    await turn("Second", () => write("app.js", linesWith({ 2: "never shown" })));
    assert.deepEqual([await run("keepPending", stale), await run("undoPending", stale)], [false, false]);
    assert.equal(folder.read("app.js"), linesWith({ 2: "never shown" }));
    assert.equal((await folder.cli("review")).files.length, 1);
  });

  it("are marked in unsaved text, which is in the gutter's old text too, unless the marks are off", async () => {
    const { marks } = await loop();
    write("app.js", linesWith());
    await turn("Shorten it", () => write("app.js", linesWith({ 5: "theirs" })));
    const document = await folder.type("app.js", linesWith({ 1: "my\nown", 5: "theirs" }));
    await lensesAre(document, ["6: Shorten it"]);
    await eventually(() => assert.ok(marks.gutter.isShown));
    const old = await vscode.workspace.openTextDocument(marks.gutter.provideOriginalResource(document.uri));
    assert.equal(old.getText(), linesWith({ 1: "my\nown" }));

    await withSetting("review.inEditor", false, async () => {
      await lensesAre(document, []);
      await eventually(() => assert.ok(!marks.gutter.isShown));
    });
    await run("keepFile");
    await lensesAre(document, []);
    await eventually(() => assert.equal(old.getText(), document.getText()));
    assert.ok(document.isDirty && !marks.gutter.isShown);
  });

  it("are undone by a key under unsaved text, which then saves over the file", async () => {
    write("app.js", linesWith());
    await turn("Twice", () => write("app.js", linesWith({ 5: "a\nb", 20: "c" })));
    const document = await folder.type("app.js", linesWith({ 1: "my\nown", 5: "a\nb", 20: "c" }));
    await lensesAre(document, ["6: Twice", "22: Twice"]);
    vscode.window.activeTextEditor.selection = new vscode.Selection(6, 0, 6, 0);
    await run("undoChange");
    assert.equal(vscode.window.activeTextEditor.selection.active.line, 20);
    assert.equal(folder.read("app.js"), linesWith({ 20: "c" }));
    assert.ok(await document.save());
    assert.equal(folder.read("app.js"), linesWith({ 1: "my\nown", 20: "c" }));
  });

  it("include a rename and a link, which open as diffs, and a key acts only on a change that it is in", async () => {
    folder.write({ "before.js": linesWith(), "target.txt": "not shown\n" });
    await turn("Move it", () => {
      folder.remove("before.js");
      write("after.js", linesWith({ 20: "edited" }));
      fs.symlinkSync("target.txt", folder.uri("link").fsPath);
    });
    const [moved] = await rowsAre(["Move it: Claude · 2 files +2 −1"]);
    const [renamed, link] = await rowsAre(
      ["after.js: +1 −1 · renamed from before.js", "link: +1 −0 · new"],
      moved,
    );
    const sidesAre = (texts: string[]) =>
      eventually(async () => {
        const { original, modified } = activeTab().input as vscode.TabInputTextDiff;
        const sides = await Promise.all([original, modified].map((uri) => vscode.workspace.fs.readFile(uri)));
        assert.deepEqual(
          sides.map((bytes) => Buffer.from(bytes).toString()),
          texts,
        );
      });
    await click(link);
    await sidesAre(["", "target.txt"]);
    await run("undoChange");
    assert.ok(!folder.exists("link"));
    await click(renamed);
    await sidesAre([linesWith(), linesWith({ 20: "edited" })]);

    vscode.window.activeTextEditor.selection = new vscode.Selection(10, 0, 10, 0);
    await run("undoChange");
    assert.equal(vscode.window.activeTextEditor.selection.active.line, 19);
    assert.equal(folder.read("after.js"), linesWith({ 20: "edited" }));
    await run("keepChange");
    await run("undoChange");
    assert.equal(folder.read("before.js"), linesWith({ 20: "edited" }));
    await eventually(() => assert.equal(activeTab(), undefined));
  });

  it("open as diffs with the marks off, where a key still takes one hunk", async () => {
    write("app.js", linesWith());
    await turn("Twice", () => write("app.js", linesWith({ 1: "a", 20: "b" })));
    await rowsAre(["Twice: Claude · 1 file +2 −2"]);
    await withSetting("review.inEditor", false, async () => {
      await run("nextChange");
      assert.equal(activeTab().label, "app.js (to review)");
      await run("undoChange");
      assert.equal(folder.read("app.js"), linesWith({ 20: "b" }));
    });
  });

  it("are found from the gutter's peek when VS Code's diff has the same lines a little higher", async () => {
    write("app.js", "a\nsame\nsame\nb\nc\nd\ne\n");
    await turn("Drop one", () => write("app.js", "a\nsame\nb\nc\nd\ne\n"));
    const document = await vscode.workspace.openTextDocument(folder.uri("app.js"));
    await lensesAre(document, ["3: Drop one"]);
    const undoRemovalOf = (line: number) => {
      const original = { originalStartLineNumber: line, originalEndLineNumber: line };
      const change = { ...original, modifiedStartLineNumber: line - 1, modifiedEndLineNumber: 0 };
      return vscode.commands.executeCommand("checkpoint.undoPeeked", document.uri, [change], 0);
    };
    await undoRemovalOf(6);
    assert.equal(folder.read("app.js"), "a\nsame\nb\nc\nd\ne\n");
    await undoRemovalOf(2);
    assert.equal(folder.read("app.js"), "a\nsame\nsame\nb\nc\nd\ne\n");
  });

  it("are not acted on by a key that was pressed before they were shown", async () => {
    folder.write({ "app.js": linesWith(), "shop.js": linesWith() });
    const changed = linesWith({ 2: "a", 8: "b" });
    await turn("Both", () => folder.write({ "app.js": changed, "shop.js": changed }));
    await rowsAre(["Both: Claude · 2 files +4 −4"]);
    await run("nextChange");
    await Promise.all([run("undoChange"), run("undoChange"), run("undoChange")]);
    assert.deepEqual([folder.read("app.js"), folder.read("shop.js")], [linesWith({ 8: "b" }), changed]);
    await Promise.all([run("nextChange"), run("undoChange")]);
    assert.deepEqual([activeTab().label, folder.read("shop.js")], ["shop.js", changed]);
  });

  it("are only shown by a key while they are scrolled out of sight, or their file's text is not open", async () => {
    const long = linesWith().repeat(10);
    write("app.js", `old\n${long}`);
    await turn("Top", () => write("app.js", `new\n${long}`));
    await rowsAre(["Top: Claude · 1 file +1 −1"]);
    await run("nextChange");
    const editor = vscode.window.activeTextEditor;
    editor.revealRange(new vscode.Range(250, 0, 250, 0));
    await eventually(() => assert.ok(editor.visibleRanges[0].start.line > 100));
    await run("undoChange");
    assert.ok(folder.read("app.js").startsWith("new"));
    await eventually(() => assert.equal(editor.visibleRanges[0].start.line, 0));

    await vscode.window.showTextDocument(
      (await loop()).marks.gutter.provideOriginalResource(editor.document.uri),
    );
    await run("undoChange");
    assert.ok(folder.read("app.js").startsWith("new"));
    await run("undoChange");
    assert.ok(folder.read("app.js").startsWith("old"));
  });

  it("stay when the file is kept from an editor whose unsaved text is older than they are", async () => {
    write("app.js", linesWith());
    await turn("Seen", () => write("app.js", linesWith({ 5: "a" })));
    await folder.type("app.js", linesWith({ 1: "mine", 5: "a" }));
    await turn("Unseen", () => write("app.js", linesWith({ 5: "a", 20: "b" })));
    await rowsAre(["Unseen: Claude · 1 file +1 −1", "Seen: Claude · 1 file +1 −1"]);
    await run("keepFile");
    await rowsAre(["Unseen: Claude · 1 file +1 −1"]);
    assert.match((await attempt("undoFile")).error.message, /unsaved text of app\.js/);
  });

  it("are gone through in the list's order, which selects the row", async () => {
    folder.write({ "a.js": linesWith(), "b.js": linesWith() });
    const both = (text: string) => () => folder.write({ "a.js": text, "b.js": text });
    await turn("First", both(linesWith({ 2: "x" })));
    await turn("Second", both(linesWith({ 2: "x", 20: "y" })));
    const [, first] = await rowsAre(["Second: Claude · 2 files +2 −2", "First: Claude · 2 files +2 −2"]);
    const placesAfter = async (...commands: string[]) => {
      const places = [];
      for (const command of commands) {
        await run(command);
        places.push(`${activeTab().label}:${vscode.window.activeTextEditor.selection.active.line + 1}`);
      }
      return places.join(" ");
    };
    const [next, previous] = ["nextChange", "previousChange"];
    await vscode.commands.executeCommand("checkpoint.pending.focus");
    assert.equal(
      await placesAfter(next, next, next, previous, previous),
      "a.js:20 b.js:20 a.js:2 b.js:20 a.js:20",
    );
    await byFile(async () => assert.equal(await placesAfter(next, previous), "b.js:2 a.js:20"));
    assert.equal(await placesAfter("keepChange", "keepChange"), "b.js:20 a.js:2");
    const { tree } = await loop();
    await eventually(async () => {
      await run(next);
      const { turn, path } = tree.selection[0].target;
      assert.deepEqual([turn, /^[ab]\.js$/.test(path)], [first.target.turn, true]);
    });
  });

  it("leave no tab for a name that is undone, and call no edited notebook replaced", async () => {
    const notebook = (text: string) => JSON.stringify({ cells: [], metadata: { text } }, null, 1);
    folder.write({ "before.js": linesWith(), "a.ipynb": notebook("one") });
    await turn("Move it", () => {
      folder.remove("before.js");
      folder.write({ "after.js": linesWith(), "a.ipynb": notebook("two") });
    });
    const [moved] = await rowsAre(["Move it: Claude · 2 files +1 −1"]);
    await rowsAre(["a.ipynb: +1 −1", "after.js: renamed from before.js"], moved);
    await vscode.window.showTextDocument(folder.uri("after.js"), { preview: false });
    await run("undoFile");
    await eventually(() => assert.equal(activeTab(), undefined));
  });

  it("show the lines that they removed in a hover, as text, and shortened", async () => {
    write("app.js", `${linesWith({ 2: "```\n[a](b)" })}one\ntwo\n`);
    await turn("Cut", () => write("app.js", "line 1\nnew\nline 3\nline 4\nline 5\none\ntwo\n"));
    const document = await vscode.workspace.openTextDocument(folder.uri("app.js"));
    await lensesAre(document, ["2: Cut", "6: Cut"]);
    const { marks } = await loop();
    const hoverAt = async (line: number) =>
      (
        (await marks.provideHover(document, new vscode.Position(line - 1, 0)))
          ?.contents[0] as vscode.MarkdownString
      )?.value;
    assert.equal(await hoverAt(2), "Before the agent's change:\n````javascript\n```\n[a](b)\n````\n");
    assert.match(await hoverAt(6), /removed:\n```javascript\nline 6\n[^]*line 25\n```\nand 5 more lines$/);
    assert.equal(await hoverAt(4), undefined);
  });

  it("take a double click as one", async () => {
    await turn("Add", () => folder.write({ "a.js": "a\n", "b.js": "b\n" }));
    const [added] = await rowsAre(["Add: Claude · 2 files +2 −0"]);
    const [a, b] = await rowsAre(["a.js: +1 −0 · new", "b.js: +1 −0 · new"], added);
    assert.deepEqual(await Promise.all([run("keepPending", a), run("keepPending", a)]), [true, true]);
    assert.deepEqual(await Promise.all([run("undoPending", b), run("undoPending", b)]), [true, true]);
  });

  it("leave open a file whose name ends like the title of their diffs", async () => {
    await vscode.window.showTextDocument(folder.uri(write("notes (to review)", "mine\n")));
    await turn("Add", () => write("a.js", "a\n"));
    await rowsAre(["Add: Claude · 1 file +1 −0"]);
    await run("keepAll");
    assert.equal(activeTab()?.label, "notes (to review)");
  });

  it("come a page at a time", async () => {
    await turn("Generate", () => folder.write(manyFiles(205)));
    const { tree } = await loop();
    const [many] = await rowsAre(["Generate: Claude · 205 files +205 −0"]);
    const rows = await tree.getChildren(many);
    assert.deepEqual([rows.length, rows.at(-1).description], [201, "5 left"]);
    await run("keepPending", many);
    await rowsAre([]);
  });

  function write(path: string, text: string) {
    folder.write({ [path]: text });
    return path;
  }
});
