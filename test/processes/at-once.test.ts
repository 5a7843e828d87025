import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { useEngine, type Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { assertOneChain, assertVerifies, locksOf } from "./aftermath";
import { succeed } from "./running";

const WRITERS = 8;

async function stored(session: Session, ref: string, path: string) {
  return Buffer.from((await session.call("read", { side: { kind: "checkpoint", ref }, path })).bytes);
}

/** Each writer edits a file of its own and saves, again and again. */
async function saveAtOnce(session: Session) {
  const writers = Array.from({ length: WRITERS }, async (_, writer) => {
    const saved = [];
    for (let round = 0; round < propertyOptions(2).numRuns; round++) {
      const [path, label] = [`${writer}.txt`, `writer ${writer}, round ${round}`];
      fs.writeFileSync(join(session.root, path), label.repeat(20));
      fs.renameSync(join(session.root, path), session.path(path));
      saved.push({ path, label, id: (await succeed(session, ["save", label])).id });
    }
    return saved;
  });
  return (await Promise.all(writers)).flat();
}

async function assertNothingLost(session: Session, saved: { id: string; path: string; label: string }[]) {
  const listed = await session.call("list");
  assertOneChain(listed);
  const names = (items) => items.map(({ id, label }) => `${id} ${label}`).sort();
  assert.deepEqual(names(listed.filter(({ label }) => label.startsWith("writer"))), names(saved));
  for (const { id, path, label } of saved)
    assert.equal(`${await stored(session, id, path)}`, label.repeat(20));
  await assertVerifies(session);
  assert.deepEqual(await locksOf(session), []);
  return listed;
}

describe("processes that work at once", function () {
  this.timeout(540_000);
  const open = useEngine();

  it("share one store and lose no save, when eight meet a new folder together", async () => {
    const session = open();
    await assertNothingLost(session, await saveAtOnce(session));
    assert.equal(fs.readdirSync(join(session.env.CHECKPOINT_HOME, "stores")).length, 1);
  });

  it("lose no save among readers, restores and undos", async () => {
    const session = open({ "shared/a.txt": "first", "shared/b.txt": "first" });
    await session.save("first");
    session.write({ "shared/a.txt": "second", "shared/b.txt": "second" });

    let isSaving = true;
    const meanwhile = async (work: () => Promise<void>) => {
      do await work();
      while (isSaving);
    };
    const [saved] = await Promise.all([
      saveAtOnce(session).finally(() => (isSaving = false)),
      meanwhile(async () => {
        await succeed(session, ["restore", "first", "--", "shared"]);
        assert.equal(session.read("shared/a.txt"), "first");
        await succeed(session, ["undo"]);
        assert.equal(session.read("shared/a.txt"), "second");
      }),
      meanwhile(async () => {
        assertOneChain(await succeed(session, ["list"]));
        assert.match((await succeed(session, ["cat", "latest", "shared/b.txt"])).content, /^(first|second)$/);
        await succeed(session, ["status"]);
      }),
    ]);

    for (const { id } of await assertNothingLost(session, saved)) {
      const [a, b] = [await stored(session, id, "shared/a.txt"), await stored(session, id, "shared/b.txt")];
      assert.deepEqual(a, b, "a save saw half of a restore");
    }
  });

  it("save a version that existed, or report the path, while another rewrites a file", async () => {
    const files = { "small.bin": Buffer.alloc(900_000), "large.bin": Buffer.alloc(2_500_000) };
    const session = open(files);
    const paths = Object.keys(files);
    const rewriter = spawn(process.execPath, [join(__dirname, "rewriter.cjs"), ...paths], {
      cwd: session.folder,
    });
    const ended = once(rewriter, "exit");
    const versions = new Set<number>();
    let reported = 0;
    try {
      await once(rewriter.stdout, "data");
      // It goes on until it has both caught the file moving and captured it.
      for (
        let saves = 0;
        saves < propertyOptions(30).numRuns || versions.size < 2 || reported === 0;
        saves++
      ) {
        assert.ok(saves < propertyOptions(30).numRuns + 1000, "the saves and the rewrites never met");
        const { checkpoint, skipped } = await session.call("save");
        for (const path of paths) {
          if (skipped.some((each) => each.path === path && each.reason === "changing")) {
            reported++;
            continue;
          }
          const bytes = await stored(session, checkpoint.id, path);
          const [start, end] = [bytes.readUInt32BE(0), bytes.readUInt32BE(bytes.length - 4)];
          assert.ok(start === end || start === end + 1, `${path} never held both ${start} and ${end}`);
          versions.add(start);
        }
      }
    } finally {
      rewriter.kill("SIGKILL");
      await ended;
    }
    const { id } = await session.save();
    for (const path of paths)
      assert.ok((await stored(session, id, path)).equals(fs.readFileSync(session.path(path))));
    await assertVerifies(session);
  });

  it("save no mix of two versions, when the clock is too coarse to show a rewrite", async () => {
    const session = open({ "a.txt": "old old" });
    const { ino } = fs.statSync(session.path("a.txt"));
    const isOurs = (descriptor: number) => fs.fstatSync(descriptor).ino === ino;
    const tick = Math.ceil(Date.now() / 1000) * 1000 + 60_000;
    await session.restart({
      ...nodeFileSystem,
      fstat: (descriptor) =>
        Object.assign(fs.fstatSync(descriptor), isOurs(descriptor) && { mtimeMs: tick, ctimeMs: tick }),
      read(descriptor, into, position) {
        if (!isOurs(descriptor)) return nodeFileSystem.read(descriptor, into, position);
        const count = nodeFileSystem.read(descriptor, into.subarray(0, 4), position);
        session.write({ "a.txt": "new new" });
        return count;
      },
    });
    assert.equal(`${await stored(session, (await session.save()).id, "a.txt")}`, "new new");
  });
});
