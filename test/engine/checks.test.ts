import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { useEngine } from "../support/engine";

describe("commands and checks", () => {
  const open = useEngine();

  async function run(session, command, exitCode, meanwhile = () => {}, options = {}) {
    const started = await session.call("commandStarted", { command, directory: session.folder, ...options });
    // Past the tick of the clock that stamps files.
    await sleep(15);
    meanwhile();
    return (
      started.run &&
      session.call("commandEnded", { run: started.run, exitCode, endedAt: started.run.startedAt + 1500 })
    );
  }

  const labels = async (session) => (await session.call("list")).map(({ label }) => label).toReversed();

  it("says before only when the command waited", async () => {
    const session = open({ a: "a", b: "b" });
    await run(session, ["rm", "-r", "a"], 0, () => session.remove("a"));
    session.write({ c: "c" });
    await run(session, "rm -r b", 0, () => session.remove("b"), { startedAt: Date.now() });
    assert.deepEqual(await labels(session), [
      "Before: rm -r a",
      "After: rm -r a",
      "While running: rm -r b",
      "After: rm -r b",
    ]);
  });

  it("passes over a harmless terminal command, one elsewhere, and all when switched off", async () => {
    const session = open({ a: "a" });
    const inTerminal = (command, options = {}) =>
      run(session, command, 0, undefined, { startedAt: Date.now(), ...options });
    assert.equal(await inTerminal("ls"), null);
    assert.equal(await inTerminal("rm -r x", { directory: session.root }), null);
    await session.call("setConfig", { key: "auto.enabled", value: "off" });
    assert.deepEqual(
      [await inTerminal("rm -r x"), await inTerminal("npm test"), await labels(session)],
      [null, null, []],
    );
  });

  it("records the result on the checkpoint of that state, and finds the last that passed", async () => {
    const session = open({ "app/a": "good" });
    const good = await session.save();
    const { checkpoint } = await run(session, "npm test", 0, undefined, { directory: session.path("app") });
    const { at, ...check } = checkpoint.check;
    assert.ok(Date.parse(at) > 0);
    assert.deepEqual(
      [checkpoint.id, check],
      [
        good.id,
        {
          result: "passed",
          kind: "test",
          command: "npm test",
          directory: "app",
          durationMs: 1500,
          exitCode: 0,
          note: null,
        },
      ],
    );
    session.write({ "app/a": "bad" });
    await run(session, "npm test", 1);
    assert.equal((await run(session, "npm run build", 0)).checkpoint.check.result, "failed");
    await session.restart();
    await session.call("restore", { ref: "passing" });
    assert.equal(session.read("app/a"), "good");
  });

  it("counts a piped or interrupted command, or sources that changed, as unknown", async () => {
    const session = open({ a: "a", b: "b" });
    const cases = [
      await run(session, "npm test | tee", 0),
      await run(session, "npm test", 130),
      await run(session, "npm test", 0, () => session.remove("b")),
      await run(session, "npm test", 0, () => session.write({ a: "a" })),
    ];
    assert.deepEqual(
      cases.map(({ check }) => check.result),
      ["unknown", "unknown", "unknown", "unknown"],
    );
    await assert.rejects(session.call("show", { ref: "passing" }), {
      message: /No checkpoint has a passing check/,
    });
    const withOutput = await run(session, "npm test", 0, () => session.write({ "coverage/lcov.info": "x" }));
    assert.equal(withOutput.check.result, "passed");
    assert.equal((await run(session, "npm test | tee", 0)).checkpoint.check.result, "passed");
  });

  it("never takes a pipe, another command's pass or an older pass of the same files for a pass", async () => {
    const session = open({ "src/build/a.js": "a" });
    assert.equal(
      (await run(session, ["sh", "-c", "./mine | tail"], 0, undefined, { check: true })).check.result,
      "unknown",
    );
    assert.equal(
      (await run(session, "npm test", 0, () => session.write({ "src/build/a.js": "b" }))).check.result,
      "unknown",
    );
    await run(session, "npm test", 0);
    await session.call("decide", { text: "A new checkpoint of the same files" });
    await run(session, "npm test", 1);
    assert.equal((await run(session, "npm run test:lint", 0)).checkpoint.check.result, "failed");
    await assert.rejects(session.call("show", { ref: "passing" }), { code: "UNKNOWN_REF" });
  });

  it("counts only the chosen command, or one that is called a check", async () => {
    const session = open({ a: "a" });
    await session.call("setConfig", { key: "checkCommands", value: "./ci.sh" });
    assert.equal((await run(session, "npm test", 1)).check, null);
    assert.equal((await run(session, "./ci.sh --fast", 1)).check.result, "failed");
    assert.equal((await run(session, ["true"], 0, undefined, { check: true })).check.result, "passed");
  });
});
