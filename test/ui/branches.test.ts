import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { eventually, runCli, useEditor } from "../support/editor";

describe("git's branches in the editor", () => {
  const { makeScratch, startEditor } = useEditor();

  it("lists this branch's work first, finds a typed time, and restores onto the right branch", async () => {
    const scratch = makeScratch({ "app.js": "app\n" });
    const shell = (command: string) =>
      execFileSync("sh", ["-ec", command], { cwd: scratch.folder, env: scratch.env, encoding: "utf8" });
    const save = (label: string) => runCli(scratch, "save", label);
    shell("git init -q -b main; git add .; git commit -qm first");
    await save("Start");
    shell(
      "git switch -qc feat; for n in $(seq 30); do echo $n > $n.js; done; git add .; git commit -qm more; echo draft >> 1.js",
    );
    const { createdAt } = await save("Draft of the feature");
    shell("git stash -q; git switch -q main; echo mine > z.js");
    await runCli(scratch, "save", "--type", "auto");
    shell("echo fix >> app.js");
    const gone = await save("Gone");
    shell("echo more >> app.js");
    await save("Fix");
    await runCli(scratch, "delete", "Gone");

    const editor = await startEditor(scratch);
    await editor.openSidebar();
    await editor.treeRows(/Fix.*1 change · main/).waitFor();
    await editor.treeRows("Switched to main").waitFor();
    assert.equal(await editor.treeRows("Draft of the feature").count(), 0);
    await editor.expand("Other branches");
    await editor.treeRows(/Draft of the feature\s*feat · /).waitFor();
    await editor.treeRows(/Today\s*on main/).waitFor();
    await editor.treeRows("Switched to main").click();
    await editor.webview().getByText("mine").waitFor();
    await editor.screenshot("branches-rows");

    await editor.runCommand("Checkpoint: Restore");
    const shown = async () => (await editor.quickPickRows().allInnerTexts()).join("|");
    await eventually(async () => assert.match(await shown(), /Fix.*Start.*Draft of the feature.*feat/s));
    await editor.screenshot("branches-picker");
    const input = editor.quickInput();
    await input.fill(`@${gone.createdAt}`);
    await eventually(async () => assert.match(await shown(), /thinned or deleted.*Switched to main.*Fix/s));
    await input.press("Enter");
    await editor.screenshot("branches-no-time");
    await input.fill(`@${createdAt}`);
    await eventually(async () => assert.match(await shown(), /^Draft of the feature[^|]*$/));
    await editor.screenshot("branches-time");
    await input.press("Enter");

    await editor.dialog().getByText("from another branch?").waitFor();
    await editor.screenshot("branches-question");
    await editor.answerDialog("Restore Here…");
    await editor.dialog().getByText("on this branch?").waitFor();
    await editor.screenshot("branches-here");
    await editor.answerDialog("Cancel");
    await editor.runCommand("Checkpoint: Restore");
    await editor.pick("Draft of the feature");
    await editor.dialog().getByText("from another branch?").waitFor();
    await editor.page.keyboard.press("Enter");
    await editor.dialog().getByText("Work left on main").waitFor();
    await editor.screenshot("branches-switch");
    await editor.answerDialog(/^Switch and Restore$/);
    await eventually(() => assert.equal(shell("git status -sb"), "## feat\n M 1.js\n"));
    await editor.treeRows(/Start.*main · /).waitFor();
    await editor.screenshot("branches-after");
  });
});
