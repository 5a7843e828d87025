import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { claude } from "../agents/hook-payloads";
import { eventually, runCli, useEditor } from "../support/editor";
import { sendHooks } from "./agents";

describe("Committing an agent's changes", () => {
  const { makeScratch, startEditor } = useEditor();

  it("edits the draft, keeps it through a failed hook, a reload and a changed plan, and commits", async () => {
    const scratch = makeScratch({ "upload.js": "const tries = 1;\nconst mine = 0;\n" });
    const sh = (command: string) => execSync(command, { cwd: scratch.folder, env: scratch.env }).toString();
    const turn = (prompt: string, path: string, text: string) => {
      const agent = claude(scratch.folder);
      sendHooks(scratch, agent, agent.prompt(prompt));
      scratch.write({ [path]: text });
      sendHooks(scratch, agent, agent.edited(path), ...agent.stop(`Changed ${path}. The tests pass.`));
    };
    sh("git init -q -b trunk && git add . && git commit -qm Start");
    const editor = await startEditor(scratch);
    const { keyboard } = editor.page;
    const tab = editor.page.locator(".tab").filter({ hasText: "Commit Message" });
    const shows = (text: string | RegExp) =>
      editor.page.locator(".view-line").filter({ hasText: text }).first().waitFor();
    const lens = (text: string) =>
      editor.page.locator(".codelens-decoration a:visible").filter({ hasText: text });
    await editor.statusBarItems("Protected").waitFor();
    await editor.openSidebar();
    scratch.write({ "upload.js": "const tries = 1;\nconst mine = 1;\n" });
    turn("Please retry failed uploads\n#12 has the log", "upload.js", "const tries = 3;\nconst mine = 1;\n");
    await runCli(scratch, "review", "keep");

    await editor.pendingRows("Commit Kept Changes").waitFor();
    await editor.contextMenu(/^Please retry/, "Commit This Turn");
    await shows(/modified\s+upload\.js/);
    await lens("Cancel").waitFor();
    await editor.screenshot("commit-draft");
    await keyboard.type("Dropped ");
    await lens("Cancel").click();
    await tab.waitFor({ state: "detached" });

    scratch.write({
      ".git/hooks/pre-commit": { content: "#!/bin/sh\necho linting\necho 1 problem\nexit 1\n", mode: 0o755 },
    });
    await editor.pendingRows("Commit Kept Changes").click();
    await shows(/^Retry\sfailed\suploads$/);
    await keyboard.type("Net: ");
    await keyboard.press("ControlOrMeta+Enter");
    const output = editor.notifications("A git hook refused").getByRole("button", { name: "Show Output" });
    await output.waitFor();
    await editor.screenshot("commit-refused");
    await output.click();
    await shows("linting");
    scratch.remove(".git/hooks/pre-commit");

    await tab.click();
    await keyboard.press("ControlOrMeta+s");
    await editor.page.locator(".tab.dirty").waitFor({ state: "detached" });
    await editor.reloadWithTab(/turns[\\"]+:\[\]/);
    await tab.click();
    await shows(/^Net:\sRetry/);
    turn("Describe the retries", "notes.md", "Three tries.\n");
    await runCli(scratch, "review", "keep");
    await lens("Commit").click();
    await editor.notifications("no longer those that were shown").waitFor();
    await shows(/added\s+notes\.md/);
    assert.equal(sh("git log --format=%s"), "Start\n");
    await keyboard.press("ControlOrMeta+Enter");
    await editor.notifications("Committed 2 files").waitFor();
    await tab.waitFor({ state: "detached" });
    assert.match(
      sh("git log -1 --format=%B"),
      /^Net: Retry failed uploads\n\nPrompt: .*\n#12 has the log\n\nChanged upload.js. The tests pass.\n+$/,
    );
    assert.equal(sh("git show HEAD:upload.js"), "const tries = 3;\nconst mine = 0;\n");

    turn("Add a licence", "LICENSE", "MIT\n");
    scratch.write({ LICENSE: "ISC\n" });
    await editor.runCommand("Checkpoint: Commit This Turn");
    await editor.pick(/^Add a licence/);
    assert.match(await editor.answerDialog("Include Mine"), /rewritten .* in LICENSE/);
    await shows(/added\s+LICENSE/);
    await editor.page
      .locator(".editor-actions")
      .getByRole("button", { name: "Commit with This Message" })
      .click();
    await eventually(() => assert.equal(sh("git log -1 --format=%s"), "Add a licence\n"));
    assert.equal(sh("git show HEAD:LICENSE"), "ISC\n");
    await editor.pendingRows("Add a licence").waitFor({ state: "detached" });
  });
});
