import assert from "node:assert/strict";
import { nameOfActor } from "../../src/model/agents";
import { exported } from "../sharing/machines";
import { useEngine, type Session } from "../support/engine";

describe("what show and blame say of a change", () => {
  const open = useEngine();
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

  it("is not “you” for the user of an imported history", async () => {
    const [here, there] = [open({ a: "1\n" }), open({ a: "2\n" })];
    await here.save();
    here.write({ a: "2\n" });
    await here.call("noteUserEdits", { paths: ["a"] });
    await here.save();
    await there.call("importBundle", { file: await exported(here) });
    assert.deepEqual([await authorsOf(here), await authorsOf(there)], [["you"], ["the sender"]]);
    const [line] = await there.call("blame", { path: "a" });
    assert.equal(nameOfActor(line.actor), "the sender");
  });
});
