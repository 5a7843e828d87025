import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";
import { eventually, runCli, useEditor, type Editor } from "../support/editor";
import { changeRemoteSettings } from "../support/editor/settings";
import { snapshotOf, type Scratch } from "../support/scratch";
import { save, seeProtected } from "./steps";

const FEATURE = "specs/001-sign-in";
const tasks = (done: number) =>
  ["T001 Add the users table", "T002 Add the route", "T003 Add the form"]
    .map((title, at) => `- [${at < done ? "X" : " "}] ${title}\n`)
    .join("");

describe("a Spec Kit project", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  let scratch: Scratch;
  let editor: Editor;

  /** From another process, as an agent with no hooks does. */
  function agentWrites(path: string, text: string) {
    const script = 'mkdir -p "$(dirname "$1")" && cat > "$1"';
    execFileSync("sh", ["-c", script, "sh", path], { cwd: scratch.folder, env: scratch.env, input: text });
  }

  async function viewShows(view: "Session" | "History", starts: string[]) {
    await eventually(async () => {
      const rows = await editor.viewRows(view);
      assert.deepEqual(
        rows.map((row, at) => (row.startsWith(starts[at]) ? starts[at] : row)),
        starts,
      );
    });
  }

  const press = (notification: string, name: string) =>
    editor.notifications(notification).getByRole("button", { name, exact: true }).click();

  before(async () => {
    scratch = makeScratch({
      ".specify/memory/constitution.md": "# Rules\n",
      ".checkpoint.json": JSON.stringify({
        gates: ["Testing"],
        channels: { budget: { schema: { type: "number" } } },
      }),
    });
    const settings = { "checkpoint.auto.burst": undefined, "checkpoint.auto.interval": undefined };
    editor = await startEditor(scratch, { settings });
    await seeProtected(editor);
    await editor.openSidebar();
  });

  it("gets its phase and step checkpoints from an outside process, with no command from the user", async () => {
    agentWrites(`${FEATURE}/spec.md`, "# Feature Specification: Sign in\n");
    await editor.treeRows("Start of Planning").waitFor();
    agentWrites(`${FEATURE}/plan.md`, "# Plan\n");
    await editor.treeRows("Planning → Architecture").waitFor();
    agentWrites(`${FEATURE}/tasks.md`, tasks(0));
    await editor.treeRows("Outside changes").waitFor();
    agentWrites(`${FEATURE}/tasks.md`, tasks(1));
    await editor.treeRows("Done: T001").waitFor();
    agentWrites(`${FEATURE}/tasks.md`, tasks(2));
    await viewShows("History", [
      ...[
        "Implementation",
        "Done: T002 Add the route",
        "Done: T001 Add the users table",
        "Architecture → Implementation",
      ],
      ...["Architecture", "Outside changes", "Planning → Architecture"],
      ...["Planning", "Start of Planning", "No phase", "Baseline"],
    ]);
    await viewShows("Session", [
      "Phase: Implementation",
      "Step 3 of 3T003 Add the form",
      "Tasks2 of 3 done",
      "Channels",
    ]);
    assert.deepEqual(
      (await runCli(scratch, "list")).map(({ type }) => type),
      ["step", "step", "phase", "step", "phase", "phase", "auto"],
    );
    assert.equal(await editor.notifications().count(), 0);
  });

  it("keeps a channel's input box open, with the reason, until the value is taken", async () => {
    await editor.expand("Channels");
    await editor.treeRows("budget").click();
    const message = editor.page.locator(".quick-input-message");
    await editor.answer("lots");
    await message.filter({ hasText: "That is not JSON" }).waitFor();
    await editor.answer('"lots"');
    await message.filter({ hasText: "would fail its schema" }).waitFor();
    await editor.answer("12");
    await editor.treeRows("budget12").waitFor();
  });

  it("asks for approval of a gated phase once, and still waits after a restart", async () => {
    await editor.runCommand("Checkpoint: Set Phase");
    await editor.pick(/Testing.*needs approval/);
    await press("Testing is a gated phase", "Request Approval");
    await editor
      .webview()
      .getByRole("option", { name: `${FEATURE}/tasks.md, modified` })
      .waitFor();
    await editor.notifications('Approval needed: "Move to Testing". Approving moves to Testing.').waitFor();
    // The browser writes an extension's memory every five seconds.
    await pause(6000);
    assert.equal(await editor.notifications("Approval needed").count(), 1);

    await editor.restart();
    await editor.statusBarItems("Protected · Approval needed").waitFor();
    await editor.openSidebar();
    await editor.treeRows("Approval needed: Move to Testing").waitFor();
    await editor.page.locator(".activitybar").getByRole("tab", { name: "1 request for approval" }).waitFor();
    assert.equal(await editor.notifications().count(), 0);
  });

  it("offers to restore on a rejection, and enters the phase on an approval", async () => {
    await editor.treeRows(/^Reject$/).click();
    await editor.answer("The form is missing");
    await press('Rejected "Move to Testing"', "Restore…");
    assert.match(await editor.answerDialog("Cancel"), /Restore "Outside changes.*tasks\.md/s);
    await editor.treeRows("Rejected: Move to Testing").waitFor();
    await editor.treeRows(/^Restore….*to the start of the phase/).waitFor();

    await runCli(scratch, "gate", "request", "Ready now");
    agentWrites("late.ts", "after the request");
    await press("Approving opens Testing", "Approve");
    await editor.answer("Add a changelog line");
    await press("Nothing was approved: late.ts changed", "Review Changes");
    await editor.webview().getByRole("option", { name: "late.ts, added" }).waitFor();
    await editor.treeRows(/^Approve/).click();
    const note = editor.page.locator(".quick-input-box input");
    // While it is hidden, the box still holds what was typed the first time.
    await note.waitFor();
    await eventually(async () => assert.equal(await note.inputValue(), "Add a changelog line"));
    await note.press("Enter");
    await editor.statusBarItems("Approval needed").waitFor({ state: "detached" });
    await editor.treeRows("Phase: Implementation").click();
    await editor.pick("Testing");
    await editor.treeRows("Implementation → Testing").waitFor();
  });

  it("neither scans nor writes with automatic checkpoints off, across a restart, until they are on again", async () => {
    const { store } = await runCli(scratch, "status");
    const eager = { "checkpoint.auto.settle": "200ms", "checkpoint.auto.interval": "1s" };
    changeRemoteSettings(editor.profile, { "checkpoint.auto.enabled": false, ...eager });
    await editor.statusBarItems("Automatic checkpoints off").waitFor();
    await pause(6000);
    let untouched: object;
    await editor.restart(() => {
      agentWrites("closed.txt", "while the editor was closed");
      untouched = snapshotOf(store);
    });
    await editor.statusBarItems("Automatic checkpoints off").waitFor();
    agentWrites(`${FEATURE}/tasks.md`, tasks(3));
    await pause(4000);
    assert.deepEqual(snapshotOf(store), untouched);

    await editor.restart(() =>
      changeRemoteSettings(editor.profile, { "checkpoint.auto.enabled": undefined }),
    );
    await editor.openSidebar();
    await editor.treeRows("Done: T003").waitFor();
  });

  it("saves by hand with a broken workflow file, and says where it is broken", async () => {
    agentWrites(".checkpoint.json", '{\n  "colour": 1\n}');
    await save(editor, "Despite it");
    await editor.notifications("with a warning: .checkpoint.json:2:3").waitFor();
    scratch.remove(".checkpoint.json");
  });

  it("ticks a task of the session's own with its checkbox, once the file's have gone with it", async () => {
    scratch.remove("specs");
    await editor.treeRows(/^Tasks/).waitFor({ state: "detached" });
    await editor.runCommand("Checkpoint: Add to Session");
    await editor.pick("Task");
    await editor.answer("Write the changelog");
    await editor.expand(/^Tasks/);
    const box = editor.treeRows("Write the changelog").getByRole("checkbox");
    // VS Code drops a click on a row that it is redrawing.
    await eventually(async () => {
      await box.check();
      await editor.treeRows("Tasks1 of 1 done").waitFor({ timeout: 5000 });
    });
    assert.equal((await runCli(scratch, "status")).agent.tasks[0].status, "completed");
  });
});
