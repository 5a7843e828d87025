import assert from "node:assert/strict";
import { isIncludable } from "../../src/model/inclusion";
import { restore, stored } from "../hazards/steps";
import { summarize, useEngine } from "../support/engine";
import { shell } from "../turns/rig";

const POSTGRES = { "db/PG_VERSION": "16", "db/global/pg_control": "1", "db/base/1/PG_VERSION": "16" };
const SERVERS = {
  PostgreSQL: POSTGRES,
  MySQL: { "db/ibdata1": "1", "db/mysql/": "" },
  MongoDB: { "db/WiredTiger": "1", "db/WiredTiger.turtle": "1" },
};

describe("The data folder of a database server", () => {
  const open = useEngine();

  for (const [server, files] of Object.entries(SERVERS)) {
    it(`of ${server} is named with a way out, and is neither copied nor written`, async () => {
      const session = open({ "db/rows": "old" });
      const before = await session.save();
      session.write({ ...files, "db/rows": "new" });
      const now = session.snapshot();
      for (let saves = 0; saves < 2; saves++)
        assert.deepEqual(summarize((await session.call("save")).skipped), ["server-data db"]);
      const [{ detail, canInclude }] = (await session.call("coverage")).unprotected;
      assert.deepEqual([/^Dump the database/.test(detail), canInclude], [true, false]);
      assert.deepEqual(summarize((await restore(session, before)).skipped), ["server-data db"]);
      assert.deepEqual(session.snapshot(), now);
    });
  }

  it("is not kept when it is ignored, at any depth", async () => {
    const deeper = Object.entries(POSTGRES).map(([path, text]) => [`state/${path}`, text]);
    const session = open({
      ".gitignore": "/db\nstate",
      ...POSTGRES,
      ...Object.fromEntries(deeper),
      "state/note": "a",
    });
    const { checkpoint, skipped } = await session.call("save");
    assert.equal(skipped.find(({ path }) => path === "db").notKept, "server-data");
    assert.deepEqual(summarize(skipped.filter(isIncludable)), ["ignored state"]);
    const { unprotected } = await session.call("coverage");
    const named = unprotected.filter(({ detail }) => detail?.startsWith("Dump")).map(({ path }) => path);
    assert.deepEqual(named, ["db", "state/db"]);
    assert.equal(await stored(session, checkpoint.id, "state/note"), "a");
    for (const path of ["db/PG_VERSION", "state/db/PG_VERSION"])
      await assert.rejects(stored(session, checkpoint.id, path), /a database server's data folder/);
    session.write({ "db/global/pg_control": "2", "state/db/global/pg_control": "2" });
    const now = session.snapshot();
    await restore(session, checkpoint, { ignored: true });
    assert.deepEqual(session.snapshot(), now);
  });

  for (const [how, command] of Object.entries({
    "git tracks it": "git init -q && git add db",
    "a rule includes it": "echo '!db/' > .checkpointignore",
  })) {
    it(`is a fixture if ${how}, until a server runs in it`, async () => {
      const session = open(POSTGRES);
      shell(session, command);
      assert.equal(await stored(session, (await session.save()).id, "db/global/pg_control"), "1");
      session.write({ "db/postmaster.pid": "123" });
      assert.deepEqual(summarize((await session.call("save")).skipped), ["server-data db"]);
      session.remove("db/postmaster.pid");
      assert.deepEqual((await session.call("save")).skipped, []);
    });
  }

  it("is not made a fixture by a tracked .gitkeep", async () => {
    const session = open({ ".gitignore": "db/*", "db/.gitkeep": "", ...SERVERS.MySQL });
    shell(session, "git init -q && git add -f db/.gitkeep");
    assert.deepEqual(summarize((await session.call("save")).skipped), ["server-data db"]);
  });
});
