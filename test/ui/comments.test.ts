import assert from "node:assert/strict";
import { claude } from "../agents/hook-payloads";
import { Rig } from "../agents/hook-rig";
import { eventually, useEditor, type Editor } from "../support/editor";
import { Session } from "../support/engine";
import { Agent, numbered } from "../turns/rig";
import { seeProtected } from "./steps";

const MARKUP = "Use **digits** $(bug) <b>here</b>";

async function goTo(editor: Editor, place: string) {
  await editor.page.keyboard.press("Control+p");
  await editor.quickInput().fill(place);
  await editor.pick(place.split(":")[0]);
  await editor.page.locator(".tab.active", { hasText: place.split(":")[0] }).waitFor();
}

describe("comments for an agent", () => {
  let scratch: Session;
  const { startEditor } = useEditor();
  after(() => scratch.end());

  it("are added, edited and deleted in the editor, outlast a reload and a rename, and go with the next prompt", async () => {
    scratch = new Session({ "app.txt": numbered(30), "other.txt": numbered(3) });
    const agent = new Agent(scratch);
    await agent.turn("Spell it out", () => agent.edit("app.txt", "line 3\n", "three\n"));
    const editor = await startEditor(scratch);
    const threads = () => editor.page.locator(".review-widget:visible");
    const gutter = () => editor.page.locator(".comment-range-glyph.comment-diff-added");
    const waits = (...expected: string[]) =>
      eventually(async () => {
        const comments = await scratch.call("comments");
        assert.deepEqual(
          comments.map(({ line, text }) => `${line} ${text}`),
          expected,
        );
      });
    const type = async (text: string) => {
      await threads().locator(".monaco-editor.focused").waitFor();
      await editor.page.keyboard.press("Control+a");
      await editor.page.keyboard.insertText(text);
      await threads().locator(".monaco-button:not(.disabled):visible", { hasText: "Comment" }).waitFor();
      await editor.page.keyboard.press("Control+Enter");
    };
    await seeProtected(editor);

    await goTo(editor, "app.txt:3");
    await gutter().first().waitFor({ state: "attached" });
    await editor.page.keyboard.press("Control+k");
    await editor.page.keyboard.press("Shift+C");
    await type("x".repeat(2001));
    await editor.notifications("at most 2,000 characters").waitFor();
    await threads().getByText("Not saved").waitFor();
    await type("First try");
    await waits("3 First try");
    await threads().getByText("Waits for your next prompt to Claude Code").waitFor();
    await editor.runCommand("Checkpoint: Edit Comment");
    await type(MARKUP);
    await waits(`3 ${MARKUP}`);
    await threads().getByText(MARKUP).waitFor();

    await scratch.call("addComment", { path: "app.txt", line: 8, text: "From elsewhere" });
    const other = threads().filter({ hasText: "From elsewhere" });
    await other.getByText("From elsewhere").hover();
    await editor.screenshot("comments");
    await other.getByRole("button", { name: "Delete Comment" }).click();
    await waits(`3 ${MARKUP}`);
    await goTo(editor, "other.txt:1");
    await eventually(async () => assert.equal(await gutter().count(), 0));

    await editor.page.reload();
    await seeProtected(editor);
    await goTo(editor, "app.txt:3");
    await threads().getByText(MARKUP).waitFor();
    assert.equal(await editor.page.locator(".comments-panel:visible").count(), 0);

    await agent.run("mv app.txt moved.txt");
    // Quick Open's list of files is cached, and lacks the new name.
    await editor.runCommand("File: Focus on Files Explorer");
    await editor.page.locator(".explorer-item", { hasText: "moved.txt" }).click();
    await editor.page.locator(".tab.active", { hasText: "moved.txt" }).waitFor();
    await threads().getByText(MARKUP).waitFor();

    const speaker = claude(scratch.folder, agent.id);
    const reply = await new Rig(scratch).send(speaker, speaker.prompt("Go on"));
    assert.ok(reply.hookSpecificOutput.additionalContext.includes(MARKUP));
    await threads().waitFor({ state: "hidden" });

    await agent.turn("Once more", () => agent.edit("other.txt", "line 2\n", "two\n"));
    await goTo(editor, "other.txt:2");
    const undo = editor.page.locator(".codelens-decoration a:visible", { hasText: "Undo" });
    await undo.click();
    await undo.waitFor({ state: "hidden" });
    await editor.page.locator(".view-line", { hasText: "line 2" }).click();
    await editor.page.keyboard.press("Control+k");
    await editor.page.keyboard.press("Shift+C");
    await type("It was right");
    await waits("2 It was right");
    await threads().getByText("Waits for").waitFor();
    await editor.page.keyboard.press("ArrowDown");
    await editor.statusBarItems("Ln 3,").waitFor();
  });
});
