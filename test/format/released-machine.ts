// A machine as the first release left it: two threads, a pending gate, a restore that was killed half way, a side folder
// that is partly merged, and an interrupted graph. `make-machine-fixture.ts` wrote it.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { readFileIfPresent } from "../../src/model/file-system";
import { writeFiles, type Snapshot } from "../support/disk/files";
import type { Machine } from "../support/disk/machine";
import { assertHolds, FIXTURES, plain } from "./make-fixture";

const read = (name: string, fixture = "machine-1") => fs.readFileSync(join(FIXTURES, fixture, name));

export const expected = JSON.parse(read("expected.json").toString());

/** `machine` is on an empty simulated disk. */
export function installFixture(machine: Machine, fixture: string) {
  const files: Snapshot = JSON.parse(brotliDecompressSync(read("files.json.br", fixture)).toString());
  for (const [path, description] of Object.entries(files)) {
    const [, kind, mode, text = ""] = /^(file|directory) (\d+)(?: (.*))?$/s.exec(description);
    const declared = { content: Buffer.from(text, "latin1"), mode: parseInt(mode, 8) };
    writeFiles(machine.fs, machine.root, { [kind === "file" ? path : `${path}/`]: declared });
  }
  return machine;
}

export function installReleased(machine: Machine) {
  installFixture(machine, "machine-1");
  machine.acknowledged = new Map(expected.acknowledged);
  return machine;
}

export function sideOf(machine: Machine) {
  return Object.assign(machine.on(machine.fs), { folder: join(machine.root, "side") });
}

export function formatOf({ fs, storePath }: Machine) {
  return JSON.parse(String(readFileIfPresent(fs, join(storePath, "store.json")))).format;
}

/** The gate, the graph and the settings are as the first release had them. */
export function assertCarriedOver(machine: Machine) {
  return machine.withClient(async (client) => {
    for (const [name, input, answer] of expected.answers)
      if (name !== "threads") assertHolds(plain(await client.call(name, input)), answer, name);
    const config = await client.call("getConfig", {});
    assert.deepEqual([config.maxFileSize, config["auto.settle"]], [5 * 1024 * 1024, 20_000]);
  });
}

/** The side folder's steps are on its thread here, once each and with their prompts. */
export async function assertSideCopied(machine: Machine) {
  const steps = await machine.call("list", { thread: "side", types: ["step"] });
  assert.deepEqual(
    steps.map(({ label, agent }) => [label, agent?.prompt]),
    [
      ["Before merging", "Prompt 4"],
      ["Step 4", "Prompt 4"],
      ["Step 2", "Prompt 2"],
      ["Step 1", "Prompt 1"],
    ],
  );
}
