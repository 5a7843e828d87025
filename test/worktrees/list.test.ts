import assert from "node:assert/strict";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Activity } from "../../src/model/activity";
import type { InputOf } from "../../src/model/operations";
import { remediesIn } from "../../src/model/remedy";
import { summarize, useEngine, type Session } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { Agent, numbered, shell } from "../turns/rig";

/** The same session, with its calls and its files in another worktree. */
function inWorktree(session: Session, name: string): Session {
  const folder = join(session.root, name);
  return Object.create(session, {
    folder: { value: folder },
    client: { value: session.connect({ folder }) },
  });
}

async function runCheck(session: Session, exitCode: number) {
  const { run } = await session.call("commandStarted", { command: "npm test", directory: session.folder });
  await session.call("commandEnded", { run, exitCode, endedAt: Date.now() });
}

async function listed(session: Session) {
  const all = await session.call("worktrees");
  return Object.fromEntries(all.map((each) => [basename(each.folder), each]));
}

describe("a repository's worktrees", () => {
  const open = useEngine();
  function repository() {
    const main = open({ "a.txt": numbered(20), "src/b.txt": "b\n", ".gitignore": ".env\n" });
    shell(main, "git init -q -b main; git add .; git commit -qm first");
    shell(main, "git worktree add -q ../one -b try-1; git worktree add -q ../two -b try-2");
    return { main, one: inWorktree(main, "one"), two: inWorktree(main, "two") };
  }

  describe("listed", () => {
    it("have their work since they parted from the main checkout, whoever asks, and get no store", async () => {
      const { main, one } = repository();
      shell(one, "echo new > c.txt; git add .; git commit -qm c; echo more >> src/b.txt; echo x > .env");
      shell(one, "mv a.txt z.txt; echo 21 >> z.txt; mkdir empty");
      shell(main, "echo later > later.txt; git add .; git commit -qm later; echo own > own.txt");
      shell(main, "git worktree add -q --detach .worktrees/inner");
      const before = snapshotOf(main.root);
      for (const asker of [main, one]) {
        const all = await asker.call("worktrees");
        assert.deepEqual(
          all.map((each) => [
            each.folder,
            each.branch,
            each.isCurrent,
            each.error,
            ...summarize(each.changes),
          ]),
          [
            [main.folder, "main", asker === main, null, "added own.txt"],
            [main.path(".worktrees/inner"), null, false, null],
            [one.folder, "try-1", asker === one, null, "added c.txt", "modified src/b.txt", "renamed z.txt"],
            [join(main.root, "two"), "try-2", false, null],
          ],
        );
      }
      assert.deepEqual(snapshotOf(main.root), before);
    });

    it("have the agent and its latest prompt, and keep them when they are removed", async () => {
      const { main, one } = repository();
      const agent = new Agent(one);
      await agent.turn("First", () => agent.write("c.txt", "c\n"));
      await agent.prompt("Second");
      await agent.write("d.txt", "d\n");
      const facts = async () => {
        const { branch, exists, agent, prompt, isWorking, changes } = (await listed(main)).one;
        return [branch, exists, agent, prompt, isWorking, ...summarize(changes)];
      };
      assert.deepEqual(await facts(), [
        "try-1",
        true,
        "claude",
        "Second",
        true,
        "added c.txt",
        "added d.txt",
      ]);
      shell(main, "git worktree remove --force ../one; git branch -qD try-1");
      assert.deepEqual(await facts(), [
        "try-1",
        false,
        "claude",
        "Second",
        false,
        "added c.txt",
        "added d.txt",
      ]);
    });

    it("have the work of one whose last checkpoint caught it half deleted", async () => {
      const { main, one } = repository();
      one.write({ "c.txt": "c\n" });
      await one.save();
      one.remove(".git", "a.txt", "c.txt");
      await one.call("save", { type: "auto" });
      shell(main, "rm -r ../one");
      const { branch, changes } = (await listed(main)).one;
      assert.deepEqual([branch, ...summarize(changes)], ["try-1", "added c.txt"]);
    });

    it("have a check only while the files are those that it ran on", async () => {
      const { main, one } = repository();
      const results = async () => {
        const { check, outdatedCheck } = (await listed(main)).one;
        return [check?.result, outdatedCheck?.result];
      };
      await runCheck(one, 0);
      one.write({ ".env": "ignored\n", "coverage/": "" });
      assert.deepEqual(await results(), ["passed", undefined]);
      one.write({ "src/b.txt": "not saved\n" });
      assert.deepEqual(await results(), [undefined, "passed"]);
      await one.save();
      one.write({ "src/b.txt": "b\n" });
      assert.deepEqual(await results(), ["passed", undefined]);
      await runCheck(one, 1);
      assert.deepEqual(await results(), ["failed", undefined]);
    });

    it("include the others when the asking folder's store has gone, and another is damaged", async () => {
      const { main, one, two } = repository();
      for (const each of [main, one, one, two]) await each.save();
      two.write({ "c.txt": "c\n" });
      const manifest = join(await one.storePath(), "store.json");
      rmSync(await main.storePath(), { recursive: true });
      writeFileSync(manifest, "{");
      await main.restart();
      assert.deepEqual(
        (await main.call("worktrees")).map(({ branch, error, changes }) => [
          branch,
          error?.code,
          changes.length,
        ]),
        [
          ["main", "STORE_MISSING", 0],
          ["try-1", "STORE_DAMAGED", 0],
          ["try-2", undefined, 1],
        ],
      );
    });

    it("do not wait for one that is locked, nor show the state that a bisect is trying", async () => {
      const { main, one } = repository();
      const good = await one.save();
      one.write({ "c.txt": "c\n" });
      await one.save();
      const { store } = one.client.openEngine;
      const { lease } = await one.call("bisectStart", { owner: "gone" });
      await one.call("bisectProbe", { lease, ref: good.id });
      assert.ok(!one.exists("c.txt"));
      const { changes } = await store.withLock(new Activity(), async () => (await listed(main)).one);
      assert.deepEqual(summarize(changes), ["added c.txt"]);
    });

    it("have one that git moved only once", async () => {
      const { main, one } = repository();
      await one.save();
      shell(main, "git worktree move ../one ../moved");
      assert.deepEqual(Object.keys(await listed(main)), ["project", "moved", "two"]);
    });

    it("say all but their changes in Restricted Mode", async () => {
      const { main, one } = repository();
      await new Agent(one).prompt("Try it");
      await runCheck(one, 0);
      const [, found] = await main.connect({ mayRunPrograms: () => false }).call("worktrees", {});
      assert.deepEqual(
        [found.branch, found.prompt, found.check.result, found.error.code],
        ["try-1", "Try it", "passed", "GIT_UNAVAILABLE"],
      );
    });

    it("have stamps that change with a worktree's work, and not with another's or with a look", async () => {
      const { main, one, two } = repository();
      const agent = new Agent(one);
      await agent.prompt("Try it");
      let last = await main.call("worktreeStamps");
      const changed = async () => {
        const before = last.map(({ stamp, folder }) => folder + stamp);
        last = await main.call("worktreeStamps");
        return last.flatMap(({ stamp, folder }) => (before.includes(folder + stamp) ? [] : basename(folder)));
      };
      await main.call("worktrees");
      await (
        await agent.start("Read", { file_path: "a.txt" })
      )();
      assert.deepEqual(await changed(), []);
      await agent.write("c.txt", "c\n");
      assert.deepEqual(await changed(), ["one"]);
      await agent.stop();
      shell(two, "git commit -q --allow-empty -m two; git worktree add -q ../three");
      assert.deepEqual(await changed(), ["one", "three", "two"]);
      shell(main, "git merge -q try-2");
      assert.deepEqual(await changed(), ["project", "one", "three", "two"]);
      shell(main, "rm -r ../one ../two");
      assert.deepEqual([await changed(), last.length], [["one"], 3]);
    });
  });

  describe("compared", () => {
    it("give a patch from a removed one to one that was never saved, and only name ignored files", async () => {
      const { main, one, two } = repository();
      one.write({ "src/b.txt": "one\n", "deep/er/only.txt": "only\n", ".env": "KEY=one\n" });
      await one.save();
      const store = await one.storePath();
      shell(main, "cp -r ../one ../copy; rm ../copy/.git; git worktree remove --force ../one");
      two.write({ "src/b.txt": "two\n", "data.bin": Buffer.from([0, 1]), ".env": "KEY=two\n" });
      const compare = (more: Partial<InputOf<"compareWorktrees">>) =>
        main.call("compareWorktrees", { from: one.folder, to: two.folder, ...more });

      const { changes, skipped, patch } = await compare({ with: "patch" });
      assert.deepEqual(summarize(changes), [
        "added data.bin",
        "deleted deep/er/only.txt",
        "modified src/b.txt",
      ]);
      assert.deepEqual(summarize(skipped), ["ignored .env"]);
      assert.doesNotMatch(JSON.stringify(skipped) + Buffer.from(patch).toString(), /KEY/);
      writeFileSync(join(main.root, "patch"), patch);
      shell(main, "cd ../copy; git apply ../patch; diff -r -x .git -x .env . ../two");

      assert.match(
        Buffer.from((await compare({ with: "patch", ignored: true })).patch).toString(),
        /\+KEY=two/,
      );
      assert.deepEqual((await compare({ with: "lines", paths: ["src"] })).lines, [
        { path: "src/b.txt", added: 1, removed: 1 },
      ]);
      assert.deepEqual(
        readdirSync(store).filter((name) => /suspect|damaged/.test(name)),
        [],
      );
    });

    it("give both sides of a change against the base, from a folder deep in the repository too", async () => {
      const { main, one } = repository();
      one.write({ "src/b.txt": "one\n" });
      const [asker, folder] = [main.connect({ folder: main.path("src") }), one.path("src")];
      const { base, changes } = await asker.call("compareWorktrees", { from: null, to: folder });
      const read = async (kind: "commit" | "content", id: string) =>
        String(
          (await asker.call("readWorktreeFile", { folder, path: "b.txt", version: { kind, id } })).bytes,
        );
      assert.deepEqual(
        [await read("commit", base), await read("content", changes[0].hash)],
        ["b\n", "one\n"],
      );
    });

    it("offer no way out of another's trouble in this folder", async () => {
      const { main, one } = repository();
      await one.save();
      rmSync(await one.storePath(), { recursive: true });
      const error = await main
        .call("compareWorktrees", { from: one.folder, to: main.folder })
        .catch((thrown) => thrown);
      assert.equal(error.code, "STORE_MISSING");
      assert.deepEqual([...new Set(remediesIn(error.advice).map(({ isElsewhere }) => isElsewhere))], [true]);
    });

    it("are named by path, branch or folder, and no other folder is read", async () => {
      const { main, one } = repository();
      for (const name of ["try-1", "one", `${one.folder}/`])
        assert.equal((await main.call("findWorktree", { name })).folder, one.folder);
      shell(main, "git worktree add -q ../three -b one");
      await assert.rejects(main.call("findWorktree", { name: "one" }), { code: "AMBIGUOUS_REF" });
      const version = { kind: "content", id: "0".repeat(64) } as const;
      await assert.rejects(main.call("readWorktreeFile", { folder: main.env.HOME, path: "x", version }), {
        code: "UNKNOWN_REF",
      });
    });
  });
});
