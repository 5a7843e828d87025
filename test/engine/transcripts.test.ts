import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { runTool, TOOLS } from "../../src/agents/tools/table";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { hashOf } from "../../src/store/encoding/hashing";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { useClock } from "../support/clock";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { useEngine, type Session } from "../support/engine";
import { damageObject, everyByteUnder } from "../support/store-bytes";
import { copyAt, hasCopy, loggingAgent, noise } from "./logging-agent";

const KB = 1024;
const set = (session: Session, key: string, value: string | null) =>
  session.call("setConfig", { key, value });
const assertWhole = async (session: Session) => assert.equal((await session.call("verify")).ok, true);

describe("transcripts", () => {
  const open = useEngine();
  const clock = useClock();

  it("are kept at both ends of a turn unless they, or prompts, are turned off", async () => {
    const session = open({ a: "0" });
    const agent = loggingAgent(session);
    agent.log("Started");
    const before = agent.bytes();
    const end = await agent.turn("Hello");
    assert.deepEqual([await copyAt(session, end.parent!), await copyAt(session)], [before, agent.bytes()]);
    for (const key of ["agents.transcripts", "agents.prompts"]) {
      await set(session, key, "off");
      assert.equal((await loggingAgent(session, key).turn("UNKEPT")).transcript, null);
      await assert.rejects(copyAt(session), { hint: new RegExp(key) });
      await set(session, key, null);
    }
    assert.ok(!everyByteUnder(await session.storePath()).includes("UNKEPT"));
  });

  it("are for their owner alone, and no tool gives an agent their text, hash or size", async () => {
    const session = open({ a: "0" });
    const agent = loggingAgent(session);
    await agent.turn(`PRIVATE${noise(90 * KB)}`);
    session.write({ a: "1" });
    const { transcript, shortId } = await agent.turn("More");
    const reading = TOOLS.filter(({ writes }) => writes === "nothing");
    const inputs = {
      checkpoint_show: { ref: shortId },
      checkpoint_diff: { from: shortId },
      checkpoint_search: { text: "PRIVATE" },
    };
    assert.ok(reading.length >= 5);
    for (const tool of reading) {
      const text = await runTool(tool, session.client, inputs[tool.name] ?? {}, {});
      for (const trace of ["PRIVATE", transcript!.hash.slice(0, 8), `${transcript!.size}`, " KB"])
        assert.ok(!text.includes(trace), `${tool.name} gives ${trace}`);
    }
    const store = await session.storePath();
    for (const name of ["", ...fs.readdirSync(store, { recursive: true, encoding: "utf8" })])
      assert.equal(fs.statSync(join(store, name)).mode & 0o077, 0, name);
  });

  it("take what was appended, also after a prune has removed every other turn", async () => {
    const session = open({ a: "0" });
    const agent = loggingAgent(session);
    const ends = [];
    for (let turn = 0; turn < 40; turn++) ends.push(await agent.turn(noise(50 * KB)));
    const assertSmall = async () => {
      const { sizeBytes, transcripts, deduplication, threads } = await session.call("stats");
      assert.ok(sizeBytes < 2600 * KB, `${sizeBytes}`);
      assert.ok(transcripts.bytes > 2000 * KB && transcripts.bytes < sizeBytes);
      assert.ok(deduplication.storedBytes + threads[0]!.bytes < 200 * KB);
    };
    await assertSmall();
    for (const { id } of ends.filter((_, index) => index % 2 === 0)) {
      const next = (await session.call("list", { limit: 100 })).find(({ parent }) => parent === id);
      for (const ref of [id, next!.id]) await session.call("delete", { ref });
    }
    await session.call("prune");
    await assertSmall();
    assert.deepEqual(await copyAt(session), agent.bytes());
  });

  it("read from the store only the piece that grew, and are verified as one log", async () => {
    const session = open({ a: "0" });
    const agent = loggingAgent(session);
    fs.writeFileSync(agent.path, randomBytes(6 * PIECE_SIZE + 100));
    await agent.turn("One");
    let read = 0;
    const disk = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      const result = proceed();
      if (name === "read" && path.endsWith(".pack")) read += result as number;
      return result;
    });
    await session.restart(disk.fs);
    await agent.turn("Two");
    assert.ok(read < PIECE_SIZE, `${read}`);
    assert.deepEqual(await copyAt(session), agent.bytes());
    const {
      ok,
      checked: { bytes },
    } = await session.call("verify");
    assert.ok(ok && bytes < 7 * PIECE_SIZE, `A verify of four copies hashed ${bytes} bytes`);
  });

  it("follow a log that is rewritten in place, replaced by a smaller one, or gone", async () => {
    const session = open({ a: "0" });
    const agent = loggingAgent(session);
    fs.writeFileSync(agent.path, randomBytes(3 * PIECE_SIZE));
    const kept = new Map<string, Buffer>();
    const turn = async () => kept.set((await agent.turn("Next")).id, agent.bytes());
    await turn();
    fs.writeFileSync(agent.path, agent.bytes().fill(0, PIECE_SIZE + 5, PIECE_SIZE + 9));
    await turn();
    const full = agent.bytes();
    fs.writeFileSync(agent.path, "{}\n");
    await turn();
    fs.writeFileSync(agent.path, full);
    await turn();
    const last = agent.bytes();
    fs.rmSync(agent.path);
    await agent.tell({ kind: "prompt", prompt: "Gone" });
    kept.set((await agent.end()).id, last);
    await session.call("prune");
    for (const [ref, bytes] of kept) assert.ok((await copyAt(session, ref)).equals(bytes));
  });

  it("store a damaged piece again at the next turn", async () => {
    const session = open({ a: "0" });
    const agent = loggingAgent(session);
    fs.writeFileSync(agent.path, randomBytes(2 * PIECE_SIZE));
    await agent.turn("One");
    damageObject(await session.storePath(), hashOf(agent.bytes().subarray(0, PIECE_SIZE)));
    await session.restart();
    assert.equal((await session.call("verify")).ok, false);
    await session.save();
    await agent.turn("Two");
    await assertWhole(session);
  });

  for (const [call, nth, code] of [
    ["stat", 1, "ELOOP"],
    ["open", 1, "EACCES"],
    ["open", 1, "ENOENT"],
    ["fstat", 1, "EIO"],
    ["read", 2, "EIO"],
    ["read", 2, "cut short"],
    ["close", 1, "EIO"],
  ] as const) {
    it(`cost no checkpoint when ${call} gives ${code}`, async () => {
      const session = open({ a: "0" });
      const agent = loggingAgent(session);
      fs.writeFileSync(agent.path, randomBytes(2 * PIECE_SIZE));
      let count = 0;
      const disk = intercept(nodeFileSystem, ({ name, path }, proceed) => {
        if (name !== call || path !== agent.path || ++count !== nth) return proceed();
        if (code === "cut short") return 0;
        if (name === "close") proceed();
        throw systemError(code);
      });
      await session.restart(disk.fs);
      await agent.tell({ kind: "prompt", prompt: "Go" });
      const [start] = await session.call("list");
      assert.deepEqual([start!.turn!.role, start!.transcript], ["start", null]);
      assert.match(session.notices.join(), /The transcript was not copied/);
      await agent.end();
      assert.ok((await copyAt(session)).equals(agent.bytes()));
    });
  }

  it("cost no checkpoint when the log is too large, or is no file", async () => {
    const session = open({ a: "0" });
    const agent = loggingAgent(session);
    agent.log("");
    fs.truncateSync(agent.path, 257 * PIECE_SIZE);
    await agent.tell({ kind: "prompt", prompt: "Go" });
    await agent.tell({ kind: "turn-end" }, session.root);
    const copies = (await session.call("list")).map(({ transcript }) => transcript);
    assert.deepEqual(copies, [null, null]);
    assert.deepEqual(session.notices, ["The transcript was not copied: it is over 256 MB."]);
  });

  it("age out with their turns, the last of a session too", async () => {
    const session = open({ a: "0" });
    await set(session, "retention.maxAge", "1h");
    await loggingAgent(session).turn("AGED");
    session.write({ a: "1" });
    await session.save();
    clock.move(1);
    await session.call("prune");
    assert.ok(!everyByteUnder(await session.storePath()).includes("AGED"));
    await loggingAgent(session).turn("Resumed");
    assert.match(String(await copyAt(session)), /AGED/);
    await assertWhole(session);
  });

  describe("in a store that is over its budget", () => {
    /** Six turns in two sessions. Each leaves a version of 100 KB, and logs `logged` bytes. */
    async function sixTurns(logged: number, budget: string) {
      const session = open({ a: "0" });
      await set(session, "retention.maxSize", budget);
      if (logged === 0) await set(session, "agents.transcripts", "off");
      const agents = [loggingAgent(session, "old"), loggingAgent(session, "new")];
      const ends = [];
      for (const agent of agents)
        for (let turn = 0; turn < 3; turn++) {
          await agent.begin();
          session.write({ a: randomBytes(100 * KB) });
          agent.log(noise(logged));
          ends.push(await agent.end());
        }
      return { session, ends, agent: agents[1]! };
    }

    it("go before any version of a file, the oldest first, even from a pinned checkpoint", async () => {
      const { session, ends } = await sixTurns(200 * KB, "1900KB");
      await session.call("pin", { ref: ends[2]!.id, pinned: true });
      const plan = await session.call("prune", { dryRun: true });
      const done = await session.call("prune");
      assert.deepEqual([done.removed, done.versions, done.transcripts], [[], [], plan.transcripts]);
      assert.ok(done.transcripts > 0 && done.sizeBytes < 1900 * KB * 0.8);
      const kept = await Promise.all(ends.map((end) => hasCopy(session, end)));
      assert.deepEqual(kept.slice(2), [false, true, true, true]);
      assert.equal((await session.call("prune")).transcripts, 0);
      await assertWhole(session);
    });

    it("cost the history nothing that it would have kept without them", async () => {
      const removedWith = async (logged: number) => {
        const { session } = await sixTurns(logged, "600KB");
        const { removed, warnings } = await session.call("prune");
        const { transcripts } = await session.call("stats");
        return [removed.length, warnings, transcripts];
      };
      const without = await removedWith(0);
      assert.ok(without[0] > 0);
      assert.deepEqual(await removedWith(300 * KB), without);
    });

    it("are not copied again until there is room", async () => {
      const { session, agent } = await sixTurns(400 * KB, "1MB");
      await session.call("prune");
      assert.equal((await agent.turn("More")).transcript, null);
      assert.ok((await session.call("stats")).sizeBytes < 1024 * KB);
      await set(session, "retention.maxSize", null);
      await agent.turn("Again");
      assert.ok((await copyAt(session)).equals(agent.bytes()));
      await assertWhole(session);
    });
  });
});
