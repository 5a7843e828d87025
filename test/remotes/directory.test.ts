import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Mount } from "../../src/remotes/directory/mount";
import { encodePack } from "../../src/remotes/directory/pack-file";
import { MAX_OBJECT_BYTES } from "../../src/remotes/remote";
import { NON_ROOT } from "../support/non-root";
import { conforms } from "./conformance";
import { all, entryOf, fails, hashOf, listedIds, objectsOf, push, useRemotes } from "./samples";

describe("A directory remote", () => {
  let shared: string;
  before(() => (shared = fs.mkdtempSync(join(tmpdir(), "chk-remote-"))));
  after(() => fs.rmSync(shared, { recursive: true }));
  conforms((project) => ({ url: `${pathToFileURL(shared)}?project=${project}` }), { manyEntries: 30 });

  const { open, makeFolder, later } = useRemotes();
  const openAt = (root: string) => open({ url: pathToFileURL(root).href });
  const onlyFileIn = (directory: string) => {
    const [name, ...others] = fs.readdirSync(directory);
    assert.deepEqual(others, []);
    return join(directory, name);
  };

  async function withOneCheckpoint() {
    const root = makeFolder();
    await push(await openAt(root), entryOf(1), "a", "b");
    const project = join(root, "project-default");
    const [pack, entry] = ["objects", "checkpoints"].map((name) => onlyFileIn(join(project, name)));
    return { root, project, pack, entry };
  }

  it("makes its root on the first write, and not on a read", async () => {
    const root = join(makeFolder(), "backup");
    const remote = await openAt(root);
    assert.deepEqual(await listedIds(remote), []);
    assert.deepEqual([fs.existsSync(root), await remote.presence()], [false, "absent"]);
    assert.equal(await (await openAt(makeFolder())).presence(), "unmarked");
    await push(remote, entryOf(1), "a");
    assert.equal(await remote.presence(), "present");
    assert.equal(fs.readFileSync(join(root, "checkpoint-remote"), "utf8"), "format 1\n");
  });

  it("is unavailable, and makes nothing, when the root's parent is gone", async () => {
    const disk = join(makeFolder(), "disk");
    await fails(openAt(join(disk, "backup")), "REMOTE_UNAVAILABLE", /no directory/);
    fs.mkdirSync(disk);
    const remote = await openAt(join(disk, "backup"));
    await push(remote, entryOf(1), "a");
    fs.rmSync(disk, { recursive: true });
    await fails(listedIds(remote), "REMOTE_UNAVAILABLE");
    await fails(remote.putObjects(objectsOf("b")), "REMOTE_UNAVAILABLE");
    assert.equal(fs.existsSync(disk), false);
  });

  it("refuses a newer format and a file as its root, and replaces a marker that names no format", async () => {
    const { root, pack } = await withOneCheckpoint();
    const remote = await openAt(root);
    fs.writeFileSync(join(root, "checkpoint-remote"), "format 2\n");
    await fails(openAt(root), "REMOTE_TOO_NEW");
    await fails(remote.putObjects(objectsOf("c")), "REMOTE_TOO_NEW");
    fs.writeFileSync(join(root, "checkpoint-remote"), "");
    assert.deepEqual(await listedIds(await openAt(root)), [entryOf(1).id]);
    await push(remote, entryOf(2), "c");
    assert.equal(fs.readFileSync(join(root, "checkpoint-remote"), "utf8"), "format 1\n");
    await fails(openAt(pack), "INCOMING_REFUSED", /not a directory/);
  });

  it("syncs objects and their names before an entry has its name, once for a whole batch", async () => {
    const { root } = await withOneCheckpoint();
    const remote = await openAt(root);
    await push(remote, entryOf(2), "c");
    const [project, syncs] = [join(root, "project-default"), [] as string[]];
    const named = (name: string) =>
      fs.readdirSync(join(project, name)).filter((file) => !file.startsWith(".")).length;
    const handle = await fs.promises.open(root);
    const prototype = Object.getPrototypeOf(handle);
    await handle.close();
    const { sync } = prototype;
    later(() => (prototype.sync = sync));
    prototype.sync = async function (this: fs.promises.FileHandle) {
      const { ino } = await this.stat();
      const what = ["objects", "checkpoints"].find((name) => fs.statSync(join(project, name)).ino === ino);
      syncs.push(`${what ?? "a file"}, with ${named("objects")} packs and ${named("checkpoints")} entries`);
      return sync.call(this);
    };
    await push(remote, entryOf(3), ...Array.from({ length: 500 }, (_, number) => String(number)));
    assert.deepEqual(syncs, [
      "a file, with 2 packs and 2 entries",
      "objects, with 3 packs and 2 entries",
      "a file, with 3 packs and 2 entries",
      "checkpoints, with 3 packs and 3 entries",
    ]);
  });

  it("passes over stray files, and leaves one file for an entry that is replaced", async () => {
    const { root, project, pack, entry } = await withOneCheckpoint();
    const remote = await openAt(root);
    await remote.publish([entryOf(1, { label: "new" })], []);
    assert.notEqual(onlyFileIn(join(project, "checkpoints")), entry);
    const strays = [".DS_Store", "objects/.DS_Store", "checkpoints/Thumbs.db"].map((name) =>
      join(project, name),
    );
    for (const path of [...strays, `${pack}.tmp`, `${entry} (conflicted copy)`])
      fs.writeFileSync(path, "stray");
    assert.deepEqual(await all(remote.getEntries(await listedIds(remote))), [entryOf(1, { label: "new" })]);
    assert.deepEqual(new Map(await all(remote.getObjects([hashOf("a"), hashOf("z")]))), objectsOf("a"));
  });

  const replacements: Record<string, (path: string) => void> = {
    "a link": (path) => {
      fs.renameSync(path, `${path}.moved`);
      fs.symlinkSync(`${path}.moved`, path);
    },
    "a FIFO": (path) => {
      fs.rmSync(path);
      execFileSync("mkfifo", [path]);
    },
    "a huge file": (path) => fs.truncateSync(path, 2 ** 33),
    "other bytes": (path) => fs.writeFileSync(path, Buffer.from("CHKR\xff\xff\xff\xff", "latin1")),
  };
  for (const [what, replace] of Object.entries(replacements)) {
    it(`leaves out ${what} in place of a pack or an entry, and a push mends both`, async () => {
      const { root, pack, entry } = await withOneCheckpoint();
      [pack, entry].forEach(replace);
      const remote = await openAt(root);
      assert.deepEqual(await all(remote.getObjects([hashOf("a")])), []);
      assert.deepEqual(await all(remote.getEntries([entryOf(1).id])), []);
      await fails(remote.publish([entryOf(2)], [hashOf("a")]), "REMOTE_INCOMPLETE");
      await push(remote, entryOf(1), "a");
      assert.deepEqual(new Map(await all(remote.getObjects([hashOf("a")]))), objectsOf("a"));
      assert.deepEqual(await all(remote.getEntries([entryOf(1).id])), [entryOf(1)]);
    });
  }

  it("trusts no pack that is cut short or has a changed table", async () => {
    const { root, pack } = await withOneCheckpoint();
    const [whole, remote] = [fs.readFileSync(pack), await openAt(root)];
    const cuts = [...whole.keys()].map((length) => whole.subarray(0, length));
    const flips = [...whole.subarray(0, -2).keys()].map((at) => whole.with(at, whole[at] ^ 1));
    for (const bytes of [...cuts, ...flips]) {
      fs.writeFileSync(pack, bytes);
      assert.equal((await remote.missing([hashOf("a"), hashOf("b")])).length, 2);
    }
    fs.writeFileSync(pack, whole);
    assert.deepEqual(await remote.missing([hashOf("a"), hashOf("b")]), []);
  });

  it("leaves out an oversized object in a sound pack", async () => {
    const { root, pack } = await withOneCheckpoint();
    fs.writeFileSync(pack, encodePack([[hashOf("a"), Buffer.alloc(MAX_OBJECT_BYTES + 1)]]));
    assert.deepEqual(await all((await openAt(root)).getObjects([hashOf("a")])), []);
  });

  it("notices that a pack which it has read is gone", async () => {
    const { root, pack } = await withOneCheckpoint();
    const remote = await openAt(root);
    assert.deepEqual(await remote.missing([hashOf("a")]), []);
    fs.rmSync(pack);
    await fails(remote.publish([entryOf(2)], [hashOf("a")]), "REMOTE_INCOMPLETE");
  });

  it("writes through no link inside its root", async () => {
    for (const name of ["", "objects", "checkpoints"]) {
      const [{ root, project }, outside] = [await withOneCheckpoint(), makeFolder()];
      const remote = await openAt(root);
      fs.rmSync(join(project, name), { recursive: true });
      fs.symlinkSync(outside, join(project, name));
      await fails(push(remote, entryOf(2), "c"), "INCOMING_REFUSED", /not a directory/);
      assert.deepEqual(fs.readdirSync(outside), []);
    }
  });

  it("can be read without the right to write, and denies a write", async () => {
    const { root, project } = await withOneCheckpoint();
    fs.chmodSync(root, 0o755);
    fs.chmodSync(join(project, "objects"), 0o555);
    later(() => fs.chmodSync(join(project, "objects"), 0o755));
    const remote = await openAt(root);
    const self = process.geteuid!();
    process.seteuid!(NON_ROOT.uid);
    later(() => process.seteuid!(self));
    assert.deepEqual(await listedIds(remote), [entryOf(1).id]);
    await fails(remote.putObjects(objectsOf("c")), "REMOTE_DENIED", /EACCES/);
  });

  it("gives up on a disk that hangs, and starts nothing more on it until it answers", async () => {
    const { root, pack } = await withOneCheckpoint();
    const url = pathToFileURL(root).href;
    const options = { password: undefined, timeoutMs: 60_000, closing: new AbortController().signal };
    const mount = new Mount({ kind: "file", url, project: "default", directory: root }, options);
    let answer = () => {};
    const answered = new Promise<void>((resolve) => (answer = resolve));
    const hung = mount.withFile(pack, () => answered);
    await fails(open({ url, timeoutMs: 50 }), "REMOTE_UNAVAILABLE", /has not answered/);
    assert.deepEqual(await listedIds(await openAt(makeFolder())), []);
    answer();
    await hung;
    assert.deepEqual(await listedIds(await openAt(root)), [entryOf(1).id]);
  });
});
