import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { useEngine, type Session } from "../support/engine";
import { Agent, saveInEditor, shell } from "./rig";

describe("a boundary", () => {
  const open = useEngine();
  const project = async (files = { "src/a": "old\n" }) => {
    const session = open(files);
    await session.save();
    return { session, agent: new Agent(session) };
  };
  const versionsOf = async (session: Session, path: string) => {
    const texts = new Set();
    for (const { id } of (await session.call("list")).reverse()) {
      const file = await session
        .call("read", { side: { kind: "checkpoint", ref: id }, path })
        .catch(({ code }) => {
          assert.equal(code, "UNKNOWN_PATH");
        });
      if (file) texts.add(Buffer.from(file.bytes).toString());
    }
    return [...texts];
  };

  it("keeps what was saved in the editor, and what that save wrote over", async () => {
    const { session } = await project();
    session.write({ "src/a": "by another program\n" });
    await saveInEditor(session, "src/a", "saved\n");
    shell(session, "rm -rf src");
    assert.deepEqual(await versionsOf(session, "src/a"), ["old\n", "by another program\n", "saved\n"]);
    const [saved, before] = await session.call("list");
    assert.deepEqual(
      [saved.label, saved.isEditorSave, before.isEditorSave],
      ["Saved src/a", true, undefined],
    );
  });

  for (const command of ["git checkout src/a", "rm src/a", "cp /dev/null src/a"]) {
    it(`keeps what an agent wrote before it ran ${command}`, async () => {
      const { session, agent } = await project();
      shell(session, "git init -q; git add -A; git commit -qm first");
      await agent.turn("Try", async () => {
        await agent.write("src/a", "written\n");
        await agent.run(command);
      });
      assert.ok((await versionsOf(session, "src/a")).includes("written\n"));
    });
  }

  it("keeps what an edit tool or another server's tool writes over", async () => {
    const { session, agent } = await project();
    await agent.prompt("Go");
    session.write({ "src/a": "first by hand\n" });
    await agent.write("src/a", "written\n");
    session.write({ "src/a": "second by hand\n" });
    const end = await agent.start("mcp__files__write", {});
    session.write({ "src/a": "served\n" });
    await end();
    const expected = ["old\n", "first by hand\n", "written\n", "second by hand\n", "served\n"];
    assert.deepEqual(await versionsOf(session, "src/a"), expected);
  });

  it("adds nothing to the journal or the packs when nothing has changed", async () => {
    const { session, agent } = await project();
    const other = new Agent(session, "two");
    for (const each of [agent, other]) {
      await each.prompt("Look");
      await each.run("ls");
    }
    const store = await session.storePath();
    const sizes = () =>
      (fs.readdirSync(store, { recursive: true }) as string[])
        .filter((name) => /journal|pack/.test(name))
        .map((name) => `${name} ${fs.statSync(join(store, name)).size}`);
    const before = sizes();
    assert.ok(before.length > 1);
    for (const each of [agent, other, agent]) await each.run("cat src/a");
    await saveInEditor(session, "src/a", "old\n");
    assert.deepEqual(sizes(), before);
  });

  it("names a command by its program, since its arguments may be a private file's text", async () => {
    const { session, agent } = await project();
    await agent.prompt("Go");
    await agent.run("cd src && printf hunter2 | tee b");
    assert.equal((await session.call("list"))[0].label, "After: printf");
  });

  it("stores no command's arguments while risky commands and checks are not to be recorded", async () => {
    const { session, agent } = await project();
    for (const key of ["auto.commands", "auto.checks"])
      await session.call("setConfig", { key, value: "false" });
    await agent.prompt("Go");
    await agent.run("rm -rf src hunter2");
    const end = await agent.start("Bash", { command: "pytest -k hunter2" });
    session.write({ report: "passed\n" });
    await end();
    const labels = (await session.call("list", { limit: 2 })).map(({ label }) => label);
    assert.deepEqual(labels, ["After: pytest", "After: rm"]);
  });

  it("takes nothing while automatic checkpoints are off", async () => {
    const { session } = await project();
    await session.call("setConfig", { key: "auto.enabled", value: "false" });
    await saveInEditor(session, "src/a", "saved\n");
    assert.equal((await session.call("list")).length, 1);
  });
});
