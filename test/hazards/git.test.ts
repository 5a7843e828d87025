import assert from "node:assert/strict";
import { symlinkSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { summarize, useEngine, type Session } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { git } from "../workspace/scanning";
import { restore, warningCodes } from "./steps";

function commitAll(session: Session, directory = "") {
  git(session, "add -A", directory);
  git(session, "commit -q --allow-empty -m work", directory);
}

function startRepository(session: Session, directory = "") {
  git(session, "init -q --template=", directory);
  commitAll(session, directory);
}

describe("hazard: the user's git", () => {
  const open = useEngine();

  it("finds an ignore file under `~USER/` without git", async () => {
    const session = open({ a: "a", "local.txt": "local", ".git/HEAD": "ref: refs/heads/main\n" });
    writeFileSync(join(session.env.HOME, ".gitconfig"), "[core]\nexcludesFile = ~tester/ignore\n");
    writeFileSync(join(session.env.HOME, "ignore"), "local.txt\n");
    const client = session.connect({ environment: { ...session.env, PATH: "", USER: "tester" } });
    const { skipped } = await client.call("save", {});
    assert.ok(skipped.some(({ path, reason }) => path === "local.txt" && reason === "ignored"));
  });

  it("restores the disk's version, and leaves .git byte for byte", async () => {
    const session = open({ a: "v1" });
    git(session, "init -q");
    git(session, "add a");
    session.write({ a: "v2" });
    const first = await session.save();
    session.write({ a: "v3" });
    commitAll(session);
    const before = snapshotOf(session.path(".git"));
    await restore(session, first);
    assert.equal(session.read("a"), "v2");
    await session.call("undo");
    assert.deepEqual(snapshotOf(session.path(".git")), before);
  });

  const pointers: Record<string, (session: Session) => void> = {
    file: (session) => session.write({ ".git": "gitdir: ./.bare\n" }),
    link: (session) => symlinkSync(".bare", session.path(".git")),
  };
  for (const [kind, point] of Object.entries(pointers)) {
    it(`does not rewind a git directory of another name that a .git ${kind} points to`, async () => {
      const session = open({ a: "1" });
      startRepository(session);
      renameSync(session.path(".git"), session.path(".bare"));
      const beforePointing = await session.save();
      point(session);
      const first = await session.save();
      session.write({ a: "2" });
      git(session, "commit -q -am later");
      const before = snapshotOf(session.path(".bare"));
      await restore(session, first);
      await restore(session, beforePointing);
      assert.equal(session.read("a"), "1");
      assert.deepEqual(snapshotOf(session.path(".bare")), before);

      session.remove(".git");
      assert.ok((await session.save()).fileCount > 1, "it is an ordinary folder again");
    });
  }
});

describe("hazard: nested repositories", () => {
  const open = useEngine();
  const gitParts = (session: Session) =>
    Object.entries(session.snapshot()).filter(([path]) => path.split("/").includes(".git"));

  it("saves and restores their files, and touches no .git", async () => {
    const session = open({ "fe/a": "1", "be/a": "1", "unborn/a": "1" });
    for (const directory of ["fe", "be"]) startRepository(session, directory);
    git(session, "init -q --template=", "unborn");
    git(session, "init -q --template=");
    git(session, [
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      "-q",
      session.path("fe"),
      "module",
    ]);
    const first = await session.save();

    const files = ["fe/a", "be/a", "unborn/a", "module/a"];
    session.write(Object.fromEntries(files.map((path) => [path, "2"])));
    commitAll(session, "fe");
    git(session, "clone -q --template= fe vendor/later");
    const [before, everything] = [gitParts(session), session.snapshot()];
    await restore(session, first);
    assert.deepEqual(
      files.map((path) => session.read(path)),
      ["1", "1", "1", "1"],
    );
    assert.equal(session.exists("vendor/later/a"), false);
    assert.deepEqual(gitParts(session), before);
    await session.call("undo");
    assert.deepEqual(session.snapshot(), everything);
  });

  it("does not put a file or a link in place of a repository", async () => {
    const session = open({ lib: "a file", other: { link: "lib" }, a: "1" });
    const first = await session.save();
    session.remove("lib", "other");
    session.write({ "lib/deep/a": "1", "other/a": "1" });
    for (const directory of ["lib/deep", "other"]) startRepository(session, directory);
    const before = session.snapshot();
    assert.deepEqual(summarize((await restore(session, first)).skipped), ["blocked lib", "blocked other"]);
    assert.deepEqual(session.snapshot(), before);
  });
});

describe("hazard: a worktree inside the folder", () => {
  const open = useEngine();

  it("is untouched by the folder's restore, and has a history of its own", async () => {
    const session = open({ a: "1" });
    startRepository(session);
    const first = await session.save();
    git(session, "worktree add -q trees/second");
    const inner = session.connect({ folder: join(session.folder, "trees/second") });
    const { checkpoint } = await inner.call("save", {});
    session.write({ a: "2", "trees/second/a": "second agent" });

    assert.deepEqual(summarize((await restore(session, first)).skipped), ["worktree trees/second"]);
    assert.deepEqual([session.read("a"), session.read("trees/second/a")], ["1", "second agent"]);
    assert.deepEqual(
      (await inner.call("list", {})).map(({ id }) => id),
      [checkpoint.id],
    );
    await inner.call("restore", { ref: checkpoint.id });
    assert.equal(session.read("trees/second/a"), "1");
  });
});

describe("hazard: HEAD moved", () => {
  const open = useEngine();

  it("warns in the preview, and stops a restore that was approved before the move", async () => {
    const session = open({ a: "1" });
    startRepository(session);
    const first = await session.save();
    session.write({ a: "2" });
    const earlier = await restore(session, first, { stage: "preview" });
    assert.deepEqual(warningCodes(earlier), []);

    commitAll(session);
    assert.deepEqual(warningCodes(await restore(session, first, { stage: "preview" })), ["GIT_MOVED"]);
    await assert.rejects(restore(session, first, { approved: earlier.approval }), { code: "PLAN_CHANGED" });
    assert.equal(session.read("a"), "2");
  });

  it("warns of another branch at the same commit", async () => {
    const session = open({ a: "1" });
    startRepository(session);
    const first = await session.save();
    git(session, "checkout -q -b other");
    assert.deepEqual(warningCodes(await restore(session, first, { stage: "preview" })), ["GIT_MOVED"]);
  });
});
