// Earlier versions stored side files as ordinary files, or skipped them as ignored.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { changesOf } from "../../src/history/changes";
import { diffTrees } from "../../src/history/tree-diff";
import { Activity } from "../../src/model/activity";
import type { Entry, Tree } from "../../src/model/tree";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { putJson } from "../../src/store/objects/object-writer";
import { StoredTrees } from "../../src/store/objects/stored-trees";
import { Store } from "../../src/store/store";
import { warningCodes } from "../hazards/steps";
import { summarize, useEngine, type Session } from "../support/engine";
import { insert, rowsIn, SPILL, sql, TABLE, useSqlite, WAL } from "../support/sqlite";

const ref = `chk_${"e".repeat(32)}`;

/** Records the folder's files one by one, as those versions did. */
async function saveFileByFile(session: Session, ignored = /^$/, id = ref) {
  if (id === ref) await session.save();
  const path = await session.storePath();
  const store = new Store({ fs: nodeFileSystem, path, exists: true, onNotice: assert.fail });
  await store.transact(new Activity(), ({ objects, commit }) => {
    const entryOf = (name: string): Entry => {
      if (ignored.test(name)) return { kind: "skipped", reason: "ignored" };
      const bytes = readFileSync(session.path(name));
      return { kind: "file", mode: 0o644, size: bytes.length, hash: objects.put(bytes) };
    };
    const tree: Tree = new Map(readdirSync(session.folder).map((name) => [name, entryOf(name)]));
    const head = { ...store.history.head!, fullTree: undefined };
    const trees = new StoredTrees(objects);
    const { hash, fileCount } = trees.write(tree);
    const changes = putJson(objects, changesOf(diffTrees(trees, head.tree, hash).edits));
    commit([
      {
        kind: "checkpoint",
        checkpoint: {
          ...head,
          id,
          parent: head.id,
          tree: hash,
          changes,
          stats: { ...head.stats, fileCount },
        },
      },
    ]);
  });
}

describe("Restoring a checkpoint that holds side files", () => {
  const connect = useSqlite();
  const open = useEngine();

  for (const [log, work] of Object.entries({
    "a write-ahead log": WAL + TABLE + insert(3000),
    "a hot journal": TABLE + insert(3000) + SPILL,
  })) {
    for (const paths of [[], ["dev.db"]]) {
      it(`writes one database from the file and ${log}${paths.length > 0 ? ", when only the file is named" : ""}`, async () => {
        const session = open({ "app.js": "start()" });
        const database = session.path("dev.db");
        await (await connect(database, work)).crash();
        await saveFileByFile(session);
        await (await connect(database, "delete from t where id > 10;")).crash();
        for (const stage of ["preview", "apply"] as const) {
          const { changes, skipped, warnings, ignored } = await session.call("restore", {
            ref,
            paths,
            stage,
          });
          assert.deepEqual(
            [summarize(changes), skipped, warnings, ignored],
            [["modified dev.db"], [], [], []],
          );
        }
        assert.deepEqual([readdirSync(session.folder), rowsIn(database)], [["app.js", "dev.db"], 3000]);
      });
    }
  }

  for (const [what, first, second] of [
    ["only the log", "", ""],
    ["the file and its log", "", "pragma wal_checkpoint(truncate);"],
    ["the log, which it began", "pragma wal_checkpoint(truncate);", ""],
  ]) {
    it(`takes back a change to ${what}`, async () => {
      const session = open();
      const writer = await connect(session.path("dev.db"), WAL + TABLE + insert(200) + first);
      await saveFileByFile(session);
      await (await writer.run(second + insert(50))).crash();
      const later = `chk_${"f".repeat(32)}`;
      await saveFileByFile(session, /^$/, later);
      for (const stage of ["preview", "apply"] as const) {
        const what = { kind: "checkpoint", ref: later } as const;
        const { changes, conflicts, skipped } = await session.call("revert", { what, stage });
        assert.deepEqual([summarize(changes), conflicts, skipped], [["modified dev.db"], [], []]);
      }
      assert.equal(rowsIn(session.path("dev.db")), 200);
    });
  }

  it("refuses a log that is named without its database", async () => {
    const session = open();
    await (await connect(session.path("dev.db"), WAL + TABLE + insert(200))).crash();
    await saveFileByFile(session);
    sql(session.path("dev.db"), insert(1));
    const { changes, skipped } = await session.call("restore", { ref, paths: ["dev.db-wal"] });
    assert.deepEqual([changes, summarize(skipped)], [[], ["blocked dev.db-wal"]]);
    assert.equal(rowsIn(session.path("dev.db")), 201);
  });

  it("writes no log beside a database that the checkpoint ignored", async () => {
    const session = open({ ".gitignore": "*.db" });
    await (await connect(session.path("dev.db"), WAL + TABLE + insert(200))).crash();
    await saveFileByFile(session, /\.db$/);
    sql(session.path("dev.db"), insert(1));
    const { changes, skipped } = await session.call("restore", { ref });
    assert.deepEqual([changes, summarize(skipped)], [[], ["ignored dev.db"]]);
    assert.equal(rowsIn(session.path("dev.db")), 201);
  });

  it("says that rows may be missing if the checkpoint ignored the log", async () => {
    const session = open();
    await (await connect(session.path("dev.db"), WAL + TABLE + insert(200))).crash();
    await saveFileByFile(session, /-(wal|shm)$/);
    const outcome = await session.call("restore", { ref, stage: "preview" });
    assert.deepEqual([outcome.skipped, warningCodes(outcome)], [[], ["NOT_RESTORED"]]);
  });
});
