import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { eventually } from "./eventually";
import {
  attempt,
  click,
  extensionApi,
  Folder,
  labelsOf,
  rowsOf,
  run,
  save,
  shown,
  useNewHistory,
  useWindow,
} from "./window";

const { CHECKPOINT_TEST_NODE: node, CHECKPOINT_TEST_CLI: cli, CHECKPOINT_TEST_ROOT: root } = process.env;

describe("the API for other extensions", () => {
  useWindow();

  it("shares the window's history, tells of changes, and closes alone", async () => {
    const folder = Folder.at(0);
    const { openWorkspace } = await extensionApi();
    const [workspace, other] = [await openWorkspace(folder.root), await openWorkspace(`${folder.root}/`)];
    const told = { workspace: 0, other: 0 };
    workspace.onChange(() => told.workspace++);
    other.onChange(() => told.other++);
    folder.write({ "a.txt": "one" });
    const { checkpoint } = await workspace.save({ label: "From an extension" });
    assert.equal((await folder.cli("show", "latest")).id, checkpoint.id);
    await eventually(() => assert.ok(told.workspace > 0));
    folder.write({ "a.txt": "two" });
    await workspace.restore(checkpoint.id);
    assert.equal(folder.read("a.txt"), "one");
    await assert.rejects(workspace.show("no such label"), { code: "UNKNOWN_REF" });

    await workspace.close();
    const before = { ...told };
    await assert.rejects(workspace.list(), { code: "ENGINE_STOPPED" });
    const id = await save("The window goes on");
    assert.equal((await other.show("latest")).id, id);
    await eventually(() => assert.ok(told.other > before.other));
    assert.equal(told.workspace, before.workspace);
    await other.close();
  });

  it("refuses a folder that is not open, a relative path and a store in memory", async () => {
    const { openWorkspace } = await extensionApi();
    await assert.rejects(openWorkspace(dirname(Folder.at(0).root)), { code: "FOLDER_MISSING" });
    await assert.rejects(openWorkspace("project"), { code: "INVALID_INPUT" });
    await assert.rejects(openWorkspace(Folder.at(0).root, { store: "memory" }), { code: "INVALID_INPUT" });
  });
});

describe("a graph's runs", () => {
  useWindow();
  useNewHistory();

  const runGraph = (mode: string, ...threads: string[]) =>
    promisify(execFile)(
      node,
      [
        join(root, "test/host/graph-program.cjs"),
        join(dirname(cli), "langgraph.cjs"),
        Folder.at(0).root,
        mode,
        ...threads,
      ],
      { env: { ...process.env, NODE_PATH: join(root, "node_modules") } },
    );
  const textOf = async (...args: string[]) =>
    (await promisify(execFile)(node, [cli, "-C", Folder.at(0).root, ...args])).stdout;
  const runRows = async () => rowsOf((await rowsOf()).find(({ label }) => label === "Graph runs"));
  const runsAre = (labels: string[]) =>
    eventually(async () => assert.deepEqual(labelsOf(await runRows()), labels));

  it("shows nodes as steps and an interrupt as waiting, without the thread controls", async () => {
    await runGraph("start", "chat");
    await runsAre(["chat"]);
    const [waiting] = await runRows();
    assert.match(String(waiting.description), /^waiting · .* · write$/);
    const steps = await rowsOf(waiting);
    assert.deepEqual(labelsOf(steps), ["write", "plan", "Start", "Input"]);
    assert.deepEqual(
      steps.map(({ description }) => /waiting/.test(String(description))),
      [true, false, false, false],
    );
    assert.equal(steps[0].contextValue, "checkpoint.changes.graph");
    assert.deepEqual(labelsOf(await rowsOf(steps[0])), ["greet.js"]);
    assert.match(await textOf("list", "--all"), /langgraph\/chat .* write \(waiting\)/);
    assert.match(await textOf("show", steps[0].target.ref), /Graph.*, waiting/);

    assert.doesNotMatch((await shown()).statusBar.text, /main/);
    for (const command of ["switchThread", "mergeThread"])
      assert.equal((await attempt(command)).error.code, "NOTHING_TO_DO");

    await runGraph("resume", "chat");
    await eventually(async () =>
      assert.match(String((await runRows())[0].description), /^(?!waiting).* · review$/),
    );
    await run("deleteThread", { ...waiting.target, confirm: false });
    assert.ok(!labelsOf(await rowsOf()).includes("Graph runs"));
  });

  it("pages the runs, and restores nothing from a step without files", async () => {
    await runGraph("no-files", "a", "b", "c", "d", "e", "f");
    await runsAre(["f", "e", "d", "c", "b", "Load more"]);
    await click((await runRows()).at(-1));
    await runsAre(["f", "e", "d", "c", "b", "a"]);
    const [step] = await rowsOf((await runRows())[0]);
    assert.equal(step.contextValue, "checkpoint.graph.noFiles");
    assert.equal((await attempt("restore", { ...step.target, confirm: false })).error.code, "NOTHING_TO_DO");
    const workspace = await (await extensionApi()).openWorkspace(Folder.at(0).root);
    for (const into of [undefined, `${workspace.folder}-side`])
      await assert.rejects(workspace.fork("side", { from: step.target.ref, into }), {
        code: "NOTHING_TO_DO",
      });
  });
});
