// A commit may touch only the log. Each of the scan's short cuts has to notice it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PathFilter } from "../../src/service/automation/path-filter";
import { useEngine } from "../support/engine";
import { insert, sql, TABLE, useSqlite, WAL } from "../support/sqlite";
import { Scanning, settle } from "../workspace/scanning";

const IGNORING = { ".gitignore": "*-wal\n*-shm\n", "data/": "" };
const PATH = "data/dev.db";

describe("Noticing a commit to a database", () => {
  const connect = useSqlite();
  const open = useEngine();

  it("in a scan that has heard only of the log", async () => {
    const session = open({ ...IGNORING, unheard: "" });
    sql(session.path(PATH), WAL + TABLE);
    const scanning = new Scanning(session);
    scanning.scanner.feed = { take: async () => ({ paths: [`${PATH}-wal`], directories: [] }) };
    await settle();
    await scanning.save();
    const hashes = [scanning.content(PATH).hash];
    const writer = await connect(session.path(PATH), "");
    for (const step of [
      () => writer.run(insert(1)),
      () => writer.run(insert(1)),
      () => writer.crash().then(() => session.remove(`${PATH}-wal`, `${PATH}-shm`)),
    ]) {
      await step();
      await settle();
      await scanning.save({ mayTrustEvents: true });
      assert.ok(!scanning.pathsOf("lstat").includes("unheard"), "it scanned everything");
      hashes.push(scanning.content(PATH).hash);
    }
    assert.deepEqual(
      hashes.map((hash) => hashes.indexOf(hash)),
      [0, 1, 2, 0],
    );
  });

  it("with a second thread that looks and reads ahead", async () => {
    const session = open(IGNORING);
    const script = join(session.root, "thread.cjs");
    const modules = ["tsx/cjs", "../../src/service/warm/scan-thread-main"].map((name) =>
      require.resolve(name),
    );
    writeFileSync(script, modules.map((path) => `require(${JSON.stringify(path)});`).join("\n"));
    const scanning = new Scanning(session, { thread: { script, fromFiles: 0, onFailure: assert.ifError } });
    const writer = await connect(session.path(PATH), WAL + TABLE);
    try {
      for (let commits = 0; commits < 2; commits++) {
        await writer.run(insert(30));
        await settle();
        await scanning.scan();
        assert.equal(scanning.content(PATH).hash, undefined);
        scanning.scanner.readAhead();
        const result = await scanning.read(PATH);
        const alone = new Scanning(session);
        await alone.scan();
        assert.deepEqual(result, await alone.read(PATH));
        await scanning.scan();
        assert.equal(scanning.content(PATH).hash, alone.content(PATH).hash);
      }
    } finally {
      scanning.scanner.close();
    }
  });

  it("in the events that start an automatic checkpoint", async () => {
    const session = open(IGNORING);
    await connect(session.path(PATH), WAL + TABLE);
    await session.save();
    const [filter, config] = [new PathFilter(session.client.openEngine!), await session.call("getConfig")];
    const paths = [`${PATH}-wal`, `${PATH}-shm`, "data/other.db-wal"];
    assert.deepEqual(
      paths.map((path) => filter.matters(path, config)),
      [true, false, false],
    );
  });
});
