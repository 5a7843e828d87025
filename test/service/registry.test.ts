import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { locateFolder } from "../../src/service/stores/locate";
import { useEngine } from "../support/engine";

describe("the registry", () => {
  const open = useEngine();

  it("gives every front end the store of whichever came first, private to the user", async () => {
    const session = open({ a: "a" });
    const storage = join(session.root, "workspace-storage");
    const link = join(session.root, "link");
    fs.symlinkSync(session.folder, link);
    const editor = session.connect({ folder: link, storeParent: storage });
    const { checkpoint } = await editor.call("save", {});
    const { store, head } = await session.call("overview");
    assert.deepEqual([dirname(store), head], [storage, checkpoint.id]);
    for (const path of [store, session.env.CHECKPOINT_HOME])
      assert.equal(fs.statSync(path).mode & 0o777, 0o700);
  });

  it("makes one store when two meet the folder at once", async () => {
    const session = open({ a: "a" });
    const editor = session.connect({ storeParent: join(session.root, "storage") });
    await Promise.all([editor.call("save", {}), session.save()]);
    assert.equal((await session.call("list")).length, 2);
  });

  it("registers nothing for a look or a mistake", async () => {
    const session = open({ a: "a" });
    assert.deepEqual(await session.call("list"), []);
    assert.equal((await session.call("status")).warnings[0].code, "NOT_PROTECTED");
    await assert.rejects(session.call("restore", { ref: "latest" }), { code: "UNKNOWN_REF" });
    await assert.rejects(session.call("undo"), { code: "NOTHING_TO_DO" });
    await assert.rejects(session.call("setConfig", { key: "maxFileSize", value: "big" }), {
      code: "INVALID_INPUT",
    });
    await session.client.close();
    assert.equal(fs.existsSync(session.env.CHECKPOINT_HOME), false);
  });

  it("reports a store that has vanished, and does not replace it", async () => {
    const session = open({ a: "a" });
    await session.save();
    const store = await session.storePath();
    fs.rmSync(store, { recursive: true });
    await assert.rejects(session.save(), { code: "STORE_MISSING" });
    assert.equal(fs.existsSync(store), false);
  });

  it("refuses the home directory, a root, and a store inside the folder", async () => {
    const session = open();
    for (const folder of [session.env.HOME, session.root, "/"])
      assert.throws(() => session.connect({ folder }), { code: "FOLDER_REFUSED" });
    await assert.rejects(session.connect({ storeParent: session.path("store") }).call("save", {}), {
      code: "FOLDER_REFUSED",
    });
    assert.deepEqual(session.snapshot(), {});
  });

  it("locates the nearest registered folder or worktree, else the repository, else the directory", async () => {
    const session = open({ "repo/sub/deep/": "", "plain/": "" });
    const git = (...args) => execFileSync("git", args, { cwd: session.path("repo"), env: session.env });
    const locate = (path) => locateFolder({ directory: session.path(path), environment: session.env });
    git("init", "-q");
    git("commit", "-qm", "first", "--allow-empty");
    git("worktree", "add", "-q", "tree");
    assert.deepEqual(
      [locate("plain"), locate("repo/sub/deep")],
      [session.path("plain"), session.path("repo")],
    );
    await session.save();
    assert.deepEqual(
      [locate("repo/sub/deep"), locate("repo/tree")],
      [session.folder, session.path("repo/tree")],
    );
  });
});
