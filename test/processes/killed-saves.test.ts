import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../src/store/encoding/hashing";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { Pack, packPath } from "../../src/store/packs/pack";
import { CLI_PATH } from "../support/cli";
import { useEngine } from "../support/engine";
import { assertRestores, assertVerifies, isTemporary, locksOf } from "./aftermath";
import { changeToSecond, FIRST } from "./project";
import {
  ANY_CHANGE,
  killAt,
  killWhen,
  moments,
  stateOf,
  stepsOf,
  succeed,
  tripwireEnv,
  until,
} from "./running";

const isCommit = (step: string) => /^write .*\/journal$/.test(step);

describe("a save that is killed", function () {
  this.timeout(540_000);
  const open = useEngine();

  async function prepare(isFirst: boolean) {
    const session = open(FIRST);
    if (isFirst) return { session, earlier: {} };
    await session.save("first");
    const earlier = { first: session.snapshot() };
    changeToSecond(session);
    return { session, earlier };
  }

  for (const isFirst of [true, false]) {
    it(`is listed whole or not at all, as ${isFirst ? "the first" : "a later"} save`, async () => {
      const args = ["save", "killed"];
      const steps = await stepsOf((await prepare(isFirst)).session, args);
      const commit = steps.findIndex(isCommit) + 1;
      assert.ok(commit > 1);
      for (const nth of [...moments(5, 1, commit - 1), commit, commit + 1]) {
        const { session, earlier } = await prepare(isFirst);
        const folder = session.snapshot();
        const step = await killAt(session, args, { match: ANY_CHANGE, nth });
        assert.equal(isCommit(step), nth === commit, step);
        assert.deepEqual(session.snapshot(), folder);

        const whole = { ...earlier, ...(nth > commit && { killed: folder }) };
        const labels = (await session.call("list")).map(({ label }) => label);
        assert.deepEqual(labels.reverse(), Object.keys(whole), step);
        await assertVerifies(session);
        await session.save("next");
        session.remove("large.bin", "edited.txt");
        await assertRestores(session, { ...whole, next: folder });
        const left = fs.readdirSync(session.env.CHECKPOINT_HOME, { recursive: true, encoding: "utf8" });
        assert.deepEqual(left.filter(isTemporary), [], step);
      }
    });
  }

  it("frees the lock even while nobody has reaped it", async () => {
    const { session, earlier } = await prepare(false);
    const env = { ...session.env, ...tripwireEnv(session, { match: /^write .*\.pack$/, nth: 1 }) };
    // `sleep` takes the shell's place as the parent, and never waits for a child.
    const script = '"$@" & echo $!; exec sleep 600';
    const parent = spawn("sh", ["-c", script, "sh", process.execPath, CLI_PATH, "save"], {
      cwd: session.folder,
      env,
    });
    try {
      const pid = Number(await once(parent.stdout, "data"));
      await until(() => stateOf(pid) === "Z");
      assert.match((await locksOf(session)).join(), new RegExp(`-${pid}-`));
      const waits = [];
      const onProgress = ({ stage }) => stage === "waiting" && waits.push(stage);
      await session.client.call("save", { label: "next" }, { onProgress });
      assert.deepEqual([waits, stateOf(pid)], [[], "Z"]);
      await assertRestores(session, { ...earlier, next: session.snapshot() });
    } finally {
      parent.kill();
    }
  });

  it("leaves nothing to pile up, when the first save of 50,000 files dies again and again", async () => {
    const session = open();
    const pathOf = (index: number) => `d${index % 100}/${index}.txt`;
    for (let index = 0; index < 100; index++) fs.mkdirSync(session.path(`d${index}`));
    for (let index = 0; index < 50_000; index++) fs.writeFileSync(session.path(pathOf(index)), `${index}`);

    // A block holds 512 objects.
    await killAt(session, ["save"], { match: /^write .*\.pack$/, nth: 51 });
    assert.deepEqual(await session.call("list"), []);
    const store = await session.storePath();
    const packs = join(store, "packs");
    const packSize = () => fs.statSync(packPath(packs, 1)).size;
    const halfWay = packSize();
    assert.ok(halfWay > 25_000 * 32);
    await killAt(session, ["save"], { match: /^write .*\.pack$/, nth: 2 });
    await killWhen(session, ["save"], () => packSize() > halfWay * 1.2);
    assert.deepEqual(await session.call("list"), []);
    assert.equal((await locksOf(session)).length, 1);

    const { id, fileCount } = await succeed(session, ["save"]);
    assert.deepEqual([fileCount, (await session.call("list")).map((each) => each.id)], [50_000, [id]]);
    await assertVerifies(session);
    assert.deepEqual(await locksOf(session), []);
    assert.deepEqual(fs.readdirSync(store, { recursive: true, encoding: "utf8" }).filter(isTemporary), []);
    assert.deepEqual(fs.readdirSync(packs), ["00000001.index", "00000001.pack"]);

    const pack = Object.assign(new Pack(nodeFileSystem, packs, 1), { length: packSize() });
    const heads = Array.from(pack.blocks(), ({ head }) => head);
    pack.close();
    const hashes = heads.flatMap(({ objects }) => [...objects.keys()]);
    const inBlocks = heads.reduce((sum, { totalLength }) => sum + totalLength, 0);
    assert.equal(inBlocks, packSize(), "the pack holds bytes that are in no block");
    const contents = new Set(Array.from({ length: 50_000 }, (_, index) => hashOf(`${index}`)));
    assert.equal(hashes.filter((hash) => contents.has(hash)).length, 50_000, "a file is stored twice");
    assert.ok(
      hashes.length < 50_000 + 2 * 101 + 20,
      "it holds more than the files, two copies of their 101 trees and the details",
    );
  });
});
