import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { claude } from "../agents/hook-payloads";
import { eventually, runCli, useEditor, type Editor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { sendHooks } from "./agents";

/** Forty lines, some of them replaced. */
const linesWith = (changes: Record<number, string> = {}) =>
  Array.from({ length: 40 }, (_, at) => `${changes[at + 1] ?? `const line${at + 1} = ${at + 1};`}\n`).join(
    "",
  );

describe("Reviewing an agent's changes", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  let scratch: Scratch;
  let editor: Editor;

  const git = (...args: string[]) => execFileSync("git", args, { cwd: scratch.folder, env: scratch.env });
  const row = (text: string) => editor.pendingRows(text).first();
  const lens = (text: string) =>
    editor.page.locator(".codelens-decoration a:visible").filter({ hasText: text });
  const tabIs = (text: string) => editor.page.locator(".tab.active").filter({ hasText: text }).waitFor();
  const cursorIsAt = (line: number) => editor.statusBarItems(`Ln ${line}, Col 1`).waitFor();
  const waiting = async () => (await runCli(scratch, "review")).files.map(({ path }) => path);

  async function chord(letter: string) {
    await editor.page.keyboard.press("ControlOrMeta+k");
    await editor.page.keyboard.press(`Shift+${letter}`);
  }

  function turn(prompt: string, work: () => void) {
    const agent = claude(scratch.folder);
    sendHooks(scratch, agent, agent.prompt(prompt), agent.beforeShell("./generate"));
    work();
    sendHooks(scratch, agent, agent.afterShell("./generate", 0), ...agent.stop("Done."));
  }

  before(async () => {
    scratch = makeScratch({
      "app.js": linesWith(),
      "data.bin": Buffer.from([0, 1, 2]),
      "old.js": "const unused = true;\n",
      "run.sh": "echo hello\n",
      "shop.js": linesWith(),
    });
    git("init", "-q", "-b", "trunk");
    git("add", ".");
    git("commit", "-qm", "Start");
    editor = await startEditor(scratch);
    await editor.statusBarItems("Protected").waitFor();
    await editor.openSidebar();
  });

  it("goes through a turn by keys alone, with a deleted file, a binary one and a mode", async () => {
    await editor.treeRows("Baseline").waitFor();
    assert.equal(await editor.page.getByRole("button", { name: "Changes to Review Section" }).count(), 0);
    turn("Tidy up", () => {
      scratch.write({
        "app.js": linesWith({ 3: "// one\n// more", 20: "// two", 35: "// three" }),
        "data.bin": Buffer.from([0, 9, 9]),
        "new.js": "const fresh = true;\n",
        "run.sh": { content: "echo hello\n", mode: 0o755 },
      });
      scratch.remove("old.js");
    });
    await row("Tidy up").waitFor();
    await editor.page.locator(".activitybar").getByRole("tab", { name: "5 files to review" }).waitFor();

    await chord("J");
    await cursorIsAt(3);
    await chord("J");
    await cursorIsAt(21);
    await chord("P");
    await cursorIsAt(3);
    await chord("U");
    await cursorIsAt(20);
    // With the focus elsewhere, a key still means one hunk and not the whole file.
    await editor.runCommand("Output: Focus on Output View");
    await chord("K");
    await row("app.js").filter({ hasText: "+1 −1" }).waitFor();
    await editor.page.keyboard.press("ControlOrMeta+j");
    await cursorIsAt(35);
    await chord("U");
    await tabIs("data.bin (replaced, to review)");
    await chord("U");
    await tabIs("new.js");
    await chord("K");
    await tabIs("old.js (deleted, to review)");
    await chord("U");
    await tabIs("run.sh (mode changed from 644 to 755, to review)");
    await chord("K");

    await row("Commit Kept Changes").waitFor();
    assert.equal(scratch.read("app.js"), linesWith({ 20: "// two" }));
    assert.deepEqual([...readFileSync(scratch.path("data.bin"))], [0, 1, 2]);
    assert.deepEqual([scratch.exists("new.js"), scratch.exists("old.js")], [true, true]);
    assert.equal(statSync(scratch.path("run.sh")).mode & 0o777, 0o755);
    assert.deepEqual(await waiting(), []);
    assert.equal(await editor.notifications().count(), 0);

    git("add", ".");
    git("commit", "-qm", "Tidy");
    await editor.page.getByRole("button", { name: "Changes to Review Section" }).waitFor({ state: "hidden" });
  });

  it("keeps above a hunk, and undoes in the gutter's peek, beside git's own", async () => {
    const prompt = "Rename $(bug) things";
    turn(prompt, () =>
      scratch.write({ "shop.js": linesWith({ 2: "// a", 10: "// b", 18: "// c", 26: "// d" }) }),
    );
    await row("shop.js").click();
    await eventually(async () => assert.equal(await lens("Keep").count(), 4));
    assert.equal((await lens("Rename").first().innerText()).replace("\u200b", ""), prompt);
    await lens("Keep").first().click();
    await eventually(async () => assert.equal(await lens("Keep").count(), 3));

    // Git still marks the kept line, and its branch stays in the status bar.
    const marks = editor.page.locator(".editor-instance .dirty-diff-glyph");
    await eventually(async () => assert.ok((await marks.count()) >= 4));
    await editor.statusBarItems("trunk").waitFor();
    const peek = editor.page.locator(".dirty-diff");
    const undo = peek.locator(".head .codicon-discard");
    await eventually(async () => {
      await editor.page.keyboard.press("Escape");
      await marks.nth(1).click({ force: true, position: { x: 2, y: 8 } });
      await peek.locator("select").selectOption({ label: "Checkpoint Review" }, { timeout: 3000 });
      await undo.waitFor({ timeout: 3000 });
    });
    await peek.getByText("line10").last().waitFor();
    await undo.click();
    await eventually(() =>
      assert.equal(scratch.read("shop.js"), linesWith({ 2: "// a", 18: "// c", 26: "// d" })),
    );
  });

  it("undoes a hunk under unsaved text, which then saves without a conflict", async () => {
    await eventually(async () => assert.equal(await lens("Undo").count(), 2));
    await editor.page.locator(".editor-instance .view-line").filter({ hasText: "line14" }).click();
    await editor.page.keyboard.press("End");
    await editor.page.keyboard.type(" // mine");
    const done = editor.statusBarItems("Undid a change to shop.js");
    await done.waitFor({ state: "hidden" });
    await lens("Undo").first().click();
    await done.waitFor();
    await eventually(async () => assert.equal(await lens("Undo").count(), 1));
    assert.equal(scratch.read("shop.js"), linesWith({ 2: "// a", 26: "// d" }));

    await editor.page.keyboard.press("ControlOrMeta+s");
    const saved = linesWith({ 2: "// a", 14: "const line14 = 14; // mine", 26: "// d" });
    await eventually(() => assert.equal(scratch.read("shop.js"), saved));
    assert.equal(await editor.notifications().count(), 0);
  });

  it("survives a reload, shows a turn in one diff, and asks before it undoes the turn", async () => {
    turn("Add the docs", () => scratch.write({ "a.md": "First page\n", "b.md": "Second page\n" }));
    await editor.page.reload();
    const act = async (text: string, action: string) => {
      await row(text).hover();
      await row(text).getByRole("button", { name: action }).click();
    };
    await act("Add the docs", "Open All Changes");
    await editor.page.locator(".multiDiffEditor").getByText("Second page").waitFor();
    await act("Add the docs", "Undo");
    assert.match(await editor.answerDialog(/^Undo$/), /Add the docs[^]*a\.md[^]*b\.md/);
    await eventually(async () => assert.deepEqual(await waiting(), ["shop.js"]));
    await row("Add the docs").waitFor({ state: "hidden" });
    await act("shop.js", "Keep");
    await row("Commit Kept Changes").waitFor();

    await editor.openSidebar("Source Control");
    await editor.treeRows("shop.js").waitFor();
    assert.equal(await editor.sidebar().getByText("Checkpoint Review").count(), 0);
  });
});
