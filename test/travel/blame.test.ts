import assert from "node:assert/strict";
import * as fs from "node:fs";
import { useEngine } from "../support/engine";
import { agentIn, lines } from "./agents";

describe("blame and file history", () => {
  const open = useEngine();

  async function project() {
    const session = open({ a: lines(6), other: "x" });
    await session.save("start");
    const claude = agentIn(session, "claude");
    await claude.turn("One", { a: lines(6, { 2: "one" }) });
    const two = await claude.turn("Two", { a: `two\n${lines(6, { 2: "one", 5: "two" })}` });
    const blamed = async (path = "a", text?: string) =>
      (await session.call("blame", { path, text }))
        .map(({ prompt, title, isNew }) => prompt ?? title ?? (isNew ? "new" : "?"))
        .join(" ");
    return { session, two, blamed };
  }

  it("names the prompt of each line, through a rename and a change of line endings", async () => {
    const { session, two, blamed } = await project();
    const [first] = await session.call("blame", { path: "a" });
    assert.deepEqual(
      [first!.line, first!.checkpoint, first!.actor.kind === "agent" && first!.actor.agent],
      [1, two.parent, "claude"],
    );
    fs.renameSync(session.path("a"), session.path("b"));
    await session.save("renamed");
    await session.call("fork", { name: "other" });
    session.write({ b: session.read("b").replaceAll("\n", "\r\n") });
    await session.save("converted");
    session.write({ b: `${session.read("b")}typed` });
    assert.equal(await blamed("b"), "Two start One start start Two start new");
    assert.equal(await blamed("b", "unsaved\none\n"), "new One");
    const history = await session.call("fileHistory", { path: "b" });
    assert.deepEqual(
      history.map(
        ({ checkpoint, change }) =>
          `${checkpoint.turn ? checkpoint.agent?.prompt : checkpoint.label} ${change.path}`,
      ),
      ["converted b", "renamed b", "Two a", "One a", "start a"],
    );
  });

  it("sees through a restore, an undo and a revert", async () => {
    const { session, two, blamed } = await project();
    await session.call("restore", { ref: "start" });
    await session.call("undo");
    assert.equal(await blamed(), "Two start One start start Two start");
    await session.call("revert", { what: { kind: "turn", ref: two.id } });
    assert.equal(await blamed(), "start One start start start start");
  });

  it("says unknown for the lines of a checkpoint that was removed", async () => {
    const { session, two, blamed } = await project();
    await session.save("later");
    await session.call("delete", { ref: two.parent! });
    assert.equal(await blamed(), "Two start One start start Two start", "the turn's end stands for its step");
    await session.call("delete", { ref: two.id });
    assert.equal(await blamed(), "? start One start start ? start");
  });

  it("lists deleted files with their versions, and refuses what has no lines", async () => {
    const { session } = await project();
    session.remove("a", "other");
    await session.save("deleted");
    session.write({ other: Buffer.from([0]), ".checkpointignore": "secret", secret: "x" });
    await session.save();
    assert.deepEqual(
      (await session.call("deletedFiles")).map(({ path }) => path),
      ["a"],
    );
    assert.deepEqual(
      (await session.call("fileHistory", { path: "a", limit: 2 })).map(({ change }) => change.kind),
      ["deleted", "modified"],
    );
    for (const [path, code] of [
      ["a", "UNKNOWN_PATH"],
      ["other", "INVALID_INPUT"],
      ["secret", "PATH_SKIPPED"],
    ])
      await assert.rejects(session.call("blame", { path }), { code });
  });
});
