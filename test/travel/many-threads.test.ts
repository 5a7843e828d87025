// Work is counted as the rows that the catalog gives, plus one for each query.
import assert from "node:assert/strict";
import { Database } from "../../src/store/catalog/database";
import { useEngine, type Session } from "../support/engine";

async function workOf(action: () => Promise<unknown>) {
  const all = Object.getOwnPropertyDescriptor(Database.prototype, "all")!.value as Database["all"];
  let work = 0;
  Database.prototype.all = function (this: Database, ...query) {
    const rows = all.apply(this, query);
    work += 1 + rows.length;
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
    status: (session) => session.call("status"),
    "delete a thread": (session) => session.call("deleteThread", { name: "main", dryRun: true }),
    "delete a checkpoint": (session) =>
      assert.rejects(session.call("delete", { ref: "main" }), { code: "CHECKPOINT_IN_USE" }),
  };

  it("cost twice as much when there are twice as many", async () => {
    const session = open({ a: "1" });
    await session.save();
    const costs: Record<string, number[]> = {};
    for (const round of [1, 2]) {
      for (let count = 0; count < 15; count++) await session.call("fork", { name: `t${round}-${count}` });
      await session.call("list");
      for (const [name, operation] of Object.entries(operations))
        (costs[name] ??= []).push(await workOf(() => operation(session)));
    }
    const tooSteep = Object.entries(costs).filter(([, [few, many]]) => many! > 2.1 * few!);
    assert.deepEqual(tooSteep, []);
  });
});
