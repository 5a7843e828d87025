import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { claude, cursor } from "../agents/hook-payloads";
import { Rig } from "../agents/hook-rig";
import { afterSafety, Seam } from "../hazards/seam";
import { stored } from "../hazards/steps";
import { endOf, start, stateOf, tripwireEnv, until } from "../processes/running";
import { summarize, useEngine } from "../support/engine";
import { agentIn } from "../travel/agents";

describe("a hook that fires during a restore", () => {
  const open = useEngine();

  it("waits in another process, saves no half-restored folder, and tells the agent", async () => {
    const session = open({ a: "1", b: "1" });
    const [rig, agent] = [new Rig(session), claude(session.folder)];
    await session.save("first");
    await agentIn(session, "claude").turn("Change both", { a: "2", b: "2" });
    const betweenFiles = { match: /^rename .*\/project\/[ab]$/, nth: 2, signal: "SIGSTOP" as const };
    const restoring = start(session, ["restore", "first"], tripwireEnv(session, betweenFiles));
    try {
      const restored = endOf(restoring);
      await until(() => stateOf(restoring.pid) === "T");
      assert.deepEqual([session.read("a"), session.read("b")].sort(), ["1", "2"]);
      const locks = join(await session.storePath(), "locks");
      const isContending = new Promise<void>((resolve) => {
        const watcher = fs.watch(locks, () => resolve(watcher.close()));
      });
      const reply = rig.send(agent, agent.prompt("Next"));
      await isContending;
      restoring.kill("SIGCONT");
      assert.equal((await restored).status, 0);
      assert.match((await reply).hookSpecificOutput.additionalContext, /`a` \(went back\)\n- `b`/);
    } finally {
      restoring.kill("SIGKILL");
    }
    const [prompt, result] = await session.call("list");
    assert.deepEqual([prompt.label, result.type], ["Before: Next", "restore"]);
    assert.deepEqual([(await session.call("show", { ref: prompt.id })).changes, rig.log], [[], ""]);
  });

  it("keeps the edit that it reports, as the agent's, and the restore as the user's", async () => {
    const session = open({ a: "1", b: "1" });
    const agent = agentIn(session, "claude");
    await session.save("first");
    await agent.prompt("Go");
    await agent.edit({ a: "2", b: "2" });
    const seam = await Seam.on(session);
    let editing: Promise<void>;
    const outcome = await seam.interrupt(
      afterSafety,
      () => (editing = agent.edit({ b: "3" })),
      () => session.call("restore", { ref: "first" }),
    );
    await editing;
    const end = await agent.end();
    assert.deepEqual(
      [summarize(outcome.changes), summarize(outcome.skipped)],
      [["modified a"], ["changed b"]],
    );
    assert.deepEqual([await stored(session, outcome.safety, "b"), session.read("b")], ["2", "3"]);
    const { label, changes } = await session.call("show", { ref: end.parent });
    assert.deepEqual(
      [label, changes.map(({ path, actor }) => [path, actor.kind])],
      ["Edited b", [["b", "agent"]]],
    );

    await session.call("revert", { what: { kind: "turn", ref: end.id } });
    assert.deepEqual([session.read("a"), session.read("b")], ["1", "1"]);
  });
});

describe("an agent in a window with several folders", () => {
  const open = useEngine();

  it("has its edits and checks recorded where they happened, whatever becomes of another folder", async () => {
    const session = open({ a: "1" });
    const rig = new Rig(session);
    const [second, broken] = ["second", "broken"].map((name) => join(session.root, name));
    for (const folder of [second, broken]) fs.mkdirSync(folder);
    fs.writeFileSync(join(second, "a"), "1");
    const [there, lost] = [second, broken].map((folder) => session.connect({ folder }));
    await lost.call("save", {});
    fs.rmSync((await lost.call("overview", {})).store, { recursive: true });

    const agent = cursor(second, "cursor-1", [broken, session.folder, second]);
    await rig.say(agent, agent.prompt("Go"));
    fs.writeFileSync(join(second, "a"), "2");
    await rig.say(agent, agent.edited("a"), agent.afterShell("npm test", 1));
    assert.match(rig.log, /broken: /);

    const theirs = await there.call("show", { ref: "latest" });
    assert.deepEqual(
      [theirs.check.result, theirs.changes[0].actor],
      [
        "failed",
        { kind: "agent", agent: "cursor", session: "cursor-1", turn: theirs.turn.id, inferred: false },
      ],
    );
    assert.deepEqual(
      (await session.call("list")).map(({ label, check }) => [label, check]),
      [["Before: Go", null]],
    );
    await there.call("revert", { what: { kind: "session", session: "cursor-1" } });
    assert.equal(fs.readFileSync(join(second, "a"), "utf8"), "1");
  });
});
