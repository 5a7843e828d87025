import assert from "node:assert/strict";
import type { Machine } from "../support/disk/machine";
import { DISKS } from "../support/disk/platforms";
import { summarize } from "../support/engine";
import { broughtFromLinux, machineOn, textsOf } from "./machines";

const [COMPOSED, DECOMPOSED] = ["caf\u00e9", "cafe\u0301"];

/** Restores, and checks that the write is closed and that undo and redo are exact. */
async function restoreAndUndo(machine: Machine, ref: string) {
  const before = machine.snapshot();
  const outcome = await machine.call("restore", { ref });
  const after = machine.snapshot();
  assert.equal((await machine.call("overview")).interrupted, null, JSON.stringify(outcome.skipped));
  assert.deepEqual((await machine.call("status")).changes, [], "the result was recorded wrongly");
  assert.deepEqual((await machine.call("undo")).conflicts, []);
  assert.deepEqual(machine.snapshot(), before);
  assert.deepEqual((await machine.call("redo")).conflicts, []);
  assert.deepEqual(machine.snapshot(), after);
  return outcome;
}

for (const [name, mount] of Object.entries(DISKS)) {
  describe(`on ${name}`, () => {
    it("restores edits, and lists only what changed", async () => {
      const machine = machineOn(mount);
      const ref = await machine.save({ "src/a": "old", "src/gone": "gone", "empty/": "" });
      const saved = machine.snapshot();
      machine.write({ "src/a": "new", "src/gone": null, "src/added": "added" });
      const { changes, skipped } = await machine.call("restore", { ref, stage: "preview" });
      assert.deepEqual(
        changes.map(({ path }) => path),
        ["src/a", "src/added", "src/gone"],
      );
      assert.deepEqual(skipped, []);
      await restoreAndUndo(machine, ref);
      assert.deepEqual(machine.snapshot(), saved);
    });

    it("restores a file and a folder whose names changed only in case", async () => {
      const machine = machineOn(mount);
      const ref = await machine.save({ "Readme.md": "read me", "Src/a": "a" });
      machine.fs.rename(`${machine.folder}/Readme.md`, `${machine.folder}/README.md`);
      machine.fs.rename(`${machine.folder}/Src`, `${machine.folder}/src`);
      assert.deepEqual((await restoreAndUndo(machine, ref)).skipped, []);
      assert.deepEqual(textsOf(machine), { "Readme.md": "read me", "Src/a": "a" });
    });

    it("loses nothing when a folder that changed case holds an ignored file", async () => {
      const machine = machineOn(mount);
      const ref = await machine.save({ ".gitignore": "*.log\n", "Src/a": "a" });
      machine.fs.rename(`${machine.folder}/Src`, `${machine.folder}/src`);
      machine.write({ "src/run.log": "log" });
      await restoreAndUndo(machine, ref);
      assert.deepEqual(Object.values(textsOf(machine)).sort(), ["*.log\n", "a", "log"]);
    });

    it("reports names that collide, and overwrites neither", async () => {
      const { machine, ref } = await broughtFromLinux(mount, {
        A: "upper",
        a: "lower",
        "D/x": "x",
        "d/y": "y",
      });
      const { skipped } = await restoreAndUndo(machine, ref);
      assert.deepEqual(summarize(skipped), ["blocked a", "blocked d", "blocked d/y"]);
      assert.deepEqual(textsOf(machine), { A: "upper", "D/x": "x" });
    });

    it("leaves an ignored file that answers to a saved name", async () => {
      const { machine, ref } = await broughtFromLinux(mount, {
        notes: "saved",
        ".checkpointignore": "NOTES\n",
      });
      machine.write({ ".checkpointignore": "NOTES\n", NOTES: "private" });
      await machine.call("restore", { ref });
      assert.equal(textsOf(machine).NOTES, "private");
    });

    it("restores modes that it cannot keep, and can undo that", async () => {
      const { machine, ref } = await broughtFromLinux(mount, {
        "bin/run": { content: "#!", mode: 0o750 },
        "bin/": { mode: 0o711 },
        frozen: { content: "ice", mode: 0o400 },
      });
      assert.deepEqual((await restoreAndUndo(machine, ref)).skipped, []);
      assert.deepEqual(textsOf(machine), { "bin/run": "#!", frozen: "ice" });
    });

    it("restores composed accents, and can undo that", async () => {
      const { machine, ref } = await broughtFromLinux(mount, { [`${COMPOSED}/${COMPOSED}`]: "menu" });
      assert.deepEqual((await restoreAndUndo(machine, ref)).skipped, []);
      const stored = name === "HFS+" ? DECOMPOSED : COMPOSED;
      assert.deepEqual(textsOf(machine), { [`${stored}/${stored}`]: "menu" });
    });
  });
}

for (const name of ["APFS", "HFS+"] as const) {
  it(`on ${name}, reports two forms of one accented name`, async () => {
    const { machine, ref } = await broughtFromLinux(DISKS[name], { [COMPOSED]: "one", [DECOMPOSED]: "two" });
    assert.deepEqual(summarize((await restoreAndUndo(machine, ref)).skipped), [`blocked ${COMPOSED}`]);
    assert.deepEqual(textsOf(machine), { [DECOMPOSED]: "two" });
  });
}

for (const name of ["NTFS", "FAT"] as const) {
  it(`on ${name}, reports a link that cannot be made, and keeps the file in its place`, async () => {
    const { machine, ref } = await broughtFromLinux(DISKS[name], { a: "a", link: { link: "a" } });
    machine.write({ link: "a copy" });
    assert.deepEqual(summarize((await restoreAndUndo(machine, ref)).skipped), ["blocked link"]);
    assert.deepEqual(textsOf(machine), { a: "a", link: "a copy" });
  });
}

it("on NTFS, reports names that Windows would take for something else", async () => {
  const names = ["NUL", "a.", "a:stream", "aux.txt", "b ", "com1/x", "up\\..\\out"];
  const files = Object.fromEntries(["a", ...names].map((path) => [path, `in ${path}`]));
  const { machine, ref } = await broughtFromLinux(DISKS.NTFS, files);
  const { skipped } = await restoreAndUndo(machine, ref);
  assert.deepEqual(
    summarize(skipped),
    [...names, "com1"].sort().map((path) => `blocked ${path}`),
  );
  assert.deepEqual(textsOf(machine), { a: "in a" });
});

it("on NTFS, replaces and removes read-only files", async () => {
  const machine = machineOn(DISKS.NTFS);
  const ref = await machine.save({ a: { content: "old", mode: 0o444 } });
  const saved = machine.snapshot();
  machine.fs.chmod(`${machine.folder}/a`, 0o666);
  machine.write({ a: { content: "new", mode: 0o444 }, b: { content: "added", mode: 0o444 } });
  assert.deepEqual((await restoreAndUndo(machine, ref)).skipped, []);
  assert.deepEqual(machine.snapshot(), saved);
});
