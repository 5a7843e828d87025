import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { eventually, runCli, useEditor, type Editor } from "../support/editor";
import { installation } from "../support/editor/installation";

function filesUnder(folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

describe("the .vsix", () => {
  it("holds only what the extension needs, in under 3 MB", async () => {
    const { vsix, folder } = await installation();
    const files = filesUnder(folder).map((path) => path.replace(/codicon-\w+/, "codicon"));
    assert.deepEqual(files.sort(), [
      ".vsixmanifest",
      "LICENSE.txt",
      "changelog.md",
      "dist/THIRD-PARTY-NOTICES.txt",
      "dist/cli.js",
      "dist/codicon.ttf",
      "dist/extension.js",
      "dist/opencode-plugin.mjs",
      "dist/postgres-backend.cjs",
      "dist/program.cjs",
      "dist/redis-backend.cjs",
      "dist/scan-thread.cjs",
      "dist/sql-wasm.wasm",
      "dist/webview.css",
      "dist/webview.js",
      "dist/webview.storage.css",
      "dist/webview.storage.js",
      "dist/worker.js",
      "media/checkpoint.schema.json",
      "media/checkpoint.svg",
      "media/icon.png",
      "media/walkthrough/agent.svg",
      "media/walkthrough/restore.svg",
      "media/walkthrough/save.svg",
      "media/walkthrough/undo.svg",
      "package.json",
      "readme.md",
    ]);
    assert.ok(statSync(vsix).size < 3_000_000, `It has ${statSync(vsix).size} bytes.`);
  });

  it("has a README with no image or link that the extension's page could not open", async () => {
    const readme = readFileSync(join((await installation()).folder, "readme.md"), "utf8");
    assert.match(readme, /Checkpoint: Save/);
    assert.doesNotMatch(readme, /!\[|\]\(|<!--|npm start/);
  });
});

describe("a newcomer", () => {
  const { makeScratch, startEditor } = useEditor();

  async function chord({ page }: Editor, letter: string) {
    await page.keyboard.press("ControlOrMeta+k");
    await page.keyboard.press(`Shift+${letter}`);
  }

  it("follows the walkthrough by its keys, and leaves a quiet log", async () => {
    const scratch = makeScratch({ "notes.md": "works\n" });
    const editor = await startEditor(scratch);
    await editor.statusBarItems("Protected").waitFor();
    await editor.runCommand("Welcome: Open Walkthrough");
    await editor.pick("Get Started with Checkpoint");
    await editor.page.getByText("Save a checkpoint", { exact: true }).waitFor();

    await chord(editor, "S");
    await editor.answer("Login works");
    await eventually(async () => assert.equal((await runCli(scratch, "list"))[0].label, "Login works"));
    scratch.write({ "notes.md": "broken\n" });

    await chord(editor, "R");
    await editor.pick("Login works");
    await editor.answerDialog(/^Restore$/);
    await editor.notifications("Restored").waitFor();
    assert.equal(scratch.read("notes.md"), "works\n");

    await chord(editor, "Z");
    await eventually(() => assert.equal(scratch.read("notes.md"), "broken\n"));
    await eventually(async () =>
      assert.equal(await editor.page.locator(".getting-started-step .complete").count(), 3),
    );

    const logs = join(editor.profile, "data/logs");
    const log = join(
      logs,
      filesUnder(logs).find((path) => path.endsWith("Checkpoint.log")),
    );
    await eventually(() =>
      assert.match(readFileSync(log, "utf8"), /Checkpoint \d[^]*project: Protected[^]*Restored/),
    );
    const lines = readFileSync(log, "utf8").trimEnd().split("\n");
    assert.ok(lines.length <= 6 && lines.every((line) => line.includes("[info]")), lines.join("\n"));
  });
});
