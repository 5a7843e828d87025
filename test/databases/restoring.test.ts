import assert from "node:assert/strict";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readFileIfPresent } from "../../src/model/file-system";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { hashOf } from "../../src/store/encoding/hashing";
import { afterSafety, Seam } from "../hazards/seam";
import { restore } from "../hazards/steps";
import { syncAll } from "../support/disk/files";
import { intercept } from "../support/disk/intercept";
import { Machine } from "../support/disk/machine";
import { SimulatedDisk } from "../support/disk/simulated-disk";
import { systemError } from "../support/disk/system-error";
import { summarize, useEngine, type Session } from "../support/engine";
import {
  insert,
  rowsIn,
  rowsSaved,
  SPILL,
  sql,
  TABLE,
  useSqlite,
  WAL,
  type Connection,
} from "../support/sqlite";
import { Agent, shell, undoTurn } from "../turns/rig";

/** Each takes a database of 100 rows to 3,150, and leaves a log that the file alone is wrong without. */
const WORK = {
  "a write-ahead log": `${WAL} ${insert(3000)} pragma wal_checkpoint(truncate); ${insert(50)}`,
  "a hot journal": insert(3050) + SPILL,
};

const namesIn = (session: Session, directory = "") =>
  readdirSync(session.path(directory)).filter((name) => name !== ".gitignore");

const refusal = ({ pid }: Connection, path = "dev.db") => ({
  path,
  reason: "blocked",
  detail: `it is open in sqlite3 (pid ${pid}). Close that program and try again`,
});

