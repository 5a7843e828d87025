// test/fixtures/remote-1 was pushed by the first release, and never changes.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { STORE_FILES } from "../../src/store/directory/store-directory";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { writeDisposable } from "../../src/store/disk/whole-files";
import { FIXTURES } from "../format/make-fixture";
import { useEngine } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { flip } from "../support/store-damage";
import { addRemote, assertWhole, directoryRemote, labelsByThread } from "./machines";

const NUMBERS = Array.from({ length: 100 }, (_, at) => `${at === 4 ? "five" : at + 1}\n`).join("");
const LAST = {
  ".gitignore": ".env\n",
  ".checkpointignore": "!.env\n",
  "src/a.ts": NUMBERS,
  "src/b.ts": "b\n",
  "run.sh": { content: "#!/bin/sh", mode: 0o755 },
  link: { link: "src/a.ts" },
  "empty/": "",
  large: "x".repeat(1_200_000),
};

describe("a remote that the first release wrote", () => {
  const open = useEngine();

  async function pulled() {
    const desktop = open();
    const root = join(desktop.root, "remote");
    fs.cpSync(join(FIXTURES, "remote-1/remote"), root, { recursive: true });
    await addRemote(desktop, directoryRemote(desktop));
    return { desktop, root, result: await desktop.call("pull") };
  }

  it("opens whole, and is left as it is by a push with nothing new", async () => {
    const { desktop, root, result } = await pulled();
    assert.deepEqual([result.added.length, result.damaged, result.withheldPaths], [4, [], [".env"]]);
    assert.deepEqual(await labelsByThread(desktop), { main: ["First"], idea: ["Last"] });
    const before = snapshotOf(root);
    assert.deepEqual([(await desktop.call("push", { check: "all" })).mended, snapshotOf(root)], [[], before]);
    await desktop.call("restore", { ref: "Last" });
    assert.deepEqual(desktop.snapshot(), open(LAST).snapshot());
    await assertWhole(desktop);
  });

  it("keeps the time of the last push, as the first release noted it", async () => {
    const { desktop } = await pulled();
    const [{ name }] = await desktop.call("remotes");
    const note = { name, lastPushedAt: "2026-01-02T03:04:05.000Z", failure: null, pushedUpTo: 4 };
    const path = join(await desktop.storePath(), STORE_FILES.remoteHealth);
    writeDisposable(nodeFileSystem, path, Buffer.from(JSON.stringify([note])));
    const [{ lastPushedAt, failure }] = await desktop.call("remotes");
    assert.deepEqual([lastPushedAt, failure], [note.lastPushedAt, null]);
  });

  it("is mended by a folder that pulled it, though its records have no checksum", async () => {
    const { desktop, root, result } = await pulled();
    const entries = join(root, "project-default/checkpoints");
    const last = result.added.at(-1);
    flip(
      join(
        entries,
        fs.readdirSync(entries).find((name) => name.startsWith(last)),
      ),
      '"state"',
    );
    const other = open();
    await addRemote(other, directoryRemote(desktop));
    assert.deepEqual((await other.call("pull")).added, result.added.slice(0, -1));
    assert.deepEqual((await desktop.call("push")).mended, [last]);
    assert.deepEqual((await other.call("pull")).added, [last]);
  });
});
