import assert from "node:assert/strict";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { engineAddress } from "../../src/service/socket/protocol";
import { useEngine, type Session } from "../support/engine";
import { assertRestores, locksOf } from "./aftermath";
import { changeToSecond, FIRST } from "./project";
import { endOf, start, stateOf, stepsOf, succeed, tripwireEnv, until, type Tripwire } from "./running";

const IN_A_SAVE = { match: /^write .*\.pack$/, nth: 1 };
const IN_A_RESTORE = { match: /^write .*\.checkpoint-tmp-/, nth: 3 };

describe("a call to a warm engine", () => {
  const engines: ChildProcess[] = [];
  afterEach(async () => {
    for (const engine of engines.splice(0)) if (engine.kill("SIGKILL")) await once(engine, "exit");
  });
  const open = useEngine();

  async function startEngine(session: Session, tripwire?: Tripwire) {
    // A checkpoint that took itself would spring the tripwire that is meant for a call.
    await session.call("setConfig", { key: "auto.burst", value: "off" });
    const args = ["--require", "tsx/cjs", join(__dirname, "warm-engine-process.ts"), session.folder];
    const env = { ...session.env, ...(tripwire && tripwireEnv(session, tripwire)) };
    const engine = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "ignore"] });
    engines.push(engine);
    await once(engine.stdout, "data");
    return engine;
  }

  async function prepare(tripwire: Tripwire) {
    const session = open(FIRST);
    await session.save("first");
    const first = session.snapshot();
    changeToSecond(session);
    return { session, first, second: session.snapshot(), engine: await startEngine(session, tripwire) };
  }

  /** The engine stands still in the middle of the call, so that its caller dies exactly there. */
  async function killCaller(session: Session, engine: ChildProcess, args: string[]) {
    const caller = start(session, args);
    const ended = endOf(caller);
    await until(() => stateOf(engine.pid) === "T");
    caller.kill("SIGKILL");
    assert.equal((await ended).signal, "SIGKILL");
    engine.kill("SIGCONT");
  }

  async function assertEngineSaves(session: Session) {
    assert.deepEqual(await stepsOf(session, ["save", "next"]), [], "the command opened the store itself");
  }

  it("leaves the engine answering when the caller of a save is killed", async () => {
    const { session, engine, first, second } = await prepare({ ...IN_A_SAVE, signal: "SIGSTOP" });
    await killCaller(session, engine, ["save", "abandoned"]);
    await assertEngineSaves(session);
    await assertRestores(session, { first, next: second });
  });

  it("is carried to its end when the caller of a restore is killed", async () => {
    const { session, engine, first, second } = await prepare({ ...IN_A_RESTORE, signal: "SIGSTOP" });
    await killCaller(session, engine, ["restore", "first"]);
    await assertEngineSaves(session);
    assert.deepEqual(session.snapshot(), first);
    assert.deepEqual((await succeed(session, ["status"])).warnings, []);
    await succeed(session, ["undo"]);
    assert.deepEqual(session.snapshot(), second);
  });

  for (const { args, tripwire, next } of [
    { args: ["save"], tripwire: IN_A_SAVE, next: ["save"] },
    { args: ["restore", "first"], tripwire: IN_A_RESTORE, next: ["undo"] },
  ]) {
    it(`fails clearly when the engine is killed in a ${args[0]}, and the next command works`, async () => {
      const { session, engine, first, second } = await prepare(tripwire);
      const died = once(engine, "exit");
      const { status, stdout } = await endOf(start(session, args));
      assert.deepEqual([status, JSON.parse(stdout).error.code], [1, "ENGINE_STOPPED"]);
      assert.deepEqual(await died, [null, "SIGKILL"]);
      assert.ok(fs.lstatSync(engineAddress(session.env.CHECKPOINT_HOME, session.folder)).isSocket());
      assert.equal((await locksOf(session)).length, 1);

      await succeed(session, next);
      assert.deepEqual(session.snapshot(), second);
      await startEngine(session);
      await assertEngineSaves(session);
      await assertRestores(session, { first, next: second });
    });
  }
});
