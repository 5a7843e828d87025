import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Row } from "../../src/vscode/ui/rows";
import { claude, codex } from "../agents/hook-payloads";
import { Agent } from "./agent";
import { eventually } from "./eventually";
import { invoke } from "./tool-calls";
import {
  attempt,
  click,
  Folder,
  labelsOf,
  newestRows,
  rowsOf,
  run,
  save,
  sessionRows,
  useNewHistory,
  useWindow,
  withSetting,
} from "./window";

/** Each row's label and description, without its age. */
function textsOf(rows: Row[]) {
  return rows.map(({ label, description }) =>
    [label, ...String(description ?? "").split(" · ")]
      .filter((part) => !/^(now|\d+ min|)$/.test(String(part)))
      .join(" · "),
  );
}

function openedTexts() {
  return eventually(async () => {
    const { original, modified } = vscode.window.tabGroups.activeTabGroup.activeTab
      .input as vscode.TabInputTextDiff;
    const sides = await Promise.all([original, modified].map((uri) => vscode.workspace.fs.readFile(uri)));
    return sides.map((bytes) => Buffer.from(bytes).toString());
  });
}

describe("agents' turns", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);
  const agent = new Agent(folder, claude(folder.root));
  const newestAre = (texts: string[]) =>
    eventually(async () => {
      const rows = await newestRows();
      assert.deepEqual(textsOf(rows), texts);
      return rows;
    });
  const withMirrored = (key: string, value: boolean, use: () => Promise<void>) =>
    withSetting(key, value, async () => {
      await eventually(async () => assert.equal(await folder.cli("config", key), value));
      await use();
    });

  it("shows a turn as one row that says who changed what, and restores either end of it", async () => {
    folder.write({ "app.js": "one", "notes.md": "mine" });
    await agent.prompt("Add a login");
    await agent.edit("app.js", "two");
    await newestAre(["Add a login · Claude · working · 1 file +1 −1", "Baseline"]);
    await agent.send(agent.says.compact());
    await agent.edit("app.js", "three");
    folder.write({ "made.txt": "by its shell" });
    await (await folder.type("notes.md", "still mine")).save();
    await agent.send(agent.says.beforeShell("npm test"));
    await agent.send(agent.says.afterShell("npm test", 0));
    await agent.stop("It is added.");

    const [, turn] = await newestAre([
      "Saved notes.md · passed · 1 change",
      "Add a login · Claude · 1 file +1 −1 · test passed",
      "Baseline",
    ]);
    assert.match(String(turn.tooltip), /Closing message: It is added\..*Agent: Claude Code, model-1/s);
    const parts = await rowsOf(turn);
    assert.deepEqual(textsOf(parts), [
      "app.js · modified · Claude",
      "Meanwhile · 2 other changes",
      "Before the prompt · 2 changes",
      "6 steps",
    ]);
    assert.deepEqual(textsOf(await rowsOf(parts[1])), [
      "made.txt · added · unknown",
      "notes.md · modified · you",
    ]);
    assert.ok(labelsOf(await sessionRows()).includes("Agent: Claude Code"));

    await click(parts[0]);
    assert.deepEqual(await openedTexts(), ["one", "three"]);

    await run("restoreBefore", { ...turn.target, confirm: false });
    assert.deepEqual([folder.read("app.js"), folder.exists("made.txt")], ["one", false]);
    await run("restoreAfter", { ...turn.target, confirm: false });
    assert.deepEqual([folder.read("app.js"), folder.exists("made.txt")], ["three", true]);
  });

  it("keeps two agents at once apart, with an interrupted turn's files, and groups by session", async () => {
    const other = new Agent(folder, codex(folder.root));
    await agent.prompt("First");
    await other.prompt("Beside it");
    await agent.edit("claude.txt", "c");
    await other.edit("codex.txt", "x");
    await other.stop();
    await agent.prompt("Second");
    await agent.stop();

    const [, beside, first] = await newestAre([
      "Second · Claude · no changes",
      "Beside it · Codex · 1 file +1 −0",
      "First · Claude · unfinished · 1 file +1 −0",
      "Baseline",
    ]);
    assert.equal(textsOf(await rowsOf(beside))[0], "codex.txt · added · Codex");
    assert.equal(textsOf(await rowsOf(first))[0], "claude.txt · added · Claude");

    await run("groupBySession");
    try {
      const sections = await rowsOf();
      assert.deepEqual(labelsOf(sections), ["Claude Code claude-1", "Codex codex-1", "Outside any turn"]);
      assert.deepEqual(labelsOf(await rowsOf(sections[0])), ["Second", "First"]);
    } finally {
      await run("groupByPhase");
    }
  });

  it("opens a turn's own diff of a file that another agent changed too, and shows its undo", async () => {
    const other = new Agent(folder, codex(folder.root));
    const text = (first: string, middle: string, last: string) => [first, middle, last].join("\n.\n.\n");
    folder.write({ "both.txt": text("a", "b", "c") });
    await agent.prompt("Both ends");
    await other.prompt("The middle");
    await agent.edit("both.txt", text("A", "b", "c"));
    await other.edit("both.txt", text("A", "B", "c"));
    await agent.edit("both.txt", text("A", "B", "C"));
    await other.stop();
    await agent.stop();
    const turns = ["The middle · Codex · 1 file +1 −1", "Both ends · Claude · 1 file +2 −2", "Baseline"];
    const [, turn] = await newestAre(turns);

    await click((await rowsOf(turn))[0]);
    const [before, after] = await openedTexts();
    assert.deepEqual(
      [before.toUpperCase(), after],
      [after.toUpperCase(), before.replace("a", "A").replace("c", "C")],
    );
    await click(turn);
    await eventually(() =>
      assert.equal(vscode.window.tabGroups.activeTabGroup.activeTab.label, "Changes: Both ends"),
    );

    await run("undoTurn", { ...turn.target, confirm: false });
    assert.equal(folder.read("both.txt"), text("a", "B", "c"));
    await newestAre([
      "Reverted Claude Code's turn “Both ends” · 1 change",
      ...turns.with(1, "Both ends · Claude · undone · 1 file +2 −2"),
    ]);
    assert.equal((await rowsOf())[0].description, "4 items");
  });

  it("shows a run of saves as one row", async () => {
    folder.write({ "draft.md": "" });
    await save("Empty");
    for (const text of ["one", "two", "three"]) await (await folder.type("draft.md", text)).save();
    const [saves] = await newestAre(["3 saves · draft.md", "Empty · 1 change", "Baseline"]);
    assert.deepEqual(labelsOf(await rowsOf(saves)), Array(3).fill("Saved draft.md"));
    await run("restoreBefore", { ...saves.target, confirm: false });
    assert.equal(folder.read("draft.md"), "");
  });

  it("shows a rebase as one row, whose changes are git's", async () => {
    const commit = async (path: string) => {
      folder.write({ [path]: path });
      await folder.git("add", path);
      await folder.git("commit", "-qm", path);
    };
    await folder.git("init", "-q", "-b", "trunk");
    await commit("base.txt");
    await folder.git("branch", "feature");
    await commit("theirs.txt");
    await folder.git("checkout", "-q", "feature");
    await commit("one.txt");
    await commit("two.txt");
    await save("On feature");
    const { CHECKPOINT_TEST_NODE: node, CHECKPOINT_TEST_CLI: cli } = process.env;
    await folder.git("rebase", "trunk", "--exec", `"${node}" "${cli}" save --type auto`);

    const [rebase] = await newestAre(["Git rebase · 2 checkpoints", "On feature · 3 changes", "Baseline"]);
    assert.deepEqual(textsOf(await rowsOf((await rowsOf(rebase))[0])), ["two.txt · added · git"]);
    await run("restoreBefore", { ...rebase.target, confirm: false });
    assert.deepEqual([folder.exists("two.txt"), folder.exists("theirs.txt")], [true, false]);
  });

  it("shows a transcript unless that is off, and offers the agent's resume command", async () => {
    assert.match((await attempt("showTranscript")).error.hint, /Connect Agent/);
    const file = { transcript_path: join(process.env.HOME, "transcript.jsonl") };
    writeFileSync(file.transcript_path, '{"said":"café"}\n');
    await withMirrored("agents.transcripts", false, () => agent.prompt("Private", file));
    assert.deepEqual(await run("showTranscript", (await newestRows())[0]), { isShown: false });

    await agent.stop("Done.", file);
    const [turn] = await newestRows();
    assert.deepEqual(await run("showTranscript", turn), { isShown: true });
    await eventually(() =>
      assert.equal(vscode.window.tabGroups.activeTabGroup.activeTab.label, "Changes: Private"),
    );
    await run("showTranscript", { ...turn.target, raw: true });
    assert.equal(vscode.window.activeTextEditor.document.getText(), '{"said":"café"}\n');

    assert.deepEqual(await run("resumeAgentSession", turn), { command: "claude --resume claude-1" });
    vscode.window.terminals.find(({ name }) => name === "Claude Code").dispose();
    assert.equal((await attempt("resumeAgentSession", { ref: "Baseline" })).error.code, "NOTHING_TO_DO");
  });

  it("follows the settings that turn off turns, prompts and the tools that write", async () => {
    await withMirrored("agents.prompts", false, async () => {
      await agent.prompt("A secret");
      await agent.stop();
      await withMirrored("auto.agents", false, () => agent.prompt("Unheard"));
    });
    await newestAre(["Claude Code turn · Claude · no changes", "Baseline"]);
    await withMirrored("agents.writeTools", false, () => assert.rejects(invoke("save"), /turned off/));
  });
});
