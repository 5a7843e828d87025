import assert from "node:assert/strict";
import { restore, undo } from "../../src/agents/tools/restore-tools";
import { nameOfActor } from "../../src/model/agents";
import { exported } from "../sharing/machines";
import { useEngine, type Session } from "../support/engine";
import { saveInEditor } from "../turns/rig";

describe("what show and blame say of a change", () => {
  const open = useEngine();
  const send = (session: Session, what) =>
    session.call("agentEvent", { agent: "claude", session: "s", what });
  const authorsOf = async (session: Session) =>
    (await session.call("show", { ref: "latest" })).changes.map(({ actor }) => nameOfActor(actor!));

  it("is one rename for a file that was moved and edited, as in a diff", async () => {
    const text = "one\ntwo\nthree\nfour\nfive\n";
    const session = open({ "old.txt": text });
    await session.save();
    session.remove("old.txt");
    session.write({ "new.txt": `${text}six\n` });
    await session.save();
    const { changes, counts } = await session.call("show", { ref: "latest" });
    assert.deepEqual(
      changes.map(({ kind, from, path }) => [kind, from, path]),
      [["renamed", "old.txt", "new.txt"]],
    );
    assert.deepEqual(counts, { added: 0, modified: 0, deleted: 0, renamed: 1 });
  });

  it("is the agent at work, and never “you”, for a restore or an undo that a tool asked for", async () => {
    const session = open({ a: "1" });
    await session.save();
    session.write({ a: "2" });
    await session.call("save", { label: "two" });
    await restore.run(session.client, { ref: "latest~1" }, {});
    assert.deepEqual(await authorsOf(session), ["unknown"]);
    await send(session, { kind: "prompt", prompt: "Bring it back" });
    await undo.run(session.client, {}, {});
    assert.deepEqual([await authorsOf(session), session.read("a")], [["Claude Code (inferred)"], "2"]);
    await send(session, { kind: "turn-end" });
    await session.call("revert", { what: { kind: "turn", ref: "latest" } });
    assert.deepEqual([await authorsOf(session), session.read("a")], [["you"], "1"]);
  });

  it("can be asked for by the label that a prompt gave its turn", async () => {
    const session = open({ a: "1" });
    await send(session, { kind: "prompt", prompt: `Speed\nup ${"everything ".repeat(20)}` });
    session.write({ a: "2" });
    await send(session, { kind: "turn-end" });
    const [end, start] = await session.call("list");
    const idOf = async (ref) => (await session.call("show", { ref })).id;
    assert.deepEqual(
      [await idOf(end.label), await idOf(start.label), await idOf(`${end.label}~1`)],
      [end.id, start.id, start.id],
    );
    await assert.rejects(idOf("Speed up"), { code: "UNKNOWN_REF" });
  });

  it("is not “you” for the user of an imported history", async () => {
    const [here, there] = [open({ a: "1\n" }), open({ a: "2\n" })];
    await here.save();
    await saveInEditor(here, "a", "2\n");
    await there.call("importBundle", { file: await exported(here) });
    assert.deepEqual([await authorsOf(here), await authorsOf(there)], [["you"], ["the sender"]]);
    const [line] = await there.call("blame", { path: "a" });
    assert.equal(nameOfActor(line.actor), "the sender");
    assert.equal((await there.call("show", { ref: "latest" })).isEditorSave, true);
  });
});
