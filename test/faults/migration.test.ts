import assert from "node:assert/strict";
import { snapshotOn, writeFiles } from "../support/disk/files";
import { Machine } from "../support/disk/machine";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { FORMAT_VERSION } from "../../src/store/directory/store-directory";
import { useScratch } from "../support/scratch";
import { assertSampleMigrated, makeOlder, sampleMigration } from "./sample-migration";

describe("migration", () => {
  const scratch = useScratch();

  async function olderStore() {
    const machine = new Machine(nodeFileSystem, scratch().root);
    const id = await machine.save({ a: "kept" });
    makeOlder(machine);
    const setManifest = (fields: object) =>
      writeFiles(machine.fs, machine.storePath!, {
        "store.json": JSON.stringify({ folder: machine.folder, ...fields }),
      });
    return { machine, id, setManifest };
  }

  async function assertRefusedUntouched(machine: Machine, error: object) {
    const before = snapshotOn(machine.fs, machine.root);
    await assert.rejects(machine.call("save"), error);
    assert.deepEqual(snapshotOn(machine.fs, machine.root), before);
  }

  it("runs once when several engines open an older store together", async () => {
    const { machine, id } = await olderStore();
    const side = { kind: "checkpoint", ref: id } as const;
    const reads = await Promise.all([1, 2, 3].map(() => machine.call("read", { side, path: "a" })));
    assert.deepEqual(
      reads.map(({ bytes }) => Buffer.from(bytes).toString()),
      ["kept", "kept", "kept"],
    );
    assertSampleMigrated(machine);
  });

  it("goes through each format in order", async () => {
    const { machine, id, setManifest } = await olderStore();
    machine.fs.rename(`${machine.storePath}/log`, `${machine.storePath}/diary`);
    setManifest({ format: -1 });
    machine.options.migrations = [
      ...machine.options.migrations,
      { from: -1, convert: ({ read, replace }) => replace("log", read("diary")!) },
    ];
    assert.equal((await machine.call("overview")).head, id);
    assertSampleMigrated(machine);
  });

  it("leaves the old store as it was when a conversion fails", async () => {
    const { machine } = await olderStore();
    const convert: typeof sampleMigration.convert = (conversion) => {
      sampleMigration.convert(conversion);
      throw new Error("cannot convert");
    };
    machine.options.migrations = [{ from: 0, convert }];
    await assertRefusedUntouched(machine, { message: /cannot convert/ });
  });

  it("refuses an older format that has no migration", async () => {
    const { machine } = await olderStore();
    machine.options = {};
    await assertRefusedUntouched(machine, { code: "STORE_DAMAGED", message: /format 0/ });
  });

  it("refuses a newer store, even one that is half migrated", async () => {
    const { machine, setManifest } = await olderStore();
    setManifest({ format: FORMAT_VERSION + 1, pending: { replace: [], remove: ["log"] } });
    await assertRefusedUntouched(machine, { code: "STORE_TOO_NEW" });
  });

  it("refuses a manifest that names a file outside the store", async () => {
    const { machine, setManifest } = await olderStore();
    setManifest({ format: 1, pending: { replace: [], remove: ["../../../../project/a"] } });
    await assertRefusedUntouched(machine, { code: "STORE_DAMAGED" });
  });
});
