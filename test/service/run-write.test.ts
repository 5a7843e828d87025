import assert from "node:assert/strict";
import { Activity } from "../../src/model/activity";
import { CheckpointError } from "../../src/model/errors";
import type { Outcome } from "../../src/model/results";
import { runWrite, runWrites, type WriteCall } from "../../src/service/tasks/run-write";
import { summarize, useEngine, type Session } from "../support/engine";

function restoring(session: Session): WriteCall {
  return (stage, options, ref = "latest") => session.client.call("restore", { ref, ...stage }, options);
}

describe("previewing and approving a write", () => {
  const open = useEngine();

  async function edited() {
    const session = open({ a: "saved" });
    await session.save();
    session.write({ a: "edited" });
    return session;
  }

  it("asks again when the plan grows, and keeps to the checkpoint that it showed", async () => {
    const session = await edited();
    const asked = [];
    await runWrite(restoring(session), async ({ changes }, hasChanged) => {
      asked.push([summarize(changes), hasChanged]);
      if (hasChanged) return;
      session.write({ b: "new" });
      await session.save("Now the latest");
    });
    assert.deepEqual(asked, [
      [["modified a"], false],
      [["modified a", "deleted b"], true],
    ]);
    assert.deepEqual([session.read("a"), session.exists("b")], ["saved", false]);
  });

  it("gives up, with nothing written, on a folder that never stops changing", async () => {
    const session = await edited();
    let count = 0;
    await assert.rejects(
      runWrite(restoring(session), () => session.write({ [`new-${count++}`]: "x" })),
      { code: "PLAN_CHANGED" },
    );
    assert.equal(session.read("a"), "edited");
  });

  it("gives back a conflict that came up after the question", async () => {
    const session = await edited();
    const what = { kind: "checkpoint", ref: (await session.save()).id } as const;
    const outcome = await runWrite(
      (stage) => session.call("revert", { what, ...stage }),
      () => session.write({ a: "edited again" }),
    );
    assert.deepEqual(
      [outcome.applied, outcome.conflicts.length, session.read("a")],
      [false, 1, "edited again"],
    );
  });

  it("does not ask about a fork that changes no file", async () => {
    const session = await edited();
    const fork = (name: string, from?: string) =>
      runWrite(
        (stage) => session.call("fork", { name, from, ...stage }),
        () => assert.fail("asked"),
      );
    await assert.rejects(fork("older", "latest"), /asked/);
    assert.equal((await fork("same")).applied, true);
  });

  it("writes no folder until the plans of all still hold", async () => {
    const sessions = [await edited(), await edited()];
    const writes = sessions.map((session) => ({ call: restoring(session) }));
    const confirm = (_plans, hasChanged: boolean) => {
      assert.ok(!hasChanged, "asked again");
      sessions[1].write({ b: "new" });
    };
    await assert.rejects(runWrites(writes, { confirm }), /asked again/);
    assert.deepEqual(
      sessions.map((session) => session.read("a")),
      ["edited", "edited"],
    );
  });

  it("reports the folders that were written when a later one's question is refused", async () => {
    const [first, second] = [await edited(), await edited()];
    const thenGrow: WriteCall = async (stage, ...rest) => {
      if (stage.stage === "apply") second.write({ b: "new" });
      return restoring(first)(stage, ...rest);
    };
    const results = await runWrites([{ call: thenGrow }, { call: restoring(second) }], {
      confirm(plans, hasChanged) {
        if (hasChanged) throw new CheckpointError("CANCELLED", `Refused ${plans.length}.`, "");
      },
    });
    const [written, refused] = [...results.values()] as [Outcome, CheckpointError];
    assert.deepEqual([written.applied, refused.message], [true, "Refused 1."]);
    assert.deepEqual([first.read("a"), second.read("a")], ["saved", "edited"]);
  });
});

describe("a folder with an unfinished write", () => {
  const open = useEngine();

  it("says to wait while the write runs, and how to recover once it has stopped", async () => {
    const session = open({ a: "a" });
    await session.save();
    await session.call("fork", { name: "other" });
    await session.call("undo");
    const { store } = session.client.openEngine;
    const other = session.connect();
    const look = async () => ({
      error: await other.call("merge", { name: "other", stage: "preview" }).catch((error) => error),
      interrupted: (await other.call("overview", {})).interrupted,
    });
    const running = await store.transact(new Activity(), (transaction) => {
      const write = { ...store.writes.redo.at(-1), isUnfinished: true };
      transaction.commit([{ kind: "write-begin", write, resumes: false, lock: transaction.lock.name }]);
      return look();
    });
    assert.deepEqual(
      [running.error.code, running.error.hint, running.interrupted],
      ["FOLDER_BUSY", "Wait for it, and try again.", null],
    );
    const { error, interrupted } = await look();
    assert.match(error.hint, /reverse it with `checkpoint redo`/);
    assert.deepEqual(
      [interrupted.operation, interrupted.original],
      ["undo", { operation: "fork", label: "Forked other" }],
    );
    assert.equal((await other.call("continueRestore", {})).operation, "undo");
  });
});
