import assert from "node:assert/strict";
import * as vscode from "vscode";
import { claude } from "../agents/hook-payloads";
import { Agent } from "./agent";
import { eventually } from "./eventually";
import { Folder, labelsOf, run, shown, useWindow, withThirdFolder } from "./window";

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

  it("are marked and taken by the keys where the agent works in a folder that holds another", async () => {
    const { tree, documents } = (await shown()).reviewLoop;
    const outer = Folder.at(0);
    outer.write({ "inner/a.txt": "old\n" });
    await withThirdFolder(outer.uri("inner").fsPath, async (inner) => {
      const agent = new Agent(outer, claude(outer.root));
      await agent.prompt("Change it");
      await agent.edit("inner/a.txt", "new\n");
      await agent.stop();
      await eventually(async () => assert.deepEqual(labelsOf(await tree.getChildren()), ["project"]));
      await run("nextChange");
      assert.equal((await documents.marksOf(vscode.window.activeTextEditor.document)).length, 1);
      await run("undoChange");
      assert.equal(inner.read("a.txt"), "old\n");
    });
  });
});
