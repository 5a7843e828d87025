import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { claude } from "../agents/hook-payloads";
import { runCli, useEditor, type Editor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { sendHooks } from "./agents";
import { MARKUP } from "./review-project";

/** 300 lines, with these ones replaced. */
const linesWith = (...changed: number[]) =>
  Array.from(
    { length: 300 },
    (_, at) => `const line${at + 1} = ${changed.includes(at + 1) ? '"new"' : at + 1};\n`,
  ).join("");
/** More hunks than are drawn at once. */
const TENTHS = Array.from({ length: 29 }, (_, at) => (at + 1) * 10);

describe("The review page, for what waits", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  let scratch: Scratch;
  let editor: Editor;

  const page = () => editor.webview();
  const button = (name: string) => page().getByRole("button", { name, exact: true });
  const file = (name: string | RegExp) => page().getByRole("option", { name });
  const focusIsOn = (name: string) => page().locator(`:focus[aria-label^="${name}"]`).waitFor();
  const press = async (...keys: string[]) => {
    for (const key of keys) await editor.page.keyboard.press(key);
  };

  function turn(prompt: string, work: () => void) {
    const agent = claude(scratch.folder);
    sendHooks(scratch, agent, agent.prompt(prompt), agent.beforeShell("./generate"));
    work();
    sendHooks(scratch, agent, agent.afterShell("./generate", 0), ...agent.stop("Done."));
  }

  before(async () => {
    scratch = makeScratch({
      "app.js": linesWith(),
      "data.bin": Buffer.from([0, 1]),
      "old.js": "// unused\n",
      "run.sh": "echo hello\n",
    });
    execFileSync("sh", ["-c", "git init -q && git add . && git commit -qm Start"], {
      cwd: scratch.folder,
      env: scratch.env,
    });
    editor = await startEditor(scratch);
    await editor.statusBarItems("Protected").waitFor();
    await editor.openSidebar();
    await editor.treeRows("Baseline").waitFor();
    turn(`Tidy ${MARKUP}`, () => {
      scratch.write({
        "app.js": linesWith(...TENTHS),
        "data.bin": Buffer.from([0, 9, 9]),
        "run.sh": { content: "echo hello\n", mode: 0o755 },
      });
      scratch.remove("old.js");
    });
    await editor.pendingRows("Tidy").first().hover();
    await editor.sidebar().getByRole("button", { name: "Open Review Page" }).click();
  });

  it("keeps and undoes by keyboard, and moves the focus on", async () => {
    await page().getByText(`Tidy ${MARKUP}`).first().waitFor();
    assert.equal(await page().locator("img").count(), 0);
    await focusIsOn("Changed files");
    await press("ControlOrMeta+k", "Shift+J");
    await focusIsOn("Hunk at Line 10 of app.js");
    await press("ControlOrMeta+k", "Shift+U");
    await focusIsOn("Undo Hunk at Line 20");
    await press("Shift+Tab", "Enter");
    await focusIsOn("Keep Hunk at Line 30");
    assert.equal(scratch.read("app.js"), linesWith(...TENTHS.slice(1)));
    await press("ArrowUp");
    await focusIsOn("Keep Permissions");
    await press("Enter");
    await focusIsOn("Keep Hunk at Line 30");
    await press("ArrowUp");
    await page().getByRole("region", { name: "Changes in old.js" }).locator(":focus").waitFor();
    await press("ArrowUp");
    await page().getByRole("region", { name: "Changes in data.bin" }).locator(":focus").waitFor();
    await press("ArrowUp");
    await focusIsOn("Keep Hunk at Line 290");
    await press("ArrowUp", "ArrowUp", "ArrowUp", "ArrowUp", "ArrowUp");
    await focusIsOn("Keep Hunk at Line 240");
  });

  it("follows the agent and the command line, and leaves the reader where they are", async () => {
    const top = async () => (await page().locator(":focus").boundingBox()).y;
    const before = await top();
    turn("Add more", () => scratch.write({ "a.md": "First\n", "app.js": linesWith(5, ...TENTHS.slice(1)) }));
    await file("a.md, added").waitFor();
    await runCli(scratch, "review", "keep", "data.bin");
    await file("data.bin").waitFor({ state: "hidden" });
    await focusIsOn("Keep Hunk at Line 240");
    assert.ok(Math.abs((await top()) - before) < 3, `${before} is now ${await top()}`);
  });

  it("leads to the line in the editor, and comes back after a reload", async () => {
    await button("Open Hunk at Line 240 in Editor").click();
    await editor.statusBarItems("Ln 240, Col 1").waitFor();
    await editor.page.getByRole("tab", { name: /^Changes to Review/ }).click();
    await file("a.md").waitFor();
    await editor.reloadWithTab(/checkpoint\.pendingReview/);
    await editor.page.getByRole("tab", { name: /^Changes to Review/ }).click();
    await file("a.md").waitFor();
  });

  it("shows on a turn's page what waits and what was kept", async () => {
    await file("old.js").click();
    await page().getByRole("button", { name: "Show the turn: Tidy" }).click();
    await file(/^run\.sh.*kept$/).waitFor();
    await file(/^app\.js.*waits for review$/).click();
    await button("Revert Hunk at Line 20").waitFor();
    await button("Undo Hunk at Line 30").click();
    await focusIsOn("Undo Hunk at Line 40");
    assert.equal(await button("Revert Hunk at Line 40").count(), 0);
    await button("Keep File").click();
    await file(/^app\.js.*kept$/).waitFor();
    await button("Undo the Rest").click();
    assert.match(await editor.answerDialog(/^Undo$/), /old\.js/);
    await button("Undo the Rest").waitFor({ state: "hidden" });
    assert.equal(scratch.read("old.js"), "// unused\n");
    assert.equal(scratch.read("app.js"), linesWith(5, 20, ...TENTHS.slice(3)));
  });

  it("keeps the rest, and then offers the commit", async () => {
    await editor.runCommand("Checkpoint: Open Review Page");
    await page().getByText("2 changes in 2 files wait for review").first().waitFor();
    await button("Keep All").click();
    await focusIsOn("Nothing waits for review");
    await button("Commit Kept Changes…").waitFor();
    assert.deepEqual((await runCli(scratch, "review")).files, []);
  });
});
