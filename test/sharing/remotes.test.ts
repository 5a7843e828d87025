import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { startPostgres, startRedis, type TestServer } from "../support/servers";
import { flip } from "../support/store-damage";
import { lines } from "../travel/agents";
import { addRemote, assertWhole, directoryRemote, everythingAt, labelsByThread } from "./machines";
import { Relay } from "./relay";

const SERVERS = { "a directory": undefined, PostgreSQL: startPostgres, Redis: startRedis };

for (const [kind, start] of Object.entries(SERVERS)) {
  describe(`push and pull with ${kind}`, () => {
    const open = useEngine();
    let server: TestServer | undefined;
    let projects = 0;
    before(async () => void (server = await start?.()));
    after(() => server?.stop());

    async function team(count: number, files = {}, reword = (url: string) => url) {
      const machines = Array.from({ length: count }, () => open(files));
      const url = server?.url(`project-${++projects}`) ?? directoryRemote(machines[0]);
      for (const machine of machines) {
        Object.assign(machine.env, { CHECKPOINT_PASSWORD_ORIGIN: server?.password });
        await addRemote(machine, reword(url));
      }
      return machines;
    }

    async function saveAndPush(machine: Session, label: string, files = {}) {
      machine.write(files);
      await machine.save(label);
      return machine.call("push");
    }

    it("sends and fetches only what is missing", async () => {
      const [laptop, desktop] = await team(2);
      const large = noise(2 * PIECE_SIZE + 9, "large");
      await saveAndPush(laptop, "one", { "src/a": "a", "docs/b": "b", large });
      await desktop.call("pull");
      const pushed = await saveAndPush(laptop, "two", {
        "src/a": "A",
        large: Buffer.concat([large, Buffer.from("more")]),
      });
      const pulled = await desktop.call("pull");
      // The file and its two trees, and the last piece and its list.
      assert.deepEqual([pushed.pushed, pushed.objects, pulled.objects], [pulled.added, 5, 5]);
      assert.deepEqual([(await laptop.call("push")).objects, (await desktop.call("push")).pushed], [0, []]);
      const again = await desktop.call("pull");
      assert.deepEqual([again.added, again.known, again.objects], [[], 2, 0]);
      assert.deepEqual(desktop.snapshot(), {});
      await desktop.call("restore", { ref: "latest" });
      assert.deepEqual(desktop.snapshot(), laptop.snapshot());
      await assertWhole(desktop);
    });

    it("keeps both machines' work on one thread, as a thread to merge, round after round", async () => {
      const [laptop, desktop] = await team(2, { a: lines(20) });
      await saveAndPush(laptop, "base");
      await desktop.call("pull");
      await desktop.call("restore", { ref: "latest" });
      const edits = {};
      for (const round of [1, 2, 3]) {
        await saveAndPush(laptop, `l${round}`, { a: lines(20, { ...edits, [2 * round]: "laptop" }) });
        await saveAndPush(desktop, `d${round}`, { a: lines(20, { ...edits, [10 + 2 * round]: "desktop" }) });
        Object.assign(edits, { [2 * round]: "laptop", [10 + 2 * round]: "desktop" });
        for (const machine of [laptop, desktop]) {
          const { threads } = await machine.call("pull");
          assert.deepEqual(
            threads.map(({ name, next }) => [name, next]),
            [["main@origin", "merge"]],
          );
          assert.deepEqual((await machine.call("merge", { name: "main@origin" })).conflicts, []);
          assert.equal(machine.read("a"), lines(20, edits));
        }
      }
      assert.deepEqual(await labelsByThread(laptop), {
        main: ["base", "l1", "l2", "l3"],
        "main@origin": ["d1", "d2", "d3"],
      });
      await Promise.all([laptop, desktop].map(assertWhole));
    });

    it("loses nothing to eight pushers at once", async () => {
      const shared = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`shared/${at}`, `${at}`]));
      const [reader, ...pushers] = await team(9, shared);
      for (const [at, pusher] of pushers.entries()) {
        pusher.write({ own: `${at}` });
        await pusher.save(`${at}`);
      }
      await Promise.all(pushers.map((pusher) => pusher.call("push")));
      assert.equal((await reader.call("pull")).threads.length, 8);
      for (const [at, pusher] of pushers.entries()) {
        await reader.call("restore", { ref: `${at}` });
        assert.deepEqual(reader.snapshot(), pusher.snapshot());
      }
    });

    it("heals a damaged object from the remote", async () => {
      const [laptop] = await team(1);
      const lost = noise(3000, "lost");
      await saveAndPush(laptop, "one", { a: lost, b: "b" });
      laptop.write({ a: "replaced" });
      flip(join(await laptop.storePath(), "packs/00000001.pack"), 1000);
      await laptop.restart();
      assert.equal((await laptop.call("verify")).ok, false);
      const { ok, healed, repairs } = await laptop.call("verify", { repair: true });
      assert.deepEqual([ok, healed.length], [true, 1]);
      assert.match(repairs[0], /^Fetched \d objects? from "origin"/);
      await laptop.call("restore", { ref: "one" });
      assert.deepEqual(fs.readFileSync(laptop.path("a")), lost);
    });

    if (!start) return;

    it("lists nothing when the server is killed mid-push, and resumes both ways", async () => {
      const relay = await Relay.start(server.port);
      try {
        const [laptop, desktop] = await team(2, {}, (url) =>
          url.replace(`:${server.port}`, `:${relay.port}`),
        );
        laptop.write({ large: noise(20 * PIECE_SIZE, "resumed") });
        await laptop.save("one");
        const kill = () => server.kill().then(() => relay.cut());
        relay.after(14 * PIECE_SIZE, kill);
        await assert.rejects(laptop.call("push"), { code: "REMOTE_UNAVAILABLE" });
        await server.restart();
        assert.deepEqual((await desktop.call("pull")).added, []);
        const pushed = await laptop.call("push");
        assert.ok(pushed.pushed.length === 1 && pushed.bytes < 17 * PIECE_SIZE, `${pushed.bytes}`);

        relay.after(14 * PIECE_SIZE, kill);
        await assert.rejects(desktop.call("pull"), { code: "REMOTE_UNAVAILABLE" });
        assert.deepEqual(await desktop.call("list", { all: true }), []);
        await server.restart();
        await desktop.restart();
        const pulled = await desktop.call("pull");
        assert.ok(pulled.added.length === 1 && pulled.bytes < 17 * PIECE_SIZE, `${pulled.bytes}`);
        await desktop.call("restore", { ref: "one" });
        assert.deepEqual(desktop.snapshot(), laptop.snapshot());
      } finally {
        relay.close();
      }
    });

    it("takes a password from the caller, the editor or the environment, and keeps it nowhere", async () => {
      const [laptop] = await team(1, { a: "a" });
      await laptop.save();
      Object.assign(laptop.env, { CHECKPOINT_PASSWORD_ORIGIN: "WRONG-PASSWORD" });
      const error = await laptop.call("push").catch((thrown) => thrown);
      assert.deepEqual([error.code, /CHECKPOINT_PASSWORD_ORIGIN/.test(error.hint)], ["REMOTE_DENIED", true]);
      const said =
        JSON.stringify([error, await laptop.call("doctor"), laptop.notices]) +
        everythingAt(laptop.env.CHECKPOINT_HOME);
      await laptop.call("push", { passwords: { CHECKPOINT_PASSWORD_ORIGIN: server.password } });
      await laptop.connect({ storedPassword: () => Promise.resolve(server.password) }).call("pull", {});
      assert.doesNotMatch(
        said + everythingAt(laptop.env.CHECKPOINT_HOME),
        new RegExp(`WRONG-PASSWORD|${server.password}`),
      );
    });

    if (start !== startRedis) return;

    it("does not send again what has expired, unless it is a thread's newest", async () => {
      const [laptop] = await team(1, {}, (url) => `${url}&expiry=2s`);
      await saveAndPush(laptop, "one", { a: "1" });
      await saveAndPush(laptop, "two", { b: "2" });
      while ((await laptop.call("probeRemote")).checkpoints > 0) await sleep(100);
      assert.deepEqual((await laptop.call("push")).pushed, [(await laptop.call("overview")).head]);
    });
  });
}

