import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import { eventually } from "./eventually";
import {
  Folder,
  labelsOf,
  newestRows,
  run,
  save,
  sessionRows,
  statusSays,
  useNewHistory,
  useWindow,
  withSetting,
} from "./window";

const node = process.env.CHECKPOINT_TEST_NODE;
const testFile = (passes: boolean) => ({ "app/a.test.cjs": `process.exitCode = ${passes ? 0 : 1};\n` });

function next<Event>(on: vscode.Event<Event>, isIt: (event: Event) => boolean) {
  return new Promise<Event>((resolve) => {
    const listener = on((event) => {
      if (!isIt(event)) return;
      listener.dispose();
      resolve(event);
    });
  });
}

describe("automatic checkpoints", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);
  const labels = async () => labelsOf(await newestRows());
  const newestSays = (description: RegExp) =>
    eventually(async () => {
      const [row] = await newestRows();
      assert.match(String(row.description), description);
      return row;
    });
  afterEach(() => vscode.window.terminals.forEach((terminal) => terminal.dispose()));

  /** Gives a function that types a line as a person does, and waits for its end. */
  async function openTerminal(directory = ".") {
    const terminal = vscode.window.createTerminal({ shellPath: "bash", cwd: folder.uri(directory) });
    terminal.show();
    await eventually(() => assert.ok(terminal.shellIntegration?.cwd));
    return async (line: string) => {
      const ended = next(
        vscode.window.onDidEndTerminalShellExecution,
        (event) => event.terminal === terminal && event.execution.commandLine.value === line,
      );
      terminal.sendText(line);
      await ended;
    };
  }

  async function runTask(line: string, facts: Partial<vscode.Task> = {}) {
    const execution = new vscode.ShellExecution(line, { cwd: "${workspaceFolder}/app" });
    const task = new vscode.Task(
      { type: "shell" },
      vscode.workspace.workspaceFolders[0],
      line,
      "test",
      execution,
    );
    const ended = next(vscode.tasks.onDidEndTask, (event) => event.execution.task.name === line);
    await vscode.tasks.executeTask(Object.assign(task, facts));
    await ended;
  }

  it("records a terminal's passing, failing and piped tests, and restores the last that passed", async () => {
    folder.write(testFile(true));
    const type = await openTerminal("app");
    await type(`${node} --test`);
    const passed = await newestSays(/^passed/);
    assert.equal((passed.iconPath as vscode.ThemeIcon).id, "pass");
    assert.match(
      String(passed.tooltip),
      /Test passed\nCommand: .* --test\nDirectory: app\nDuration: [\d.]+ m?s/,
    );

    folder.write(testFile(false));
    await type(`${node} --test`);
    assert.equal(((await newestSays(/^failed/)).iconPath as vscode.ThemeIcon).id, "error");
    assert.ok(labelsOf(await sessionRows()).includes("Test failed"));

    folder.write({ "app/more.txt": "more" });
    await type(`${node} --test | cat`);
    assert.match(String((await newestSays(/^result unknown/)).tooltip), /piped/);

    await run("restoreLastPassing", { confirm: false });
    assert.deepEqual(
      [folder.read("app/a.test.cjs"), folder.exists("app/more.txt")],
      [testFile(true)["app/a.test.cjs"], false],
    );
  });

  it("saves around a risky command, never as if before it, and not for a harmless one", async () => {
    folder.write({ "data/rows.txt": "rows" });
    const type = await openTerminal();
    await type("ls");
    // It waits until the first checkpoint is there, so that the two cannot hold the same files.
    const risky = "read && rm -r data";
    const typing = type(risky);
    await eventually(async () => assert.deepEqual(await labels(), [`While running: ${risky}`, "Baseline"]));
    vscode.window.activeTerminal.sendText("");
    await typing;
    await eventually(async () =>
      assert.deepEqual(await labels(), [`After: ${risky}`, `While running: ${risky}`, "Baseline"]),
    );
    assert.equal((await folder.cli("cat", "latest~1", "data/rows.txt")).content, "rows");
  });

  it("records a task as its group says, and leaves background tasks alone", async () => {
    folder.write(testFile(false));
    await runTask(`${node} --test && echo background`, { isBackground: true });
    await runTask("exit 0", { group: vscode.TaskGroup.Build });
    await newestSays(/^passed/);
    await runTask(`${node} --test a.test.cjs`, { group: vscode.TaskGroup.Test });
    await newestSays(/^failed/);
    const [{ checks }, ...older] = await folder.cli("list");
    assert.deepEqual(
      checks.map(({ kind, result, directory }) => `${kind} ${result} ${directory}`),
      ["build passed app", "test failed app"],
    );
    assert.equal(older.length, 1);
  });

  it("counts only the chosen command, and lets `checkpoint run` record itself", async () => {
    const launcher = `#!/bin/sh\nexec "${node}" "${process.env.CHECKPOINT_TEST_CLI}" "$@"\n`;
    folder.write({ ...testFile(false), "app/checkpoint": launcher, "app/verify.sh": "exit 0" });
    chmodSync(folder.uri("app/checkpoint").fsPath, 0o755);
    await runTask("./checkpoint run -- touch made.txt", { group: vscode.TaskGroup.Test });
    await run("chooseCheckCommand", { command: "sh verify.sh" });
    await runTask(`${node} --test`, { group: vscode.TaskGroup.Test });
    folder.write({ "app/more.txt": "more" });
    await runTask("sh verify.sh");
    await newestSays(/^passed/);
    assert.deepEqual(
      (await folder.cli("list")).map(({ label, check }) => [label, check?.command]),
      [
        ["While running: sh verify.sh", "sh verify.sh"],
        ["After: touch made.txt", undefined],
        ["Before: touch made.txt", undefined],
        ["Baseline", undefined],
      ],
    );
  });

  it("takes outside changes for a burst, but not the editor's own", async () => {
    folder.write({ "a.txt": "one", "b.txt": "b", "c.txt": "c" });
    await save("Start");
    assert.equal(await folder.cli("config", "auto.burst"), false);
    await withSetting("auto.settle", "200ms", () =>
      withSetting("auto.burst", true, async () => {
        await eventually(async () => assert.equal(await folder.cli("config", "auto.burst"), true));
        await (await folder.type("a.txt", "two")).save();
        const edit = new vscode.WorkspaceEdit();
        edit.createFile(folder.uri("new.txt"));
        edit.renameFile(folder.uri("b.txt"), folder.uri("renamed.txt"));
        edit.deleteFile(folder.uri("c.txt"));
        assert.ok(await vscode.workspace.applyEdit(edit));
        await pause(3000);
        const bursts = async () => (await folder.cli("list", "--type", "step")).map(({ label }) => label);
        assert.deepEqual([await labels(), await bursts()], [["4 saves", "Start", "Baseline"], []]);
        folder.write({ "outside.txt": "from a script" });
        await eventually(async () => assert.deepEqual(await bursts(), ["Outside changes"]));
        assert.deepEqual(await labels(), ["4 saves", "Start", "Baseline"]);
      }),
    );
  });

  it("takes no baseline and records no task while they are off, and the baseline once they are on", async () => {
    folder.write(testFile(true));
    await withSetting("auto.enabled", false, async () => {
      await statusSays(/Automatic checkpoints off/);
      await run("startNewHistory", { confirm: false });
      await runTask(`${node} --test`, { group: vscode.TaskGroup.Test });
      await statusSays(/Automatic checkpoints off/);
      assert.deepEqual(await folder.cli("list"), []);
    });
    await statusSays(/Protected/);
    assert.deepEqual(await labels(), ["Baseline"]);
  });
});
