import assert from "node:assert/strict";
import * as vscode from "vscode";
import { claude } from "../agents/hook-payloads";
import { Agent } from "./agent";
import { eventually } from "./eventually";
import { Folder, labelsOf, run, shown, useWindow } from "./window";

describe("the changes to review in several folders", () => {
  useWindow();

  it("are listed under the folders that have any, and the keys go from one folder to the next", async () => {
    const { tree } = (await shown()).reviewLoop;
    const [first, second] = [Folder.at(0), Folder.at(1)];
    async function writeIn(folder: Folder, listed: string[]) {
      const agent = new Agent(folder, claude(folder.root));
      await agent.prompt("Add a file");
      await agent.edit("made.txt", "new\n");
      await agent.stop();
      await eventually(async () => assert.deepEqual(labelsOf(await tree.getChildren()), listed));
    }
    await writeIn(second, ["second"]);
    await writeIn(first, ["project", "second"]);

    await run("nextChange");
    await run("keepChange");
    assert.equal(vscode.window.activeTextEditor.document.uri.fsPath, second.uri("made.txt").fsPath);
    await run("undoChange");
    assert.deepEqual([first.exists("made.txt"), second.exists("made.txt")], [true, false]);
    assert.deepEqual(await tree.getChildren(), []);
  });
});