describe("remotes", () => {
  const open = useEngine();

  async function pair(choices = {}) {
    const [laptop, desktop] = [open({ a: lines(20) }), open({ a: lines(20) })];
    for (const each of [laptop, desktop]) await addRemote(each, directoryRemote(laptop), choices);
    return [laptop, desktop];
  }

  it("finds the merge base of a folder that had a history of its own, and restored ours", async () => {
    const [laptop, desktop] = await pair();
    await desktop.call("save", { type: "auto", label: "baseline" });
    laptop.write({ a: lines(20, { 1: "one" }) });
    await laptop.save("work");
    await laptop.call("push");
    assert.equal((await desktop.call("pull")).threads[0].next, "restore");
    await desktop.call("restore", { ref: "main@origin" });
    desktop.write({ a: lines(20, { 1: "one, improved" }) });
    await desktop.save();
    await desktop.call("push");
    laptop.write({ a: lines(20, { 1: "one", 20: "twenty" }) });
    assert.equal((await laptop.call("pull")).threads[0].next, "merge");
    await laptop.call("merge", { name: "main@origin" });
    assert.equal(laptop.read("a"), lines(20, { 1: "one, improved", 20: "twenty" }));
  });

  it("passes on a later label and check result, and does not bring back what was deleted here", async () => {
    const [laptop, desktop] = await pair();
    const [first, second] = [await laptop.save(), await laptop.save()];
    await laptop.call("push");
    await desktop.call("pull");
    await desktop.call("delete", { ref: first.id });
    await laptop.call("label", { ref: second.id, label: "named" });
    const { run } = await laptop.call("commandStarted", { command: "npm test", directory: laptop.folder });
    await laptop.call("commandEnded", { run, exitCode: 0, endedAt: Date.now() });
    assert.equal((await laptop.call("push")).updated, 1);
    assert.equal((await desktop.call("pull")).completed, 1);
    assert.equal((await desktop.call("show", { ref: "named" })).check.result, "passed");
    await assert.rejects(desktop.call("show", { ref: first.id }), /was deleted/);
    await desktop.call("label", { ref: "named", label: "ours" });
    assert.equal((await desktop.call("push")).updated, 0);
  });

  it("keeps to its threads and its project", async () => {
    const [laptop, desktop] = await pair({ threads: ["share/*"] });
    await laptop.save("private");
    await laptop.call("fork", { name: "share/idea" });
    await laptop.save("shared");
    await laptop.call("push");
    await addRemote(desktop, `${directoryRemote(laptop)}?project=other`, {}, "other");
    assert.deepEqual((await desktop.call("pull", { name: "other" })).added, []);
    await desktop.call("changeRemote", { name: "origin", threads: [] });
    await desktop.call("pull");
    assert.deepEqual(await labelsByThread(desktop), { "share/idea": ["shared"] });
  });

  it("is added by no setting or workspace file, and never with a password or inside the folder", async () => {
    const session = open({ ".checkpoint.json": '{"remotes": [{"name": "x", "url": "file:///tmp/x"}]}' });
    for (const url of [
      "postgres://me:HUNTER2@db/x",
      "redis://db?password=HUNTER2",
      "HUNTER2",
      pathToFileURL(session.path("sub")).href,
    ]) {
      const error = await session.call("addRemote", { name: "origin", url }).catch((thrown) => thrown);
      assert.deepEqual([error.code, JSON.stringify(error).includes("HUNTER2")], ["INVALID_INPUT", false]);
    }
    assert.deepEqual(await session.call("stores"), []);
    await assert.rejects(session.call("setConfig", { key: "remotes", value: "[]" }), {
      code: "INVALID_INPUT",
    });
    await session.save();
    await assert.rejects(session.call("push"), /has no remote/);
  });
});
