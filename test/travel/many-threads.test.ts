// Work is counted as the rows that the catalog gives and the text that it is given, plus one for each query.
import assert from "node:assert/strict";
import { Database } from "../../src/store/catalog/database";
import { useEngine, type Session } from "../support/engine";

async function workOf(action: () => Promise<unknown>) {
  const all = Object.getOwnPropertyDescriptor(Database.prototype, "all")!.value as Database["all"];
  let work = 0;
  Database.prototype.all = function (this: Database, ...query) {
    const rows = all.apply(this, query);
    work +=
      1 + rows.length + (query[1] ?? []).filter((value) => typeof value === "string").join("").length / 40;
    return rows;
  };
  try {
    await action();
  } finally {
    Database.prototype.all = all;
  }
  return work;
}

describe("threads that were each forked from the last", () => {
  const open = useEngine();

  const operations: Record<string, (session: Session) => Promise<unknown>> = {
    prune: (session) => session.call("prune", { dryRun: true }),
    threads: (session) => session.call("threads"),
    list: (session) => session.call("list", { inherited: true }),
    stats: (session) => session.call("stats"),
    history: (session) => session.call("fileHistory", { path: "a", limit: 1000 }),
    blame: (session) => session.call("blame", { path: "a" }),
    deleted: (session) => session.call("deletedFiles"),
    status: (session) => session.call("status"),
    "delete a thread": (session) => session.call("deleteThread", { name: "main", dryRun: true }),
    "delete a checkpoint": (session) =>
      assert.rejects(session.call("delete", { ref: "main" }), { code: "CHECKPOINT_IN_USE" }),
  };

  it("cost twice as much when there are twice as many", async () => {
    const session = open({ a: "first\n" });
    await session.save();
    const costs: Record<string, number[]> = {};
    for (const round of [1, 2]) {
      for (let count = 0; count < 12; count++) {
        await session.call("fork", { name: `t${round}-${count}` });
        session.write({ a: `first\n${round} ${count}\n` });
        await session.save();
      }
      await session.call("list");
      for (const [name, operation] of Object.entries(operations))
        (costs[name] ??= []).push(await workOf(() => operation(session)));
    }
    const tooSteep = Object.entries(costs).filter(([, [few, many]]) => many! > 2.1 * few!);
    assert.deepEqual(tooSteep, []);
  });
});
