import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { FINE_TICK_MS } from "../../src/workspace/rules/stamp";
import { isInFolder, isWrite, Seam, type Call } from "../hazards/seam";
import { summarize, useEngine, type Session } from "../support/engine";
import { copyOut, insert, rowsIn, rowsSaved, SPILL, sql, TABLE, useSqlite, WAL } from "../support/sqlite";

/** After this, the files are read in place and known by their stamps. */
const settle = () => sleep(2 * FINE_TICK_MS);

const savedBytes = async (session: Session, ref: string, path = "dev.db") =>
  readFileSync(await copyOut(session, { kind: "checkpoint", ref }, path));

async function saveAndShow(session: Session) {
  const saved = await session.call("save");
  return { ...saved, changes: (await session.call("show", { ref: saved.checkpoint.id })).changes };
}

/** Matches the nth call of a kind on a file. */
function nth(count: number, name: string, path: string) {
  return (call: Call) => call.name === name && call.path === path && --count === 0;
}

describe("Saving a SQLite database", () => {
  const connect = useSqlite();
  const open = useEngine();

  it("stores one with no logs byte for byte", async () => {
    const session = open();
    sql(session.path("dev.db"), WAL + TABLE + insert(50));
    const { id } = await session.save();
    assert.deepEqual(await savedBytes(session, id), readFileSync(session.path("dev.db")));
  });

  for (const [name, rules] of [
    ["side files that are ignored", "*-wal\n*-shm\n"],
    ["side files that are not", ""],
  ] as const) {
    it(`holds the rows in the log, only reads, and lists nothing, with ${name}`, async () => {
      const session = open({ ".gitignore": rules });
      await connect(session.path("state"), WAL + TABLE + insert(200));
      const seam = await Seam.on(session);
      const { checkpoint, skipped, changes } = await saveAndShow(session);
      assert.deepEqual(seam.calls.filter(isInFolder).filter(isWrite), []);
      assert.equal(await rowsSaved(session, checkpoint.id, "state"), 200);
      assert.deepEqual(summarize(changes), ["added .gitignore", "added state"]);
      assert.deepEqual([skipped, checkpoint.skippedCount], [[], 0]);
      assert.deepEqual((await session.call("coverage")).unprotected, []);
    });
  }

  for (const [place, path, rules, rowBytes] of [
    ["a project file", "dev.db", "*-wal", 200],
    // Over the limit for other ignored files, with nearly all of it in the log.
    ["an ignored file", "dev.db", "*.db", 30_000],
    ["in an ignored folder", "data/dev.db", "data/", 200],
  ] as const) {
    it(`sees a commit that touches only the log, and otherwise does not read it again, as ${place}`, async () => {
      const session = open({ ".gitignore": rules, "data/": "" });
      const setUp = `${WAL} pragma wal_autocheckpoint = 0; ${TABLE} ${insert(200, rowBytes)}`;
      const writer = await connect(session.path(path), setUp);
      await settle();
      const { id } = await session.save();
      const seam = await Seam.on(session);
      const calls = await seam.record(() => session.save());
      assert.deepEqual(
        calls.filter((call) => call.name === "open" && call.path === `${path}-wal`),
        [],
      );
      await writer.run(insert(1));
      const { checkpoint, skipped } = await session.call("save");
      assert.deepEqual(
        [await rowsSaved(session, id, path), await rowsSaved(session, checkpoint.id, path)],
        [200, 201],
      );
      assert.deepEqual(
        skipped.filter((each) => each.kept !== true),
        [],
      );
    });
  }

  it("sees no change when the log is folded in, or the database is closed or opened", async () => {
    const session = open();
    const writer = await connect(
      session.path("dev.db"),
      WAL + TABLE + insert(300) + "delete from t where id > 100; vacuum;",
    );
    const { id } = await session.save();
    for (const step of [
      () => writer.run("pragma wal_checkpoint(passive);"),
      () => writer.run("pragma wal_checkpoint(truncate);"),
      () => writer.close(),
      () => connect(session.path("dev.db"), "select count(*) from t;"),
    ]) {
      await step();
      assert.equal((await session.call("save", { type: "auto" })).created, false);
    }
    assert.deepEqual(await savedBytes(session, id), readFileSync(session.path("dev.db")));
  });

  for (const [mode, setUp] of Object.entries({
    wal: WAL,
    "wal with 64 KB pages": `pragma page_size = 65536; ${WAL}`,
    delete: "",
    truncate: "pragma journal_mode = truncate;",
    persist: "pragma journal_mode = persist; pragma page_size = 512;",
    "persist without syncs": "pragma journal_mode = persist; pragma synchronous = off;",
  })) {
    it(`leaves out a transaction that is on disk and not committed, in mode ${mode}`, async () => {
      const session = open();
      const database = session.path("dev.db");
      // The first update leaves records in a journal that persists.
      const writer = await connect(
        database,
        setUp + TABLE + insert(3000) + "update t set text = text || 'x';",
      );
      await writer.run(SPILL + insert(500));
      const files = readdirSync(session.folder).map((name) => readFileSync(session.path(name)));
      assert.ok(Buffer.concat(files).includes("uncommitted"));
      await writer.run("update t set text = text || 'y';");
      assert.equal(await rowsSaved(session, (await session.save()).id), 3000);

      await writer.crash();
      await settle();
      await session.restart();
      const { id } = await session.save();
      const live = readFileSync(await copyOut(session, { kind: "folder" }));
      assert.ok(live.equals(await savedBytes(session, id)));
      assert.equal(rowsIn(database), 3000);
      assert.ok(live.equals(readFileSync(database)), "SQLite's own recovery gives other bytes");
    });
  }

  it("stops at a frame that was only partly written", async () => {
    const session = open();
    const writer = await connect(session.path("dev.db"), WAL + TABLE + insert(200) + insert(100));
    await writer.crash();
    truncateSync(session.path("dev.db-wal"), statSync(session.path("dev.db-wal")).size - 100);
    assert.equal(await rowsSaved(session, (await session.save()).id), 200);
  });

  it("lets a super-journal say whether a transaction on several databases committed", async () => {
    const session = open();
    const writer = await connect(session.path("dev.db"), TABLE + insert(100));
    // No writer can be stopped at the right instant, so its journal is copied before the commit, and finished here.
    await writer.run("pragma synchronous = off; begin;" + insert(50));
    const journal = readFileSync(session.path("dev.db-journal"));
    await writer.run("commit;");
    await writer.close();
    const name = Buffer.from(session.path("main.db-mj0123459AB"));
    const numbers = Buffer.alloc(12);
    numbers.writeUInt32BE(2 ** 30 / 4096 + 1, 0);
    numbers.writeUInt32BE(name.length, 4);
    numbers.writeUInt32BE(
      name.reduce((sum, byte) => sum + byte),
      8,
    );
    const trailer = [numbers.subarray(0, 4), name, numbers.subarray(4), journal.subarray(0, 8)];
    session.write({ "dev.db-journal": Buffer.concat([journal, ...trailer]), "main.db-mj0123459AB": "x" });
    const { checkpoint, changes } = await saveAndShow(session);
    assert.deepEqual(summarize(changes), ["added dev.db"]);
    assert.equal(await rowsSaved(session, checkpoint.id), 100);

    session.remove("main.db-mj0123459AB");
    const saved = await rowsSaved(session, (await session.save()).id);
    assert.deepEqual([saved, rowsIn(session.path("dev.db"))], [150, 150]);
  });

  describe("when a writer steps in during the read", () => {
    const REWRITE = "update t set text = hex(randomblob(101)) where id % 50 = 0;";
    const steps = {
      "folds the log in": `${REWRITE} pragma wal_checkpoint(passive);`,
      "starts the log again": `${REWRITE} pragma wal_checkpoint(restart); update t set text = '' where id = 9000;`,
      "empties the log": `${REWRITE} pragma wal_checkpoint(truncate);`,
      "starts the log again twice": `pragma wal_checkpoint(restart); ${REWRITE}`.repeat(2),
    };
    for (const [name, step] of Object.entries(steps)) {
      it(`and ${name}, whether it is read in place or from a copy`, async () => {
        const session = open();
        const database = session.path("dev.db");
        await connect(database, WAL + TABLE + insert(12000) + "pragma wal_checkpoint(truncate);" + REWRITE);
        await settle();
        const seam = await Seam.on(session);
        // The first disturbs the read in place, and the second the copy that follows.
        const moments = [nth(3, "read", "dev.db"), nth(8, "read", "dev.db")];
        let rows = 12000;
        seam.before = (call) => {
          if (!moments.map((isMoment) => isMoment(call)).includes(true)) return;
          sql(database, insert(100) + step);
          rows += 100;
        };
        const { id } = await session.save();
        assert.equal(rows, 12200);
        const digest = "pragma integrity_check; select hex(sha3_query('select * from t'));";
        assert.equal(
          sql(await copyOut(session, { kind: "checkpoint", ref: id }), digest),
          sql(database, digest),
        );
      });
    }

    it("and goes from one open transaction to the next in the same journal", async () => {
      const session = open();
      const begin = "begin; update t set text = char(unicode(text) + 1) || substr(text, 2);";
      const setUp = `pragma journal_mode = persist; pragma cache_size = -200; ${TABLE} ${insert(12000)}`;
      const writer = await connect(session.path("dev.db"), setUp + begin);
      await settle();
      const seam = await Seam.on(session);
      const moments = [nth(3, "read", "dev.db"), nth(8, "read", "dev.db")];
      seam.before = (call) => {
        if (!moments.map((isMoment) => isMoment(call)).includes(true)) return;
        // The next journal has only the end of the table, so it cannot mend the start of the copy.
        writer.runAndBlock(
          `commit; ${begin} commit; ${begin.replace(/;$/, " where id > 9000;")}`,
          session.root,
        );
      };
      const copy = await copyOut(session, { kind: "checkpoint", ref: (await session.save()).id });
      const versions = "pragma integrity_check; select distinct substr(text, 1, 1) from t order by id;";
      assert.equal(sql(copy, versions), "ok\n3\n4");
    });

    it("and commits through a journal, growing the file", async () => {
      const session = open();
      sql(session.path("dev.db"), TABLE + insert(12000));
      await settle();
      const seam = await Seam.on(session);
      const commit = () => sql(session.path("dev.db"), insert(100));
      const { id } = await seam.interrupt(nth(3, "read", "dev.db"), commit, () => session.save());
      assert.equal(await rowsSaved(session, id), 12100);
    });
  });

  it("names a database whose log cannot be read, and does not save it without", async () => {
    const session = open();
    await connect(session.path("dev.db"), WAL + TABLE + insert(200));
    const seam = await Seam.on(session);
    seam.before = ({ name, path }) => {
      if (name === "open" && path === "dev.db-wal")
        throw Object.assign(new Error("EIO"), { code: "EIO", syscall: name });
    };
    assert.deepEqual(summarize((await session.call("save")).skipped), ["unreadable dev.db"]);
  });

  it("counts the log toward the size limit", async () => {
    const session = open();
    await connect(session.path("dev.db"), WAL + TABLE + insert(6000));
    await session.call("setConfig", { key: "maxFileSize", value: "1MB" });
    assert.deepEqual(summarize((await session.call("save")).skipped), ["too-large dev.db"]);
  });

  it("saves files that only have such names, and the log of an encrypted database, like any others", async () => {
    const session = open({
      "travel-journal": "Day 1",
      notes: "a",
      "notes-wal": "b",
      "secret.db": Buffer.alloc(1024, 7),
    });
    await connect(session.path("dev.db"), WAL + TABLE);
    copyFileSync(session.path("dev.db-wal"), session.path("secret.db-wal"));
    const long = "n".repeat(255);
    copyFileSync(session.path("dev.db"), session.path(long));
    rmSync(session.path("dev.db"));
    const { changes, skipped } = await saveAndShow(session);
    const paths = [long, "notes", "notes-wal", "secret.db", "secret.db-wal", "travel-journal"];
    assert.deepEqual([changes.map(({ path }) => path), skipped], [paths, []]);
  });
});
