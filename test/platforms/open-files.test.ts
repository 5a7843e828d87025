// Windows refuses to rename over or remove a file that another program has open.
import assert from "node:assert/strict";
import { DISKS, refusing } from "../support/disk/platforms";
import { summarize } from "../support/engine";
import { machineOn, textsOf } from "./machines";

function windows(isHeld: (path: string) => boolean) {
  return machineOn((disk) =>
    refusing(
      DISKS.NTFS(disk),
      ({ name, path }) => ["rename", "unlink", "rmdir"].includes(name) && isHeld(path) && "EBUSY",
    ),
  );
}

describe("files that are open on Windows", () => {
  it("waits out a scanner that holds every file for a moment, the store's own too", async () => {
    let isScanning = true;
    let refusals = 0;
    const machine = windows(() => isScanning && ++refusals % 2 === 1);
    const notices: string[] = [];
    machine.options = { onNotice: (notice) => void notices.push(notice) };
    const ref = await machine.save({ a: "old" });
    await machine.call("setConfig", { key: "maxFileSize", value: "5MB" });
    isScanning = false;
    machine.write({ a: "new", "added/b": "b" });
    isScanning = true;
    assert.deepEqual((await machine.call("restore", { ref })).skipped, []);
    assert.deepEqual(textsOf(machine), { a: "old" });
    assert.deepEqual(notices, []);
    assert.deepEqual(machine.fs.readdir(`${machine.storePath}/locks`), []);
    assert.ok(refusals > 10);
  });

  it("reports a file that stays open, leaves no temporary file, and finishes once it is closed", async () => {
    let isOpen = false;
    const machine = windows((path) => isOpen && path.endsWith("/project/held"));
    const ref = await machine.save({ held: { content: "old", mode: 0o444 }, free: "old" });
    machine.fs.chmod(`${machine.folder}/held`, 0o666);
    machine.write({ held: "new", free: "new" });
    isOpen = true;
    assert.deepEqual(summarize((await machine.call("restore", { ref })).skipped), ["unwritable held"]);
    assert.deepEqual(textsOf(machine), { free: "old", held: "new" });
    isOpen = false;
    await machine.call("continueRestore");
    assert.deepEqual(textsOf(machine), { free: "old", held: "old" });
    await machine.call("undo");
    assert.deepEqual(textsOf(machine), { free: "new", held: "new" });
  });

  it("keeps the old settings, and says so, while their file stays open", async () => {
    let isOpen = false;
    const machine = windows((path) => isOpen && path.endsWith("/config.json"));
    const config = await machine.call("setConfig", { key: "maxFileSize", value: "5MB" });
    isOpen = true;
    await assert.rejects(machine.call("setConfig", { key: "maxFileSize", value: "6MB" }), {
      code: "IO_ERROR",
    });
    assert.deepEqual(await machine.call("getConfig"), config);
  });

  it("goes on saving and listing while a database viewer has the catalog open", async () => {
    const machine = windows((path) => path.endsWith("/checkpoints.db"));
    const id = await machine.save({ a: "a" });
    assert.deepEqual(
      (await machine.call("list")).map((each) => each.id),
      [id],
    );
  });
});