describe("Restoring a SQLite database", () => {
  const connect = useSqlite();
  const open = useEngine();

  async function saved(rules = "", path = "dev.db") {
    const session = open({ ".gitignore": rules, "data/": "" });
    if (!path.startsWith("data/")) session.remove("data");
    const database = session.path(path);
    sql(database, TABLE + insert(100));
    return { session, database, first: await session.save() };
  }

  for (const [log, work] of Object.entries(WORK)) {
    for (const [kind, rules, path] of [
      ["whose side files are ignored", "*-wal\n*-shm\n*-journal", "dev.db"],
      ["that is ignored, unlike its side files", "*.db", "dev.db"],
      ["in an ignored folder", "data/", "data/dev.db"],
    ] as const) {
      it(`replaces one ${kind}, with ${log}, and undoes and redoes that`, async () => {
        const { session, database, first } = await saved(rules, path);
        await (await connect(database, work)).crash();
        const { changes, skipped, warnings, safety } = await restore(session, first, { ignored: true });
        assert.deepEqual([summarize(changes), skipped, warnings], [[`modified ${path}`], [], []]);
        assert.deepEqual(namesIn(session, join(path, "..")), ["dev.db"]);
        assert.deepEqual([rowsIn(database), await rowsSaved(session, safety, path)], [100, 3150]);
        await session.call("undo");
        assert.equal(rowsIn(database), 3150);
        await session.call("redo");
        assert.equal(rowsIn(database), 100);
      });
    }

    it(`leaves the old rows or the new, wherever a kill or a power cut falls, with ${log}`, async () => {
      const { session, database } = await saved();
      const disk = new SimulatedDisk();
      const machine = new Machine(disk);
      const copyIn = () =>
        machine.write(
          Object.fromEntries(namesIn(session).map((name) => [name, readFileSync(session.path(name))])),
        );
      copyIn();
      const ref = await machine.save();
      await (await connect(database, work)).crash();
      copyIn();
      // With no /proc on this disk, logs would be taken for a sign that a program has it open.
      machine.write({ "/../../proc/self/fd/": "" });
      syncAll(disk, "/");

      const wrecks = new Map<string, SimulatedDisk>();
      const filesOn = (wreck: SimulatedDisk) =>
        wreck
          .readdir(machine.folder)
          .filter((name) => name.startsWith("dev.db"))
          .map((name) => [name, readFileIfPresent(wreck, join(machine.folder, name))!] as const);
      const { fs } = intercept(disk, ({ name, path }, proceed) => {
        const result = proceed();
        if (!/rename|unlink|syncDirectory/.test(name) || !path.startsWith(machine.folder)) return result;
        const cuts = Array.from({ length: 32 }, (_, seed) => disk.afterPowerCut("subset", seed));
        for (const wreck of [disk.copy(), disk.afterPowerCut("dropped"), ...cuts])
          wrecks.set(
            filesOn(wreck)
              .map(([each, bytes]) => each + hashOf(bytes))
              .join(),
            wreck,
          );
        return result;
      });
      await machine.on(fs).call("restore", { ref });

      const rowsOn = (wreck: SimulatedDisk) => {
        const directory = mkdtempSync(join(session.root, "wreck-"));
        for (const [name, bytes] of filesOn(wreck)) writeFileSync(join(directory, name), bytes);
        return rowsIn(join(directory, "dev.db"));
      };
      assert.deepEqual(new Set([...wrecks.values()].map(rowsOn)), new Set([3150, 100]));
      for (const wreck of wrecks.values()) {
        const [finished, undone] = [wreck.copy(), wreck.copy()];
        await machine.on(finished).call("continueRestore");
        await machine.on(undone).call("undo");
        assert.deepEqual([rowsOn(finished), rowsOn(undone)], [100, 3150]);
      }
    });
  }

  it("brings back the rows that were only in the log", async () => {
    const session = open({ ".gitignore": "dev.db*" });
    const writer = await connect(session.path("dev.db"), WAL + TABLE + insert(200));
    await session.call("include", { paths: ["dev.db"] });
    const first = await session.save();
    await (await writer.run("drop table t;")).close();
    assert.deepEqual((await restore(session, first)).skipped, []);
    assert.equal(rowsIn(session.path("dev.db")), 200);
  });

  it("removes one with its side files and its folder", async () => {
    const session = open({ ".gitignore": "*-wal" });
    const first = await session.save();
    session.write({ "data/": "" });
    await (await connect(session.path("data/dev.db"), WAL + TABLE + insert(200))).crash();
    assert.deepEqual((await restore(session, first)).skipped, []);
    assert.deepEqual(namesIn(session), []);
    await session.call("undo");
    assert.equal(rowsIn(session.path("data/dev.db")), 200);
  });

  describe("that a program has open", () => {
    for (const [mode, setUp] of Object.entries({ wal: WAL, delete: "" })) {
      it(`names the program in the preview, and restores the rest, in mode ${mode}`, async () => {
        const { session, database, first } = await saved();
        session.write({ note: "new" });
        const writer = await connect(database, setUp + insert(50));
        for (const stage of ["preview", "apply"] as const) {
          const { changes, skipped } = await restore(session, first, { stage });
          assert.deepEqual([summarize(changes), skipped], [["deleted note"], [refusal(writer)]]);
        }
        await writer.run(insert(1));
        assert.equal(rowsIn(database), 151);
        await writer.close();
        await restore(session, first);
        assert.equal(rowsIn(database), 100);
      });
    }

    it("refuses an undo, a redo and a switch as a whole, so that each can be run again", async () => {
      const { session, database } = await saved();
      await session.call("fork", { name: "idea" });
      sql(database, insert(50));
      session.write({ note: "new" });
      for (const [step, input, rows] of [
        ["switchThread", { name: "main" }, 100],
        ["undo", {}, 150],
        ["redo", {}, 100],
      ] as const) {
        const reader = await connect(database, "select count(*) from t;");
        const before = session.snapshot();
        await assert.rejects(session.call(step, input), { code: "FOLDER_BUSY", message: /open in sqlite3/ });
        assert.deepEqual(session.snapshot(), before);
        await reader.close();
        await session.call(step, input);
        assert.equal(rowsIn(database), rows);
      }
    });

    it("refuses when it is opened after the safety checkpoint", async () => {
      const { session, database, first } = await saved();
      sql(database, insert(50));
      const late = await connect(":memory:", "");
      const seam = await Seam.on(session);
      const attach = () =>
        late.runAndBlock(`attach '${database}' as it; select count(*) from it.t;`, session.root);
      const { skipped } = await seam.interrupt(afterSafety, attach, () => restore(session, first));
      assert.deepEqual([skipped, rowsIn(database)], [[refusal(late)], 150]);
    });

    it("finds a program whose open files are hidden by its lock", async () => {
      const { session, database, first } = await saved();
      const writer = await connect(database, WAL + insert(50));
      const { fs } = intercept(nodeFileSystem, ({ path }, proceed) => {
        if (path.startsWith(`/proc/${writer.pid}/fd`)) throw systemError("EACCES", path);
        return proceed();
      });
      await session.restart(fs);
      assert.deepEqual((await restore(session, first)).skipped, [refusal(writer)]);
    });

    it("asks lsof on macOS, and goes by the side files where no program may run", async () => {
      const { session, database, first } = await saved();
      const writer = await connect(database, WAL + insert(50));
      const fs = { ...nodeFileSystem, platform: "darwin" as const };
      const restricted = session.connect({ fs, mayRunPrograms: () => false });
      const [{ detail }] = (await restricted.call("restore", { ref: first.id })).skipped;
      assert.match(detail, /^a program may have it open, to judge by dev.db-shm and dev.db-wal/);
      await session.restart(fs);
      assert.deepEqual((await restore(session, first)).skipped, [refusal(writer)]);
      await writer.crash();
      assert.deepEqual([(await restore(session, first)).skipped, rowsIn(database)], [[], 100]);
    });

    for (const deleted of [["dev.db"], ["dev.db", "dev.db-wal", "dev.db-shm"]]) {
      it(`refuses after ${deleted.join(", ")} went from under it`, async () => {
        const { session, database, first } = await saved();
        const writer = await connect(database, WAL + insert(50));
        session.remove(...deleted);
        assert.deepEqual((await restore(session, first)).skipped, [refusal(writer)]);
        assert.equal(session.exists("dev.db"), false);
      });
    }
  });

  describe("that was deleted without its side files", () => {
    for (const [log, work] of Object.entries(WORK)) {
      for (const rules of ["", "dev.db*"]) {
        it(`undoes the turn, with ${log}${rules && " and all ignored"}`, async () => {
          const { session, database } = await saved(rules);
          await (await connect(database, work)).crash();
          const agent = new Agent(session);
          const turn = await agent.turn("Clean up", () => agent.run("rm dev.db"));
          const { changes, skipped, warnings } = await undoTurn(session, turn);
          assert.deepEqual([summarize(changes), skipped, warnings], [["added dev.db"], [], []]);
          assert.deepEqual([namesIn(session), rowsIn(database)], [["dev.db"], 3150]);
        });
      }
    }

    for (const command of ["rm dev.db", "echo oops > dev.db"]) {
      it(`moves a newer log aside after \`${command}\`, where its rows can still be had`, async () => {
        const { session, database, first } = await saved();
        await (await connect(database, WAL + insert(50))).crash();
        const file = readFileSync(database);
        shell(session, command);
        writeFileSync(session.path("dev.left-1.db-wal"), "taken");
        await session.save();
        for (const stage of ["preview", "apply"] as const) {
          const { warnings } = await restore(session, first, { stage, paths: ["dev.db"] });
          assert.match(warnings[0].message, /^dev.db-wal .* renamed to dev.left-2.db-wal/);
        }
        assert.deepEqual(namesIn(session), ["dev.db", "dev.left-1.db-wal", "dev.left-2.db-wal"]);
        assert.equal((await session.call("save", { type: "auto" })).created, false);
        writeFileSync(session.path("dev.left-2.db"), file);
        assert.deepEqual([rowsIn(database), rowsIn(session.path("dev.left-2.db"))], [100, 150]);
      });
    }

    it("leaves a folder whose log has commits", async () => {
      const session = open();
      const first = await session.save();
      session.write({ "data/inner/note": "" });
      await (await connect(session.path("data/inner/dev.db"), WAL + TABLE + insert(50))).crash();
      session.remove("data/inner/dev.db");
      for (const stage of ["preview", "apply"] as const) {
        const { changes, skipped } = await restore(session, first, { stage });
        assert.deepEqual(summarize(changes), ["deleted data/inner/note"]);
        assert.deepEqual(summarize(skipped), ["blocked data/inner"]);
        assert.match(skipped[0].detail, /dev.db-wal/);
      }
      assert.ok(session.exists("data/inner/dev.db-wal"));
    });

    it("removes a folder that has nothing else", async () => {
      const session = open();
      const first = await session.save();
      session.write({ "data/": "" });
      await (
        await connect(session.path("data/dev.db"), WAL + TABLE + "pragma wal_checkpoint(truncate);")
      ).crash();
      session.remove("data/dev.db");
      assert.deepEqual([(await restore(session, first)).skipped, namesIn(session)], [[], []]);
    });
  });

  it("does not delete the log of what may be an encrypted database", async () => {
    const { session, database, first } = await saved("*-wal");
    await (await connect(join(session.root, "other.db"), WAL + TABLE)).crash();
    writeFileSync(database, Buffer.alloc(1024, 7));
    copyFileSync(join(session.root, "other.db-wal"), `${database}-wal`);
    const { skipped } = await restore(session, first);
    assert.equal(summarize(skipped)[0], "blocked dev.db");
    assert.deepEqual(namesIn(session), ["dev.db", "dev.db-wal"]);
  });
});
