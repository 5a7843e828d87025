import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import type { OperationName } from "../../src/model/operations";
import { FORMAT_VERSION } from "../../src/store/directory/store-directory";
import { parseStored } from "../../src/store/encoding/stored-json";
import { originalOf, writeShape } from "../../src/store/journal/records";
import { summarize, useEngine } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { flip } from "../support/store-damage";
import { Agent } from "../turns/rig";
import { assertHolds, digestsOf, FIXTURES, plain } from "./make-fixture";

describe("stores of every format", () => {
  const open = useEngine();

  async function openFixture(format) {
    const session = open();
    await session.call("setConfig", { key: "maxFiles", value: null });
    const store = await session.storePath();
    await session.client.close();
    fs.rmSync(store, { recursive: true });
    fs.cpSync(join(FIXTURES, `format-${format}/store`), store, { recursive: true });
    const expected = JSON.parse(fs.readFileSync(join(FIXTURES, `format-${format}/expected.json`), "utf8"));
    return { session, store, ...expected };
  }

  for (let format = 1; format <= FORMAT_VERSION; format++) {
    it(`opens format ${format} whole`, async () => {
      const { session, ids, answers, folders } = await openFixture(format);
      assert.equal((await session.call("verify")).ok, true);
      assert.deepEqual(
        (await session.call("list", { all: true })).map(({ id }) => id),
        ids,
      );
      for (const [name, input, answer] of answers)
        assertHolds(plain(await session.call(name, input)), answer, name);
      assert.equal((await session.call("getConfig")).maxFileSize, 5 * 1024 * 1024);
      assert.equal(Object.keys(folders).length, 3);
      for (const [ref, digests] of Object.entries(folders)) {
        await session.call("restore", { ref });
        assert.deepEqual(digestsOf(session), digests);
      }
      assert.equal((await session.call("verify")).ok, true);
    });

    it(`reviews an agent's work on top of format ${format}`, async () => {
      const { session } = await openFixture(format);
      await session.call("restore", { ref: "First" });
      const agent = new Agent(session, "new");
      await agent.turn("Add", () => agent.run("echo 1 > kept.txt; echo 2 > left.txt"));
      await session.call("keepChanges", { paths: ["kept.txt"] });
      await session.restart();
      assert.deepEqual(summarize((await session.call("review")).files), ["added left.txt"]);
    });

    it(`keeps what format ${format} knows of undo and of held-back paths`, async () => {
      const { session } = await openFixture(format);
      session.write({ "data/x": "held back" });
      assert.deepEqual(summarize((await session.call("status")).skipped), ["held-back data"]);
      await session.call("restore", { ref: "First" });
      await session.call("undo");
      assert.equal((await session.call("overview")).undo.label, "Restored “First”");
    });
  }

  it("works out the operation of each write that format 1 recorded", () => {
    const journal = fs.readFileSync(join(FIXTURES, "format-1/store/journal"), "utf8").trimEnd().split("\n");
    const events = journal.flatMap((line) => JSON.parse(line.slice(line.indexOf("{"))).events);
    const { write } = events.find(({ kind }) => kind === "write-begin");
    const parse = (value: object) => parseStored(Buffer.from(JSON.stringify(value)), writeShape);
    for (const [old, operation, original = operation] of [
      [{ label: "Restored “Merged it”" }, "restore"],
      [{ label: "Reverted a.txt" }, "revert"],
      [{ label: "Reapplied “First”" }, "reapply"],
      [{ label: "Forked redis" }, "fork"],
      [{ label: "Switched to main" }, "switch"],
      [{ label: "Merged redis" }, "merge"],
      [{ label: "Put back after a bisect", isLeased: true }, "bisect"],
      [{ label: "Undid: Merged redis", kind: "undo" }, "undo", "merge"],
      [{ label: "Redid: Forked redis", kind: "redo" }, "redo", "fork"],
    ]) {
      const read = parse({ ...write, kind: "restore", ...(old as object) });
      assert.deepEqual([read.operation, originalOf(read).operation], [operation, original]);
      assert.doesNotMatch(originalOf(read).label, /did:/);
      assert.deepEqual(parse(read), read);
    }
  });

  for (const name of ["checkpoints.db", "checkpoints.db.until-0000000099"])
    it(`recovers a damaged record of format 1 from its ${name}`, async () => {
      const { session, store, ids } = await openFixture(1);
      fs.renameSync(join(store, "checkpoints.db"), join(store, name));
      flip(join(store, "journal"), `"label":"First"`);
      await session.call("list");
      await session.restart();
      assert.equal((await session.call("verify")).ok, false);
      await session.call("verify", { repair: true });
      assert.deepEqual(
        (await session.call("list", { all: true })).map(({ id }) => id),
        ids,
      );
      assert.deepEqual((await session.call("verify")).problems, []);
      await session.call("restore", { ref: "First" });
    });

  it("refuses a store from a newer version, and leaves it untouched", async () => {
    const { session, store } = await openFixture(FORMAT_VERSION);
    fs.writeFileSync(
      join(store, "store.json"),
      JSON.stringify({ format: FORMAT_VERSION + 1, layout: "unknown" }),
    );
    const before = snapshotOf(store);
    const inputs = {
      save: {},
      list: {},
      status: {},
      undo: {},
      restore: { ref: "latest" },
      verify: { repair: true },
      setConfig: { key: "maxFiles", value: "5" },
    };
    for (const [name, input] of Object.entries(inputs)) {
      await assert.rejects(session.call(name as OperationName, input), {
        code: "STORE_TOO_NEW",
        hint: /Update/,
      });
    }
    assert.equal((await session.call("doctor")).ok, false);
    await session.client.close();
    assert.deepEqual(snapshotOf(store), before);
  });
});
