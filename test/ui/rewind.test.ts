// A real agent in the real editor's terminal.
import assert from "node:assert/strict";
import { claude as driver } from "../live/drivers/claude";
import { writeInHome } from "../live/drivers/driver";
import { LiveAgent } from "../live/live-agent";
import { eventually, runCli, useEditor, type Editor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { seeProtected } from "./steps";

/** In a shell, each part would run. */
const SECOND = "Add two $(touch ran-1)\ntouch ran-2";

describe("rewinding a turn from its row", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  let scratch: Scratch;
  let agent: LiveAgent;
  let editor: Editor;

  const files = () => ["one.txt", "two.txt", "ran-1", "ran-2"].filter((path) => scratch.exists(path));
  const terminal = () => editor.page.locator(".terminal-wrapper.active .xterm-rows");

  async function rewind(button: string) {
    const row = /^Add two/;
    await editor.treeRows(row).first().hover();
    await editor.treeRows(row).first().getByRole("button", { name: "Rewind to Before This Turn" }).click();
    // VS Code passes no row to the button of one that it is redrawing, so the command asks.
    await editor.dialog().or(editor.quickPickRows().first()).filter({ visible: true }).waitFor();
    if (!(await editor.dialog().isVisible())) await editor.pick("Add two");
    return editor.answerDialog(new RegExp(`^${button}$`));
  }

  before(async () => {
    scratch = makeScratch({ "app.js": "one\n" });
    agent = await LiveAgent.prepare(driver, scratch);
    Object.assign(agent.env, { SHELL: "/bin/bash", CHECKPOINT_WARM_SECONDS: "0" });
    Object.assign(scratch.env, agent.env);
    // The editor takes its PATH from a login shell.
    writeInHome(scratch, ".profile", `PATH=${agent.env.PATH}\n`);
    await runCli(scratch, "connect", driver.name, "--yes");
    await agent.ask("Add one", [driver.write(scratch.path("one.txt"), "1\n"), { text: "Wrote the first." }]);
    const [{ session }] = await runCli(scratch, "turns");
    const steps = [driver.write(scratch.path("two.txt"), "2\n"), { text: "Wrote the second." }];
    await agent.ask(SECOND, steps, driver.resume(session));
    editor = await startEditor(scratch, { settings: { "terminal.integrated.gpuAcceleration": "off" } });
    await seeProtected(editor);
    await editor.openSidebar();
  });

  after(() => agent.stop());

  it("takes back only the files, with no terminal, and undoes that", async () => {
    const question = await rewind("Files Only");
    assert.match(
      question,
      /Rewind to before "Add two.*continues a copy of the conversation.*Remove two\.txt/s,
    );
    await editor.notifications("Rewound the files to before").getByRole("button", { name: "Undo" }).waitFor();
    assert.deepEqual(files(), ["one.txt"]);
    assert.equal(await terminal().count(), 0);
    await editor.treeRows("Rewound to “Before: Add two").waitFor();
    await runCli(scratch, "undo", "--yes");
    assert.deepEqual(files(), ["one.txt", "two.txt"]);
  });

  it("is offered on the turn's page, names the user's own edit, and shows what would change", async () => {
    scratch.write({ "mine.txt": "mine\n" });
    await editor.treeRows(/^Add two/).click();
    await editor.webview().getByText("Wrote the second.").waitFor();
    await editor.webview().getByRole("button", { name: "Rewind…" }).click();
    await editor.dialog().waitFor();
    assert.match(await editor.answerDialog("Show Changes"), /did not make go back too: mine\.txt/);
    await editor.webview().getByRole("option", { name: "mine.txt, deleted" }).waitFor();
    await editor.notifications("Nothing has been written").waitFor();
    assert.deepEqual(files(), ["one.txt", "two.txt"]);
  });

  it("starts the agent on the earlier turns, with the old prompt ready to edit", async () => {
    await editor.runCommand("Notifications: Clear All Notifications");
    await rewind("Rewind");
    await terminal().getByText("ran-2").waitFor({ timeout: 90_000 });
    assert.deepEqual(files(), ["one.txt"]);

    agent.model.answer("and three", { text: "Done again." });
    await editor.page.keyboard.type(" and three");
    await terminal().getByText("three").waitFor();
    await editor.page.keyboard.press("End");
    await editor.page.keyboard.press("Enter");
    await eventually(async () => assert.equal(agent.model.requestsFor("and three").length, 1));
    const [{ said, text }] = agent.model.requestsFor("and three");
    assert.ok(
      said.some((each) => each.includes(`${SECOND} and three`)),
      said.join(),
    );
    assert.ok(text.includes("Wrote the first.") && !/two\.txt|Wrote the second/.test(text));
    await terminal().getByText("Done again.").waitFor();
    assert.deepEqual(files(), ["one.txt"]);

    // Its last hook must have ended before the scratch folder is removed.
    await editor.page.keyboard.type("/exit");
    await terminal().getByText("Exit the").waitFor();
    await editor.page.keyboard.press("Enter");
    await editor.page
      .locator(".terminal-command-decoration.codicon-terminal-decoration-success")
      .first()
      .waitFor();
  });
});
