import assert from "node:assert/strict";
import * as vscode from "vscode";
import { eventually } from "./eventually";
import {
  attempt,
  click,
  Folder,
  labelsOf,
  newestRows,
  restore,
  run,
  save,
  sessionRows,
  statusSays,
  useNewHistory,
  useWindow,
} from "./window";

async function group(label: string) {
  return sessionRows((await sessionRows()).find((row) => row.label === label));
}

function activeFile() {
  return vscode.workspace.asRelativePath(vscode.window.activeTextEditor.document.uri);
}

describe("the session", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);
  const status = () => folder.cli("status");

  it("shows only what it holds, and a restore brings that back but for the user's own lists", async () => {
    assert.deepEqual(labelsOf(await sessionRows()), [
      "Set a phase…",
      "Add a task or decision…",
      "Connect an agent…",
    ]);
    await run("setPhase", { phase: "testing" });
    await run("setStep", { text: "2/5 Forms" });
    await run("setAgent", { agent: "builder" });
    await run("addTask", { text: "Login" });
    await run("addDecision", { text: "Use SQLite" });
    await run("addMemory", { text: "notes.md" });
    await run("setChannel", { channel: "risks", value: ["late"] });
    const full = [
      "Phase: Testing",
      "Step 2 of 5",
      "Agent: builder",
      "Tasks",
      "Decisions",
      "Memory",
      "Channels",
    ];
    assert.deepEqual(labelsOf(await sessionRows()), full);
    assert.equal((await group("Channels"))[0].description, '["late"]');
    const ref = await save("Full");

    await run("setStep", { text: "" });
    await run("setAgent", { agent: "" });
    await run("removeTask", (await group("Tasks"))[0]);
    await run("removeDecision", (await group("Decisions"))[0]);
    await run("removeMemory", (await group("Memory"))[0]);
    await run("clearChannel", (await group("Channels"))[0]);
    assert.deepEqual(labelsOf(await sessionRows()), [
      "Phase: Testing",
      "Add a task or decision…",
      "Connect an agent…",
    ]);
    await run("addDecision", { text: "Use files" });
    await restore(ref);
    assert.deepEqual(labelsOf(await sessionRows()), [...full.slice(0, 3), "Decisions", "Channels"]);
    assert.deepEqual(labelsOf(await group("Decisions")), ["Use files"]);
  });

  it("edits the item that a row stands for, even after the list has changed", async () => {
    for (const text of ["First", "Twin", "Twin", "Last"]) await run("addTask", { text });
    const [first, , twin, last] = await group("Tasks");
    await Promise.all([run("tickTask", twin), run("editTask", { ...last.target, text: "Final" })]);
    assert.equal((await group("Tasks"))[2].checkboxState, vscode.TreeItemCheckboxState.Checked);
    const final = (await group("Tasks"))[3];
    await run("removeTask", first);
    await run("tickTask", final);
    assert.equal((await attempt("removeTask", first)).error.code, "NOTHING_TO_DO");
    assert.equal((await attempt("addTask", { text: " " })).error.code, "INVALID_INPUT");
    assert.deepEqual(
      (await status()).agent.tasks.map(({ title, status }) => `${title} ${status}`),
      ["Twin pending", "Twin completed", "Final completed"],
    );
  });

  it("opens a memory reference that is a file, and runs none that is a command", async () => {
    folder.write({ "docs/notes.md": "Notes" });
    for (const text of ["docs/notes.md", "command:checkpoint.save"]) await run("addMemory", { text });
    const [file, command] = await group("Memory");
    await click(file);
    await eventually(() => assert.equal(activeFile(), "docs/notes.md"));
    assert.match((await attempt("openMemory", command)).error.message, /no file to open/);
  });

  it("opens the project's task file instead of editing its tasks", async () => {
    folder.write({
      "TODO.md": "# Shop\n\n- [x] Cart\n- [ ] Tax\n",
      ".checkpoint.json": '{ "tasks": "TODO.md" }',
    });
    const tax = await eventually(async () => {
      const rows = await group("Tasks");
      assert.deepEqual(labelsOf(rows), ["Cart", "Tax"]);
      return rows[1];
    });
    assert.equal(tax.checkboxState, undefined);
    assert.deepEqual(await run("tickTask", tax), { opened: "TODO.md" });
    assert.deepEqual([activeFile(), vscode.window.activeTextEditor.selection.start.line], ["TODO.md", 3]);
    assert.equal((await status()).agent.tasks[1].status, "pending");
  });

  it("replaces a channel's value whatever its reducer, and refuses one that fails its schema", async () => {
    const risks = { default: ["old"], reducer: "append", schema: { type: "array" } };
    folder.write({ ".checkpoint.json": JSON.stringify({ channels: { risks } }) });
    assert.deepEqual((await run("setChannel", { channel: "risks", value: ["new"] })).channels, {
      risks: ["new"],
    });
    assert.match(
      (await attempt("setChannel", { channel: "risks", value: null })).error.message,
      /fail its schema/,
    );
  });

  it("marks mistakes in the workflow file where they are, until they are put right", async () => {
    const marks = () =>
      vscode.languages
        .getDiagnostics(folder.uri(".checkpoint.json"))
        .filter(({ source }) => source === "Checkpoint");
    folder.write({ ".checkpoint.json": '{\n  // Ours\n  "gates": ["Shipping"],\n}\n' });
    await eventually(() =>
      assert.deepEqual(
        marks().map(({ range: { start } }) => [start.line, start.character]),
        [[2, 12]],
      ),
    );
    const [row] = await sessionRows();
    assert.equal(row.label, "1 problem in .checkpoint.json");
    await click(row);
    const { document, selection } = vscode.window.activeTextEditor;
    assert.deepEqual([document.languageId, selection.start.line], ["jsonc", 2]);
    folder.remove(".checkpoint.json");
    await eventually(() => assert.deepEqual(marks(), []));
  });

  it("offers a workflow file as a valid template with completion, without writing it", async () => {
    await run("openWorkflowFile");
    const template = vscode.window.activeTextEditor.document.getText();
    assert.match(template, /"gates"/);
    assert.equal(folder.exists(".checkpoint.json"), false);
    await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    folder.write({ ".checkpoint.json": template });
    assert.deepEqual((await status()).definition.problems, []);
    await run("openWorkflowFile");
    await eventually(async () => {
      const { items } = await vscode.commands.executeCommand<vscode.CompletionList>(
        "vscode.executeCompletionItemProvider",
        folder.uri(".checkpoint.json"),
        new vscode.Position(2, 0),
      );
      assert.ok(items.some(({ label }) => label === "renames"));
    });
  });

  it("keeps a gated phase shut until its own request is approved", async () => {
    folder.write({ ".checkpoint.json": '{ "gates": ["Testing"] }' });
    await run("setPhase", { phase: "Planning" });
    assert.equal((await attempt("setPhase", { phase: "Testing" })).error.code, "GATE_PENDING");
    const other = await run("requestApproval", { text: "The logo", phase: "Review" });
    await run("requestApproval", { text: "The plan", phase: "Testing" });
    await statusSays(/Planning · Protected · Approval needed/);
    const [logo, plan] = await sessionRows();
    assert.deepEqual(labelsOf([logo, plan]), ["Approval needed: The logo", "Approval needed: The plan"]);
    const [review, approve] = await sessionRows(plan);
    assert.equal(approve.description, "moves to Testing");
    await click(review);
    await eventually(() =>
      assert.equal(vscode.window.tabGroups.activeTabGroup.activeTab.label, "Start of Planning ↔ Workspace"),
    );

    await run("rejectGate", { id: other.id, note: "Too red" });
    assert.match(
      (await attempt("approveGate", { id: other.id, note: "" })).error.message,
      /already rejected/,
    );
    await run("approveGate", { ...approve.target, confirm: false });
    await statusSays(/Testing · Protected$/);
    assert.deepEqual(labelsOf(await group("Decisions")), [
      "Approved: The plan",
      "Rejected: The logo — Too red",
    ]);
  });

  it("copies the brief of now or of a row, and of a handoff", async () => {
    await run("addDecision", { text: "Early choice" });
    await save("Early");
    await run("addDecision", { text: "Late choice" });
    const then = await run("copyBrief", (await newestRows())[0]);
    assert.match(then.text, /Early choice/);
    assert.doesNotMatch(then.text, /Late choice/);
    assert.match((await run("copyBrief")).text, /Late choice/);
    const { text } = await run("handOff", { agent: "reviewer", note: "Mind the tax" });
    assert.match(text, /Mind the tax/);
    assert.equal(await vscode.env.clipboard.readText(), text);
    assert.equal((await newestRows())[0].label, "Handoff to reviewer");
  });
});
