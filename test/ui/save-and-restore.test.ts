import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { claude } from "../agents/hook-payloads";
import { eventually, runCli, useEditor, type Editor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { sendHooks } from "./agents";
import { changeTimes, commitAll, projectFiles, withoutGitExtension, wreck } from "./project";
import { confirmRestore, previewRestore, save, seeProtected, setPhase, startingWith } from "./steps";

// One sitting: each test goes on from the one before.
describe("a session in the installed extension", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  const label = "Before the migration";
  let scratch: Scratch;
  let editor: Editor;
  let good: Record<string, string>;
  let wrecked: Record<string, string>;

  before(() => {
    scratch = makeScratch(projectFiles);
    commitAll(scratch);
  });

  it("takes a baseline of a new project without writing in it", async () => {
    const untouched = changeTimes(scratch);
    editor = await startEditor(scratch, { settings: withoutGitExtension });
    await seeProtected(editor);
    await editor.openSidebar();
    await editor.treeRows("Baseline").waitFor();
    assert.deepEqual(changeTimes(scratch), untouched);
  });

  it("sets the phase and saves", async () => {
    await setPhase(editor, "Implementation");
    scratch.write({ "src/tax.ts": "export const RATE = 0.21;\n" });
    await save(editor, label);
    good = scratch.snapshot();
    const [saved, phase] = await runCli(scratch, "list");
    assert.deepEqual([saved.type, saved.label, saved.workflow.phase], ["user", label, "Implementation"]);
    assert.equal(phase.type, "phase");
  });

  it("lists checkpoints newest first under their phase, with their changed files", async () => {
    await editor.expand(label);
    await editor.treeRows("tax.ts").waitFor();
    const rows = (await editor.viewRows("History")).join("\n");
    assert.match(
      rows,
      /^Implementation.*\nBefore the migration.*1 change\ntax\.ts.*modified.*\n.*Implementation.*\nNo phase.*\nBaseline/,
    );
  });

  it("shows what a script wrecked in the diff webview", async () => {
    await setPhase(editor, "Testing");
    await editor.treeRows("Implementation → Testing").waitFor();
    wreck(scratch);
    wrecked = scratch.snapshot();
    await editor.contextMenu(startingWith(label), "Compare with Workspace");
    const page = editor.webview();
    const damage = [
      "assets/logo.bin, modified",
      "bin/deploy.sh, modified",
      "current, modified",
      "junk/debris.log, added",
      "src/tax.ts, deleted",
    ];
    for (const name of damage) await page.getByRole("option", { name }).waitFor();
    await page.getByRole("option", { name: "src/cart.ts, modified" }).click();
    await eventually(async () => {
      const diff = await page.getByRole("region", { name: "Changes in src/cart.ts" }).innerText();
      assert.match(diff, /prices\.reduce/);
      assert.match(diff, /"wrecked"/);
    });
  });

  it("previews a restore, and writes nothing when it is cancelled", async () => {
    const untouched = changeTimes(scratch);
    const preview = await previewRestore(editor, label);
    assert.match(preview, /Files: \d+ changed, \d+ recreated, \d+ removed/);
    assert.match(preview, /Phase: Testing → Implementation/);
    await editor.page.keyboard.press("Escape");
    await editor.dialog().waitFor({ state: "hidden" });
    assert.deepEqual(changeTimes(scratch), untouched);
  });

  it("restores every byte, mode and link, and the phase", async () => {
    await previewRestore(editor, label);
    assert.deepEqual(scratch.snapshot(), wrecked);
    await confirmRestore(editor, label);
    assert.deepEqual(scratch.snapshot(), good);
    await seeProtected(editor, "Implementation");
  });

  it("undoes the restore from its notification", async () => {
    await editor.notifications(`Restored "${label}"`).getByRole("button", { name: "Undo" }).click();
    await editor.notifications("Undid the restore").waitFor();
    assert.deepEqual(scratch.snapshot(), wrecked);
    await seeProtected(editor, "Testing");
  });

  it("keeps the history through a restart, and writes nothing on starting", async () => {
    const history = await runCli(scratch, "list", "--all");
    const untouched = changeTimes(scratch);
    await editor.restart();
    await seeProtected(editor, "Testing");
    await editor.openSidebar();
    await editor.treeRows(startingWith(label)).waitFor();
    assert.deepEqual(await runCli(scratch, "list", "--all"), history);
    assert.deepEqual(changeTimes(scratch), untouched);
  });

  it("restores after the restart, and undoes that from the palette", async () => {
    await previewRestore(editor, label);
    await confirmRestore(editor, label);
    assert.deepEqual(scratch.snapshot(), good);
    await editor.runCommand("Checkpoint: Undo Restore");
    await editor.notifications("Undid the restore").waitFor();
    assert.deepEqual(scratch.snapshot(), wrecked);
  });

  it("offers to put git back too, and shows that plan before it does", async () => {
    const branches = () =>
      execFileSync("git", ["branch"], { cwd: scratch.folder, env: scratch.env }).toString();
    execFileSync("git", ["checkout", "-qb", "later"], { cwd: scratch.folder, env: scratch.env });
    assert.match(await previewRestore(editor, label), /Git stays as it is.*move HEAD from later/s);
    await editor.answerDialog("With Git…");
    await editor.dialog().filter({ hasText: "In git, this will:" }).waitFor();
    assert.equal(branches(), "* later\n  main\n");
    await editor.answerDialog(/^Restore$/);
    await editor.notifications("Done in git").waitFor();
    assert.equal(branches(), "* main\n");

    const agent = claude(scratch.folder);
    sendHooks(scratch, agent, agent.prompt("Start a branch"), agent.beforeShell("git branch idea"));
    execFileSync("git", ["branch", "idea"], { cwd: scratch.folder, env: scratch.env });
    sendHooks(scratch, agent, agent.afterShell("git branch idea", 0), ...agent.stop("Done."));
    await editor.runCommand("Checkpoint: Undo This Turn");
    await editor.pick("Start a branch");
    await editor.answerDialog("With Git…");
    await editor
      .dialog()
      .filter({ hasText: /In git, this will:.*remove branch idea/s })
      .waitFor();
    assert.equal(branches(), "  idea\n* main\n");
    await editor.answerDialog("Undo Turn");
    await editor.notifications("remove branch idea").waitFor();
    assert.equal(branches(), "* main\n");
  });
});
