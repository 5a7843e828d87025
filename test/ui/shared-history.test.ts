import assert from "node:assert/strict";
import { join } from "node:path";
import { claude } from "../agents/hook-payloads";
import { runCli, useEditor, type Editor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { sendHooks } from "./agents";
import { save, seeProtected } from "./steps";

async function labels(scratch: Scratch) {
  return (await runCli(scratch, "list")).map(({ label }) => label);
}

async function assertStoreUnder(scratch: Scratch, folder: string) {
  const { store } = await runCli(scratch, "status");
  assert.ok(store.startsWith(`${folder}/`), `${store} is not under ${folder}`);
}

describe("a folder that the editor met first", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  const SETTINGS = ".claude/settings.local.json";
  let scratch: Scratch;
  let editor: Editor;

  const press = (notification: string, name: string) =>
    editor.notifications(notification).getByRole("button", { name, exact: true }).click();

  before(async () => {
    scratch = makeScratch({ "notes.md": "one\n" });
    editor = await startEditor(scratch);
  });

  it("shares a store in workspace storage with the command line", async () => {
    await seeProtected(editor);
    await save(editor, "From the editor");
    await editor.openSidebar();
    await editor.treeRows("From the editor").waitFor();
    await assertStoreUnder(scratch, join(editor.profile, "data/User/workspaceStorage"));

    scratch.write({ "notes.md": "two\n" });
    await runCli(scratch, "save", "From the terminal");
    await editor.treeRows("From the terminal").waitFor();
    assert.deepEqual(await labels(scratch), ["From the terminal", "From the editor", "Baseline"]);

    await runCli(scratch, "phase", "Review");
    await seeProtected(editor, "Review");
  });

  it("shows what connecting an agent would change, and writes it only when told to", async () => {
    await editor.runCommand("Checkpoint: Connect Agent");
    await editor.pick("Claude Code");
    assert.match(await editor.answerDialog("Show Changes"), /settings\.local\.json.*\.claude\.json/s);
    await editor.page.locator(".multiDiffEditor").getByText('"hooks"').first().waitFor();
    assert.equal(scratch.exists(SETTINGS), false);

    await press("Nothing has been written", "Connect…");
    await editor.answerDialog(/^Connect$/);
    await editor.notifications("Claude Code is now connected to project").waitFor();
    assert.match(scratch.read(SETTINGS), /UserPromptSubmit/);
  });

  it("restores to before an agent's turn, and says that its conversation is not rewound", async () => {
    const agent = claude(scratch.folder);
    sendHooks(scratch, agent, agent.prompt("Rewrite the notes"));
    scratch.write({ "notes.md": "rewritten\n" });
    sendHooks(scratch, agent, ...agent.stop("Done."));
    await editor.treeRows(/^Rewrite the notes.*Claude · 1 file \+1 −1 · inferred/).waitFor();
    await editor.runCommand("Checkpoint: Restore");
    await editor.quickPickRows().filter({ hasText: "Baseline" }).waitFor();
    assert.equal(await editor.quickPickRows().filter({ hasText: "Rewrite the notes" }).count(), 1);
    await editor.pick("Rewrite the notes");
    await editor.pick("Before this turn");
    assert.match(await editor.answerDialog(/^Restore$/), /conversation is not rewound/);
    await editor.notifications('Restored "Before: Rewrite the notes"').waitFor();
    assert.equal(scratch.read("notes.md"), "two\n");
  });

  it("leads from a failed hook in the status bar to its cause, and can dismiss it", async () => {
    sendHooks(scratch, claude(scratch.folder), "{ cut short");
    await editor.statusBarItems("Agent hook failed").click();
    await press("A Claude Code hook failed", "Dismiss Failure");
    await seeProtected(editor, "Review");
  });

  it("disconnects the agent", async () => {
    await editor.runCommand("Checkpoint: Disconnect Agent");
    await editor.pick(/Claude Code.*connected/);
    await editor.answerDialog(/^Disconnect$/);
    await editor.notifications("Claude Code is no longer connected").waitFor();
    assert.equal(scratch.exists(".claude"), false);
  });

  it("leads from a turn with no transcript to the setting that keeps one", async () => {
    await runCli(scratch, "config", "agents.transcripts", "off");
    await editor.runCommand("Checkpoint: Show Transcript");
    await editor.pick("Rewrite the notes");
    await press("No transcript was copied", "Open Setting");
    await editor.page.getByText("Copy an agent's transcript file").waitFor();
  });
});

describe("a folder that the command line met first", () => {
  const { makeScratch, startEditor } = useEditor();

  it("shares a store in CHECKPOINT_HOME with the editor", async () => {
    const scratch = makeScratch({ "notes.md": "one\n" });
    await runCli(scratch, "save", "From the terminal");
    const editor = await startEditor(scratch);
    await seeProtected(editor);
    await editor.openSidebar();
    await editor.treeRows("From the terminal").waitFor();

    await save(editor, "From the editor");
    await runCli(scratch, "save", "From the terminal again");
    await editor.treeRows("From the terminal again").waitFor();
    assert.deepEqual(await labels(scratch), [
      "From the terminal again",
      "From the editor",
      "From the terminal",
    ]);
    await assertStoreUnder(scratch, scratch.env.CHECKPOINT_HOME);
  });
});
