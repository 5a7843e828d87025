import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { WarmEngine } from "../../src/service/warm/warm-engine";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { eventually } from "../host/eventually";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { startRedis, type TestServer } from "../support/servers";
import { addRemote, assertWhole, directoryRemote } from "./machines";
import { Relay } from "./relay";

describe("pushing beside other work", () => {
  const running: { close(): unknown }[] = [];
  afterEach(() => Promise.all(running.splice(0).map((each) => each.close())));
  const open = useEngine();
  let server: TestServer;
  before(async () => void (server = await startRedis()));
  after(() => server.stop());

  function machine(files = {}) {
    const session = open(files);
    Object.assign(session.env, { REDISCLI_AUTH: server.password });
    return session;
  }

  async function warm(session: Session) {
    const onNotice = (message: string) => void session.notices.push(message);
    const engine = new WarmEngine({
      folder: session.folder,
      environment: session.env,
      onNotice,
      onChange() {},
    });
    running.push(engine);
    await engine.call("overview", {});
    await engine.start();
    return engine;
  }

  const listed = async (session: Session, name: string) =>
    (await session.call("probeRemote", { name })).checkpoints;

  it("mirrors to each remote by itself: one that is silent, then down, holds nothing up and catches up", async () => {
    const laptop = machine({ a: "1" });
    await addRemote(laptop, server.url("mirrored"), { mirror: true }, "team");
    await addRemote(laptop, directoryRemote(laptop), { mirror: true, threads: ["main"] }, "disk");
    await laptop.call("addRemote", {
      name: "unagreed",
      url: directoryRemote(laptop, "unagreed"),
      mirror: true,
    });
    server.pause();
    const engine = await warm(laptop);
    await engine.call("save", {});
    await eventually(async () => assert.equal(await listed(laptop, "disk"), 1));
    await laptop.save("from another process");
    await eventually(async () => assert.equal(await listed(laptop, "disk"), 2));

    await server.kill();
    await eventually(async () =>
      assert.equal((await laptop.call("stats")).remotes[0].failure?.code, "REMOTE_UNAVAILABLE"),
    );
    const { ok, checks } = await laptop.call("doctor");
    const remotes = checks.filter(({ name }) => name.startsWith("Remote"));
    assert.deepEqual([ok, remotes.map(({ status }) => status)], [true, ["warning", "ok", "warning"]]);
    assert.match(remotes[0].message, /^Unhealthy/);

    await server.restart();
    await eventually(async () => assert.equal((await laptop.call("remotes"))[0].failure, null));
    await eventually(async () => assert.equal(await listed(laptop, "team"), 2));
    assert.equal(laptop.notices.length, 1);
    assert.equal(fs.existsSync(join(laptop.root, "unagreed")), false);
  });

  async function throughRelay(project: string) {
    const relay = await Relay.start(server.port);
    running.push(relay);
    const pair = [machine(), machine()];
    for (const each of pair)
      await addRemote(each, server.url(project).replace(`:${server.port}`, `:${relay.port}`));
    return { relay, laptop: pair[0], desktop: pair[1] };
  }

  it("lists only whole checkpoints when a save and a prune run during a push", async () => {
    const { relay, laptop, desktop } = await throughRelay("pruned-push");
    laptop.write({ large: noise(16 * PIECE_SIZE, "pruned") });
    const doomed = await laptop.save("doomed");
    laptop.write({ large: "small" });
    await laptop.save("kept");
    const other = laptop.connect();
    let freedBytes = 0;
    relay.after(PIECE_SIZE, async () => {
      await other.call("save", { label: "meanwhile" });
      await other.call("delete", { ref: doomed.id });
      ({ freedBytes } = await other.call("prune", {}));
    });
    await laptop.call("push");
    assert.ok(freedBytes > 15 * PIECE_SIZE);
    await desktop.call("pull");
    await desktop.call("restore", { ref: "kept" });
    assert.deepEqual(desktop.snapshot(), laptop.snapshot());
    await Promise.all([laptop, desktop].map(assertWhole));
    assert.deepEqual((await laptop.call("overview")).warnings, []);
  });

  it("sends nothing that was forgotten during the push", async () => {
    const { relay, laptop, desktop } = await throughRelay("forgotten-push");
    laptop.write({ large: noise(16 * PIECE_SIZE, "slow") });
    await laptop.save();
    laptop.write({ secret: "hunter2" });
    await laptop.save("with the secret");
    await laptop.call("read", { side: { kind: "checkpoint", ref: "latest" }, path: "secret" });
    relay.after(PIECE_SIZE, () =>
      laptop.connect().call("forget", { what: { kind: "path", path: "secret" } }),
    );
    await laptop.call("push");
    assert.deepEqual((await desktop.call("pull")).withheldPaths, ["secret"]);
    await Promise.all([laptop, desktop].map(assertWhole));
  });

  it("fetches what a prune took away while a pull was counting on it", async () => {
    const { relay, laptop, desktop } = await throughRelay("pruned-pull");
    const shared = noise(PIECE_SIZE, "shared");
    laptop.write({ shared, large: noise(4 * PIECE_SIZE, "pulled") });
    await laptop.save("theirs");
    await laptop.call("push");
    desktop.write({ shared });
    const doomed = await desktop.save();
    desktop.remove("shared");
    await desktop.save();
    await desktop.call("delete", { ref: doomed.id });
    let freedBytes = 0;
    relay.after(PIECE_SIZE, async () => ({ freedBytes } = await desktop.connect().call("prune", {})));
    await desktop.call("pull");
    assert.ok(freedBytes > PIECE_SIZE / 2);
    await desktop.call("restore", { ref: "theirs" });
    assert.deepEqual(desktop.snapshot(), laptop.snapshot());
    await assertWhole(desktop);
  });
});
