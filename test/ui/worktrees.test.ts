import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { claude } from "../agents/hook-payloads";
import { Cli } from "../support/cli";
import { eventually, useEditor, type Editor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { sendHooks } from "./agents";

describe("The Worktrees view", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  let scratch: Scratch;
  let editor: Editor;

  const shell = (command: string) =>
    execFileSync("sh", ["-ec", command], { cwd: scratch.folder, env: scratch.env });
  const header = () => editor.page.getByRole("button", { name: "Worktrees Section" });
  const row = (text: string | RegExp) =>
    editor
      .sidebar()
      .locator(".pane")
      .filter({ has: header() })
      .getByRole("treeitem")
      .filter({ hasText: text })
      .first();
  const shows = (text: string) =>
    editor.page.locator(".view-line").filter({ hasText: text }).first().waitFor();

  before(async () => {
    scratch = makeScratch({ "pay.js": "const tries = 1;\n", ".gitignore": ".env\n" });
    shell("git init -q -b trunk; git add .; git commit -qm Start");
    editor = await startEditor(scratch);
    await editor.statusBarItems("Protected").waitFor();
    await editor.openSidebar();
  });

  it("appears with a second worktree, and follows an agent's work there", async () => {
    await editor.treeRows("Baseline").waitFor();
    assert.equal(await header().count(), 0);
    shell("git worktree add -q ../one -b try-1");
    await row(/^try-1no changes/).waitFor();

    const place = { folder: join(scratch.root, "one"), env: scratch.env };
    const agent = claude(place.folder);
    sendHooks(place, agent, agent.prompt("Retry $(alert) payments"), agent.beforeShell("./generate"));
    shell("cd ../one; echo 'const tries = 3;' > pay.js; echo 'const wait = 5;' > wait.js; echo KEY=1 > .env");
    sendHooks(place, agent, agent.afterShell("./generate", 0));
    await row(/^try-1at work · 2 changes · Claude Code/).waitFor();
    sendHooks(
      place,
      agent,
      agent.beforeShell("npm test"),
      agent.afterShell("npm test", 0),
      ...agent.stop("Done."),
    );
    await row(/^try-12 changes · passed/).click();
    await row("Retry $(alert) payments").waitFor();
    await row("pay.js").click();
    await shows("tries = 1");
    await shows("tries = 3");
    await editor.screenshot("worktrees-view");
  });

  it("compares a removed one with another, and recovers it", async () => {
    shell("git worktree add -q ../two -b try-2; echo 'const tries = 9;' > ../two/pay.js");
    shell("git worktree remove --force ../one");
    await row(/^try-1removed · 2 changes/).waitFor();
    await editor.contextMenu(/^try-1removed/, "Compare Worktrees");
    await editor.pick("try-2");
    await editor.page.getByRole("tab", { name: "try-1 ↔ try-2" }).waitFor();
    await shows("tries = 9");
    await shows("wait = 5");
    await editor.screenshot("worktrees-compare");

    await editor.contextMenu(/^try-1removed/, "Recover Worktree");
    await editor.dialog().waitFor();
    await editor.screenshot("worktrees-recover");
    const asked = await editor.answerDialog("Recover");
    assert.match(asked, /In no commit: 2 changed files \(pay\.js, wait\.js\)[^]*Files: \d+ /);
    assert.match(asked, /as it was last saved, at/);
    assert.doesNotMatch(asked, /undo/);
    await editor.notifications("Later edits are not in it").waitFor();
    await row(/^try-12 changes/).waitFor();
    await eventually(() => assert.equal(scratch.read("../one/.env"), "KEY=1\n"));
  });

  it("picks one as a write that can be undone", async () => {
    await editor.contextMenu(/^try-12 changes/, "Pick Worktree");
    await editor.dialog().waitFor();
    await editor.screenshot("worktrees-pick");
    assert.match(await editor.answerDialog("Pick"), /wait\.js/);
    await row(/^trunkthis folder · 2 changes/).waitFor();
    await editor.screenshot("worktrees-picked");
    assert.equal(scratch.read("pay.js"), "const tries = 3;\n");
    await editor.notifications("Picked").getByRole("button", { name: "Undo" }).click();
    await eventually(() => assert.equal(scratch.read("pay.js"), "const tries = 1;\n"));
  });

  it("shows both sides of a pick's conflict, and lists the picked turn in the history", async () => {
    scratch.write({ "pay.js": "const tries = 7;\n" });
    await editor.contextMenu(/^try-12 changes/, "Pick Worktree");
    await editor.answerDialog("Choose for Each File");
    await editor.pick("Compare the two sides");
    await editor.page.getByRole("tab", { name: "pay.js (Workspace ↔ one)" }).waitFor();
    await shows("tries = 7");
    await shows("tries = 3");
    await editor.pick("Take the incoming version");
    await editor.answerDialog("Pick");
    await editor.treeRows("picked from try-1").waitFor();
    await editor.screenshot("worktrees-picked-turn");
  });

  it("offers recovery on the Storage page before it removes a worktree's history", async () => {
    shell("git worktree remove --force ../one");
    await editor.runCommand("Checkpoint: Show Storage");
    const store = editor.webview().getByRole("row").filter({ hasText: "removed worktree" });
    await store.getByText("In no commit: 2 changed files (pay.js, wait.js)").scrollIntoViewIfNeeded();
    await editor.screenshot("worktrees-storage");
    await store.getByRole("button", { name: /^Remove/ }).click();
    assert.match(await editor.answerDialog("Recover Worktree"), /In no commit: 2 changed files/);
    await editor.dialog().getByText("Bring back the worktree").waitFor();
    await editor.answerDialog("Recover");
    await eventually(() => assert.equal(scratch.read("../one/wait.js"), "const wait = 5;\n"));
    await store.waitFor({ state: "detached" });
  });

  it("saves one after a command in the terminal has written in it", async () => {
    await editor.runCommand("Terminal: Create New Terminal");
    // The editor hears of commands once the shell's integration has marked its prompt.
    await editor.page.locator(".terminal-command-decoration").first().waitFor();
    await editor.page.keyboard.type("echo typed > ../two/typed.txt\n");
    const saved = () => new Cli(scratch).text(["-C", "../two", "cat", "latest", "typed.txt"]);
    await eventually(() => assert.match(saved(), /^typed/));
  });
});
