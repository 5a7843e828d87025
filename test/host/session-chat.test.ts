import assert from "node:assert/strict";
import * as vscode from "vscode";
import { Folder, run, save, shown, useNewHistory, useWindow } from "./window";

/** The request has no model, so an answer that needed one would fail. */
async function ask(command: string | undefined, prompt = "") {
  const reply = { text: "", buttons: [] as vscode.Command[] };
  const stream = {
    markdown: (text: string) => void (reply.text += text),
    button: (button: vscode.Command) => void reply.buttons.push(button),
  } as vscode.ChatResponseStream;
  const { token } = new vscode.CancellationTokenSource();
  await (await shown()).chat({ command, prompt } as vscode.ChatRequest, { history: [] }, stream, token);
  return reply;
}

describe("@checkpoint", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);

  it("explains its commands when it is given none, and saves nothing", async () => {
    assert.match((await ask(undefined, "save my work")).text, /\/save[^]*\/list[^]*\/restore[^]*\/brief/);
    assert.equal((await folder.cli("list")).length, 1);
  });

  it("saves and lists, with a label as text", async () => {
    const label = "[x](command:y) <b> $(bug)";
    const escaped = String.raw`**\[x\](command:y) \<b> \$(bug)**`;
    assert.ok((await ask("save", ` ${label} `)).text.startsWith(`Saved ${escaped}`));
    const [saved] = await folder.cli("list");
    assert.deepEqual([saved.type, saved.label], ["user", label]);
    const [first, second] = (await ask("list")).text.split("\n");
    assert.ok(first.startsWith(`- ${escaped} \`${saved.shortId}\``), first);
    assert.match(second, /Baseline/);
    assert.match((await ask("list", "*nothing*")).text, /^No checkpoint matches "\\\*nothing\\\*"/);
    assert.match((await ask("save", "x".repeat(501))).text, /at most 500/);
  });

  it("previews a restore, and leaves the writing to a button", async () => {
    folder.write({ "a.txt": "good" });
    await save("Good");
    folder.write({ "a.txt": "bad" });
    const { text, buttons } = await ask("restore", "Good");
    assert.match(text, /Files: 1 changed/);
    assert.deepEqual([folder.read("a.txt"), (await folder.cli("list")).length], ["bad", 2]);
    assert.equal(buttons[0].command, "checkpoint.restore");
    await run("restore", { ...buttons[0].arguments[0], confirm: false });
    assert.equal(folder.read("a.txt"), "good");
    assert.match((await ask("restore")).text, /^Name a checkpoint[^]*Good/);
    assert.match((await ask("restore", "<none>")).text, /^No checkpoint matches "\\<none>"/);
  });

  it("gives the brief", async () => {
    await run("addDecision", { text: "Use SQLite" });
    assert.match((await ask("brief")).text, /Use SQLite/);
    assert.doesNotMatch((await ask("brief", "Baseline")).text, /Use SQLite/);
  });
});
