// Saves while SQLite commits without a pause in another process.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { summarize, useEngine } from "../support/engine";
import { copyOut, insert, sql, TABLE, useSqlite, WAL } from "../support/sqlite";

const RUNS = Number(process.env.CHECKPOINT_TEST_RUNS ?? 1);

/** Every transaction changes pages all over the file, and leaves the amounts adding up to the count. */
const LEDGER =
  "create table amounts(id integer primary key, amount, padding); create table commits(count); insert into commits values (0);";
const accounts = (count: number) =>
  `insert into amounts select value, 0, randomblob(1000) from generate_series(1, ${count});`;
const transaction = (count: number) =>
  `begin immediate; update commits set count = count + 1; ${insert(1)} delete from t where id < last_insert_rowid() - 500;` +
  `update amounts set amount = amount + 1 where id = (select count * 7919 % ${count} + 1 from commits); commit;`;
const AUDIT =
  "pragma integrity_check; select count - (select sum(amount) from amounts) from commits; select count from commits;";

/** A rollback journal covers one transaction, so the writer takes as long over one as a disk's flushes would. */
const SLOWLY = "select 1 from generate_series(1, 60000) where value < 0 + 0 * random();";

const WRITERS = {
  "WAL mode": { setUp: WAL, accounts: 3000, saves: 4 },
  "WAL mode, with a log that starts again every 100 pages": {
    setUp: `${WAL} pragma wal_autocheckpoint = 100;`,
    accounts: 1000,
    saves: 8,
  },
  "WAL mode, with a database that is too large to copy into memory": {
    setUp: WAL,
    accounts: 20_000,
    saves: 2,
  },
  "delete mode": { setUp: "", accounts: 1000, saves: 8 },
  "truncate mode": { setUp: "pragma journal_mode = truncate;", accounts: 1000, saves: 8 },
  "persist mode, with an exclusive lock": {
    setUp: "pragma journal_mode = persist; pragma locking_mode = exclusive;",
    accounts: 1000,
    saves: 8,
  },
};

describe("Saving a database under a busy writer", () => {
  const connect = useSqlite();
  const open = useEngine();

  for (const [mode, { setUp, accounts: count, saves }] of Object.entries(WRITERS)) {
    it(`stores a committed state every time, in ${mode}`, async () => {
      const session = open();
      const writer = await connect(session.path("dev.db"), setUp + TABLE + LEDGER + accounts(count));
      await writer.run(transaction(count));
      writer.repeat(transaction(count).replace("commit;", setUp.includes(WAL) ? "$&" : `${SLOWLY} $&`));
      const commits = [1];
      for (let save = 0; save < saves * RUNS; save++) {
        const { checkpoint, skipped } = await session.call("save");
        assert.deepEqual(summarize(skipped), []);
        const copy = await copyOut(session, { kind: "checkpoint", ref: checkpoint.id });
        const [verdict, difference, committed] = sql(copy, AUDIT).split("\n");
        rmSync(copy);
        assert.deepEqual([verdict, difference], ["ok", "0"]);
        assert.ok(Number(committed) >= commits.at(-1)!, "a commit was lost");
        commits.push(Number(committed));
      }
      assert.ok(writer.isRunning && commits.at(-1)! > commits[1]!, "the writer was not busy");
    });
  }
});
