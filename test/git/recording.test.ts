import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { hashOf } from "../../src/store/encoding/hashing";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { assertNoTrace, damageObject, everyByteUnder } from "../support/store-bytes";
import { shell, undoTurn } from "../turns/rig";
import { settle } from "../workspace/scanning";
import {
  assertSound,
  bytesOfGit,
  commit,
  populate,
  REMOTE,
  SHRED,
  turnRunning,
  wordsOf,
  wrapGit,
} from "./rig";

describe("recording git's own state", () => {
  const open = useEngine();

  async function autoSave(session: Session) {
    await settle();
    return session.call("save", { type: "auto" });
  }

  async function unprotected(session: Session) {
    const { warnings } = await session.call("status");
    return warnings.find(({ code }) => code === "GIT_UNPROTECTED")?.message ?? "";
  }

  it("takes a checkpoint for a change in git alone, and for nothing less", async () => {
    const session = populate(open(), { remote: REMOTE });
    const { runs, reconnect } = wrapGit(session);
    const bytes = bytesOfGit(session);
    await autoSave(session);
    assert.deepEqual(bytesOfGit(session), bytes);
    assert.match(runs(), /diff-index/);
    assert.deepEqual([(await autoSave(session)).created, runs()], [false, ""]);
    reconnect();
    await autoSave(session);
    assert.doesNotMatch(runs(), /diff-index|for-each-ref|rev-list/, "a new process asks git again");

    const changes = {
      "touch src/c; git status": false,
      "git update-ref refs/remotes/origin/main $(git commit-tree -p origin/main -m fetched HEAD^{tree}); git pack-refs --all": false,
      "git branch a/b": true,
      "git branch -f a/b HEAD~": true,
      "git stash drop 'stash@{1}'": true,
      "git add src/b": true,
    };
    for (const [change, isNews] of Object.entries(changes)) {
      shell(session, change);
      assert.equal((await autoSave(session)).created, isNews, change);
    }
    assert.equal((await session.call("rows", { limit: 10 })).rows.length, 1);
  });

  it("stores neither pushed history, nor a committed file twice, nor any object again", async () => {
    const session = open({ old: noise(200_000, "old") });
    shell(
      session,
      `git init -q -b main; git add .; git commit -qm old; git rm -q old; ${commit("a")}; ${REMOTE}`,
    );
    session.write({ large: noise(200_000, "large") });
    assert.ok((await session.save()).sizeBytes < 220_000);
    for (const change of ["git add large; git commit -qm large", commit("b")]) {
      shell(session, change);
      assert.ok((await session.save()).sizeBytes < 5000, change);
    }
  });

  it("keeps the newest of a history that is past the budget, and says so", async () => {
    const session = open();
    shell(session, "git init -q -b main");
    for (let count = 0; count < 9; count++) {
      session.write({ data: noise(40_000, `${count}`) });
      shell(session, `git add .; git commit -qm ${count}; ${count === 1 ? "git branch ancient" : ""}`);
    }
    shell(session, `git checkout -qb recent; ${commit("r")}; git checkout -q main`);
    await session.call("setConfig", { key: "retention.maxSize", value: "2MB" });
    const start = await session.save();
    assert.ok(start.sizeBytes < 260_000);
    assert.match(await unprotected(session), /Not all of git's unpushed history is protected/);
    assert.equal((await session.call("coverage")).git, await unprotected(session));

    await undoTurn(session, await turnRunning(session, `git branch -D recent ancient; ${SHRED}`), {
      git: true,
    });
    assert.equal(shell(session, "git branch"), "  ancient\n* main\n  recent\n");
    const outcome = await undoTurn(session, await turnRunning(session, "rm -rf .git"), { git: true });
    assert.match(wordsOf(outcome).left.join(), /^bring back branch ancient \(ID\): neither git nor/);
    assert.match(wordsOf(outcome).notes[0], /oldest commits were not kept/);
    assert.equal(shell(session, "git log -1 --format=%s; git status --porcelain"), "8\n");
    assertSound(session);
  });

  it("saves the files when git fails or may not run, says so, and then does not write git", async () => {
    const session = populate(open());
    const start = await session.save();
    shell(session, "git branch -D feature");
    await settle();
    const { runs } = wrapGit(session, 'case "$*" in *diff-index*) echo "fatal: broken" >&2; exit 128;; esac');
    session.write({ "src/a": "changed" });
    const failed = await session.save();
    assert.equal(failed.counts.modified, 1);
    assert.match(session.notices.join(), /not protected.*fatal: broken/);
    assert.match(await unprotected(session), /fatal: broken/);
    for (const ref of [start.id, failed.id])
      await assert.rejects(session.call("restore", { ref, git: true }), { code: "GIT_UNAVAILABLE" });
    assert.equal(session.read("src/a"), "changed");

    shell(session, "git branch other");
    runs();
    const environment = { ...session.env, PATH: join(session.root, "bin") };
    session.client = session.connect({ environment, mayRunPrograms: () => false });
    await session.save();
    await assert.rejects(session.call("restore", { ref: start.id, git: true }), /Restricted Mode/);
    assert.match(await unprotected(session), /Restricted Mode/);
    assert.equal(runs(), "");
    await session.restart();
    await session.save();
    assert.equal(await unprotected(session), "");
  });

  it("fails the save when the store cannot take git's objects, since their block may hold files too", async () => {
    const session = open({ large: noise(200_000, "large") });
    shell(session, "git init -q; git add .; git commit -qm large; git rm -q large");
    session.write({ a: "only copy" });
    let faults = 1;
    const { fs } = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      if (name === "write" && path.endsWith(".pack") && faults-- > 0) throw systemError("EIO", path);
      return proceed();
    });
    await session.restart(fs);
    await assert.rejects(session.save(), { code: "IO_ERROR" });
    await session.save();
    assert.ok((await session.call("verify")).ok);
  });

  it("is healed by a repair while the repository has the damaged object", async () => {
    const large = noise(200_000, "large");
    const session = open({ large });
    shell(session, "git init -q; git add .; git commit -qm large; git rm -q large");
    await session.save();
    damageObject(await session.storePath(), hashOf(large));
    await session.restart();
    assert.equal((await session.call("verify")).ok, false);
    await session.call("verify", { repair: true });
    assert.ok((await session.call("verify")).ok);
  });

  it("does not remove a branch that it could not bring back", async () => {
    const session = open({ ".checkpointignore": "private\n" });
    shell(session, `git init -q -b main; ${commit("a")}`);
    const start = await session.save();
    for (const name of ["private", "public"])
      shell(session, `git checkout -qb ${name} main; ${commit(name, `${name}-text`)}`);
    const { changes, left } = wordsOf(await session.call("restore", { ref: start.id, git: true }));
    assert.ok(changes.includes("remove branch public (ID)"));
    assert.match(left.join(), /^remove branch private \(ID\): it has objects that no checkpoint keeps/);
    assert.equal(shell(session, "git branch"), "* main\n  private\n");
  });

  it("runs no hook when it writes", async () => {
    const session = populate(open());
    const turn = await turnRunning(session, "git commit -qam all");
    const hook = { content: `#!/bin/sh\ntouch ${session.root}/ran\n`, mode: 0o755 };
    session.write({ ".git/hooks/reference-transaction": hook, ".git/hooks/post-index-change": hook });
    assert.deepEqual(wordsOf(await undoTurn(session, turn, { git: true })).changes, [
      "move branch main from ID to ID",
      "change what is staged of src/b, src/i",
    ]);
    assert.ok(!session.exists("../ran"));
  });

  it("sends none of it in a bundle", async () => {
    const [session, other] = [populate(open()), open()];
    await session.save();
    const file = join(session.root, "all.bundle");
    await session.call("exportBundle", { file, ignored: true, prompts: true });
    await other.call("importBundle", { file });
    const [here, there] = [await session.storePath(), await other.storePath()].map(everyByteUnder);
    for (const text of ["On main: older", "refs/heads/feature", "loose"])
      assert.deepEqual(
        [here, there, readFileSync(file)].map((bytes) => bytes.includes(text)),
        [true, false, false],
      );
  });

  it("keeps out what .checkpointignore excludes, and what was forgotten, even if only a commit had it", async () => {
    const session = open({ ".checkpointignore": "private/\n", "private/key": "an excluded key" });
    session.write({ "keys.txt": "a committed password" });
    shell(session, `git init -q; git add .; git commit -qm a; git rm -q keys.txt; ${commit("b")}`);
    await session.save();
    const store = await session.storePath();
    assert.ok(everyByteUnder(store).includes("a committed password"));
    assert.match(await unprotected(session), /\.checkpointignore excludes/);
    const { warnings } = await session.call("forget", { what: { kind: "path", path: "keys.txt" } });
    assert.match(warnings.map(({ message }) => message).join(), /Not purged: the repository itself/);
    shell(session, commit("c"));
    await session.save();
    assertNoTrace(store, ["a committed password", "an excluded key"]);
    assert.ok((await session.call("verify")).ok);
  });
});
