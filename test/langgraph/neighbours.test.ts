import assert from "node:assert/strict";
import { on, useGraphs } from "./support";

describe("A saver beside the user's own history", () => {
  const open = useGraphs();

  it("takes no label or thread's name from the user", async () => {
    const session = open({ "a.txt": "a" });
    const { id } = await session.save("review");
    await session.line(session.saver(), "review", "main", "other").invoke({}, on());
    for (const ref of ["review", "main"]) assert.equal((await session.call("show", { ref })).id, id);
    assert.equal((await session.call("show", { ref: "other" })).thread, "langgraph/t");
  });

  it("inherits nothing from a thread that is deleted", async () => {
    const session = open({ "a.txt": "a" });
    await session.save();
    await session.call("fork", { name: "try" });
    session.write({ "a.txt": "tried" });
    const { id } = await session.save("Mine");
    const saver = session.saver();
    await session.line(saver, "one").invoke({}, on());
    await session.call("switchThread", { name: "main" });
    await session.call("pin", { ref: id, pinned: true });
    await assert.rejects(session.call("deleteThread", { name: "try" }), { code: "CHECKPOINT_IN_USE" });
    await session.call("pin", { ref: id, pinned: false });
    await session.call("deleteThread", { name: "try" });
    await session.call("prune");
    assert.ok((await session.call("list", { all: true })).every((each) => each.id !== id));
    await saver.restoreFiles(on());
    assert.deepEqual([session.read("a.txt"), session.read("last.txt")], ["tried", "one"]);
    await session.assertSound();
  });

  it("refuses a misspelt option, and an id that it could not give back", async () => {
    const session = open();
    const invalid = { code: "INVALID_INPUT" };
    assert.throws(() => session.saver({ file: false } as object), invalid);
    const saver = session.saver({ files: false });
    const graph = session.line(saver, "one");
    for (const thread of ["7", "8"]) await graph.invoke({}, on(thread));
    await assert.rejects(saver.prune({ keepLatest: 1, thread_id: "7" } as object), invalid);
    await assert.rejects(saver.deleteThread(undefined!), invalid);
    await saver.prune({ keepLatest: 1, threadId: 7 as never });
    assert.deepEqual([(await session.steps("7")).length, (await session.steps("8")).length], [1, 3]);
    for (const thread of ["\ufeffa", "cut \ud83d"])
      await assert.rejects(graph.invoke({}, on(thread)), invalid);
  });
});
