import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import * as vscode from "vscode";
import { TOOLS } from "../../src/agents/tools/table";
import { EditorTool } from "../../src/vscode/tools/editor-tool";
import { serverDefinitions } from "../../src/vscode/tools/register";
import { Notifier } from "../../src/vscode/ui/notifier";
import { Writer } from "../../src/vscode/writes/writer";
import { invoke } from "./tool-calls";
import { Folder, save, shown, typeInto, useWindow } from "./window";

describe("language-model tools", () => {
  useWindow();
  const folder = Folder.at(0);

  it("are registered, and read and preview", async () => {
    assert.equal(vscode.lm.tools.filter(({ name }) => name.startsWith("checkpoint_")).length, 15);
    folder.write({ "asked.txt": "one\n" });
    const ref = await save("Asked");
    folder.write({ "asked.txt": "two\n" });
    assert.match(await invoke("list", { search: "Asked" }), /user \| Asked/);
    assert.match(await invoke("diff", { from: ref, patch: true }), /-one\n\+two/);
    assert.match(await invoke("restore", { ref, preview: true }), /^Preview only.*1 changed/);
    await assert.rejects(invoke("show", { ref: "nothing" }), /UNKNOWN_REF: .*\nHint: /);
    assert.equal(folder.read("asked.txt"), "two\n");
  });

  it("ask before they write, and write no more than they showed", async () => {
    const writer = new Writer(new Notifier(vscode.window.createOutputChannel("Tools test", { log: true })));
    const folders = (await shown()).history["folders"];
    const toolCalled = (name: string) =>
      new EditorTool(
        TOOLS.find((tool) => tool.name === `checkpoint_${name}`),
        folders,
        writer,
      );
    const { token } = new vscode.CancellationTokenSource();
    const question = async (tool: EditorTool, input: object) =>
      (
        (await tool.prepareInvocation({ input }, token)).confirmationMessages
          ?.message as vscode.MarkdownString
      )?.value;
    folder.write({ "shown.txt": "one" });
    const input = { ref: await save("Shown") };
    folder.write({ "shown.txt": "two" });

    const restore = toolCalled("restore");
    assert.equal(await question(toolCalled("status"), {}), undefined);
    assert.equal(await question(restore, { ...input, preview: true }), undefined);
    assert.match(await question(toolCalled("save"), { label: "Next" }), /label: `Next`/);
    assert.match(await question(restore, input), /\(Shown\).*Files: 1 changed \(shown\.txt\)\n/s);
    folder.write({ "later.txt": "not in the question" });
    await assert.rejects(restore.invoke({ input, toolInvocationToken: undefined }, token), /PLAN_CHANGED/);
    assert.deepEqual([folder.read("shown.txt"), folder.exists("later.txt")], ["two", true]);
  });

  it("save, restore and undo, with unsaved text", async () => {
    folder.write({ "tool.txt": "disk one" });
    const document = await folder.type("tool.txt", "typed one");
    const [ref] = /chk_\w+/.exec(await invoke("save", { label: "By a tool" }));
    await typeInto(document, "disk two");
    await document.save();
    await typeInto(document, "typed two");

    assert.match(await invoke("restore", { ref }), /^Brought back.*By a tool/);
    assert.deepEqual([folder.read("tool.txt"), document.getText()], ["disk one", "typed one"]);
    await invoke("undo");
    assert.deepEqual([folder.read("tool.txt"), document.getText()], ["disk two", "typed two"]);
  });

  it("refuse to write when the setting is off", async () => {
    await folder.cli("config", "agents.writeTools", "off");
    try {
      await assert.rejects(invoke("save"), /turned off/);
      assert.match(await invoke("status"), /^Folder: /);
    } finally {
      await folder.cli("config", "agents.writeTools", "--unset");
    }
  });

  it("have a stand-in, an MCP server that starts on the editor's own Node.js", async () => {
    const [{ command, args, env }] = serverDefinitions(
      [{ name: "project", key: folder.root }],
      process.env.CHECKPOINT_TEST_CLI,
    );
    await save("For the server");
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StdioClientTransport({ command, args, env: env as Record<string, string> }));
    const result = await client.callTool({ name: "checkpoint_list" }).finally(() => client.close());
    assert.match(result.content[0].text, /For the server/);
  });
});
