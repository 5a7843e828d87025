import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Outcome } from "../../src/model/results";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { summarize, useEngine } from "../support/engine";
import { shell } from "../turns/rig";

const said = ({ warnings }: Outcome) => warnings.map(({ message }) => message).join("\n");

describe("recovering a removed worktree", () => {
  const open = useEngine();

  /** A worktree with a commit, and with work that is staged, unstaged, untracked and ignored. */
  async function worked(path = "../w", how = "-b feat") {
    const session = open({
      "a.txt": "a\n",
      "b.txt": "b\n",
      "c.txt": "c\n",
      ".gitignore": ".env\nnode_modules\n",
    });
    const folder = join(session.folder, path);
    const inside = (command: string) => shell(session, `cd ${folder}; ${command}`);
    shell(
      session,
      `git init -q -b main; git add .; git commit -qm first; git worktree add -q ${how} ${path}`,
    );
    inside(`echo done > done.txt; git add .; git commit -qm done; echo staged > a.txt; git add a.txt
      echo typed >> a.txt; rm c.txt; echo new > new.txt; echo soon > soon.txt; git add -N soon.txt; echo KEY=1 > .env`);
    const own = session.connect({ folder });
    await own.call("save", {});
    const look = (at = folder) =>
      shell(
        session,
        `cd ${at}; git rev-parse HEAD; git status --porcelain --ignored; git diff; git diff --cached; cat .env new.txt`,
      );
    const branch = () => inside("git branch --show-current").trim();
    const recover = (options = {}) => session.call("recoverWorktree", { folder, ...options });
    return { session, folder, own, inside, look, branch, recover, before: look() };
  }

  const removals = {
    "git removed it": "git worktree remove --force ../w",
    "it was deleted by hand": "rm -rf ../w",
    "it was deleted and pruned": "rm -rf ../w; git worktree prune",
    "its branch was deleted and collected":
      "git worktree remove --force ../w; git branch -qD feat; git reflog expire --expire=now --all; git gc -q --prune=now",
  };
  for (const [name, removal] of Object.entries(removals))
    it(`brings all of it back after ${name}`, async () => {
      const { session, own, look, branch, recover, before } = await worked();
      shell(session, removal);
      const outcome = await recover();
      assert.deepEqual([look(), branch(), said(outcome)], [before, "feat", ""]);
      shell(session, "git fsck --no-dangling");
      // The history goes on, and no file passes for the recovery's work.
      const [newest, ...older] = await own.call("list", {});
      assert.deepEqual([newest.label, newest.counts.added, older.length], ["Recovered the worktree", 0, 1]);
      assert.deepEqual((await own.call("status", {})).changes, []);
    });

  it("previews without a trace, runs no hook or filter, and names what was not kept", async () => {
    const { session, folder, own, inside, recover } = await worked(".worktrees/w");
    inside("mkdir node_modules; echo x > node_modules/x; git config branch.feat.remote origin");
    await own.call("save", {});
    shell(
      session,
      `git worktree remove --force .worktrees/w; git branch -qD feat; rmdir .worktrees
      for hook in post-checkout reference-transaction post-index-change; do
        printf '#!/bin/sh\\ntouch ${session.root}/ran\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
      echo '* filter=f' > .git/info/attributes
      git config filter.f.smudge 'touch ${session.root}/ran; cat'; git config filter.f.clean 'touch ${session.root}/ran; cat'`,
    );
    const plan = await recover({ stage: "preview" });
    assert.deepEqual([existsSync(folder), shell(session, "git branch --list feat")], [false, ""]);
    assert.ok(plan.changes.some(({ path, ignored }) => path === ".env" && ignored));
    const outcome = await recover({ approved: plan.approval });
    assert.deepEqual(summarize(outcome.skipped.filter(({ lost }) => lost)), ["dependency node_modules"]);
    assert.equal(existsSync(join(session.root, "ran")), false);
    assert.equal(inside("git config branch.feat.remote"), "origin\n");
  });

  const obstacles = {
    "has moved on": "git branch -f feat main",
    "is checked out in another worktree": "git switch -q feat",
    "has gone, while the branch feat/x": "git branch -qD feat; git branch feat/x",
  };
  for (const [why, change] of Object.entries(obstacles))
    it(`comes back detached if its branch ${why}`, async () => {
      const { session, look, branch, recover, before } = await worked();
      const refs = shell(session, `git worktree remove --force ../w; ${change}; git show-ref --head`);
      assert.match(said(await recover()), new RegExp(`feat ${why}.*detached`));
      assert.deepEqual([look(), branch(), shell(session, "git show-ref --head")], [before, "", refs]);
    });

  it("brings back a detached HEAD whose commit was collected", async () => {
    const { session, look, branch, recover, before } = await worked("../w", "--detach");
    shell(session, "git worktree remove --force ../w; git gc -q --prune=now");
    assert.deepEqual([said(await recover()), look(), branch()], ["", before, ""]);
  });

  it("refuses what is at the path now, and a folder that was no worktree", async () => {
    const { session, folder, look, recover, before } = await worked();
    await assert.rejects(recover(), { code: "NOTHING_TO_DO" });
    shell(session, "git worktree remove --force ../w; mkdir ../w; echo mine > ../w/a.txt");
    await assert.rejects(recover(), { code: "FOLDER_REFUSED" });
    assert.equal(readFileSync(join(folder, "a.txt"), "utf8"), "mine\n");
    await assert.rejects(recover({ folder: `${folder}x` }), { code: "UNKNOWN_PATH" });
    shell(session, "rm ../w/a.txt");
    await recover();
    assert.equal(look(), before);
  });

  const wrecks = {
    emptied: "rm -rf * .env",
    "without its .git": "rm .git new.txt",
    "half deleted": "rm new.txt .env",
  };
  for (const [name, wreck] of Object.entries(wrecks))
    it(`passes over a checkpoint that caught it ${name}, also after a clean-up`, async () => {
      const { session, own, inside, look, recover, before } = await worked(".worktrees/w");
      await own.call("setConfig", { key: "retention.maxPerThread", value: "1" });
      inside("echo last > b.txt");
      await own.call("save", { type: "auto" });
      const last = look();
      inside(wreck);
      await own.call("save", { type: "auto" });
      shell(session, "rm -rf .worktrees/w; git worktree prune");
      await own.call("prune", {});
      assert.match(said(await recover()), /caught it while it was being deleted/);
      assert.notEqual(last, before);
      assert.equal(look(), last);
    });

  it("has what a listing or a comparison showed, unless automatic saves are off", async () => {
    const { session, folder, own, inside, recover } = await worked();
    const afterLooking = async (text: string, look: () => Promise<unknown>) => {
      inside(`echo ${text} > hand.js`);
      await look();
      shell(session, "git worktree remove --force ../w");
      await recover();
      return inside("cat hand.js").trim();
    };
    const list = () => session.call("worktrees", {});
    const compare = () => session.call("compareWorktrees", { from: null, to: folder });
    assert.deepEqual([await afterLooking("1", list), await afterLooking("2", compare)], ["1", "2"]);
    await own.call("setConfig", { key: "auto.enabled", value: "false" });
    assert.equal(await afterLooking("3", list), "2");
  });

  it("does not show what a sparse checkout left out as deleted", async () => {
    const { session, own, inside, recover } = await worked();
    inside(`git checkout -q c.txt; mkdir in 'out [1]'; echo i > in/i; echo o > 'out [1]/o'
      git add -A; git commit -qm more; git sparse-checkout set in; echo edit > in/i`);
    await own.call("save", {});
    for (const round of ["first", "again"]) {
      shell(session, "git worktree remove --force ../w");
      assert.deepEqual(
        (await session.call("stores", {})).flatMap(({ worktree }) => worktree?.uncommitted ?? []),
        ["in/i"],
      );
      assert.match(said(await recover()), /sparse checkout/, round);
      assert.equal(inside("git status --porcelain; ls -d out* 2>/dev/null || true"), " M in/i\n");
    }
    assert.equal(inside("git sparse-checkout disable; cat out*/o"), "o\n");
  });

  it("keeps a deletion that someone saved", async () => {
    const { session, folder, own, inside, recover } = await worked();
    inside("rm b.txt");
    await own.call("save", {});
    shell(session, "git worktree remove --force ../w");
    assert.deepEqual([said(await recover()), existsSync(join(folder, "b.txt"))], ["", false]);
  });

  it("keeps the work of an earlier worktree at the same path", async () => {
    const { session, folder, own, inside, look, recover, before } = await worked();
    shell(session, "git worktree remove --force ../w; git worktree add -q -b second ../w");
    await assert.rejects(recover(), { code: "FOLDER_REFUSED", hint: /recover \S+w\.earlier-1/ });
    inside("echo second > b.txt");
    await own.call("save", {});
    assert.equal((await own.call("list", {})).length, 1);
    shell(session, "rm -rf ../w");
    await recover({ folder: `${folder}.earlier-1` });
    await recover();
    assert.deepEqual([look(`${folder}.earlier-1`), inside("git status --porcelain")], [before, " M b.txt\n"]);
  });

  it("can be run again wherever it stopped", async () => {
    const { session, folder, look, branch, recover, before } = await worked();
    // Before the intent is committed, among the files, and before the index is written.
    const stops = [/journal/, /\/w\/new\.txt$/, /\/w\/\.env$/];
    for (const stop of stops) {
      shell(session, "git worktree remove --force ../w; git branch -qD feat");
      let isDead = false;
      const fs = new Proxy(nodeFileSystem, {
        get: (real, name: keyof typeof real) =>
          typeof real[name] !== "function"
            ? real[name]
            : (...args: unknown[]) => {
                const isWrite =
                  name === "rename" ||
                  name === "link" ||
                  (name === "open" && !String(args[1]).startsWith("read"));
                isDead ||= isWrite && existsSync(folder) && args.some((each) => stop.test(String(each)));
                if (isDead && !String(args[0]).includes("locks")) throw new Error("killed");
                return (real[name] as (...all: unknown[]) => unknown)(...args);
              },
      });
      await Promise.allSettled([session.connect({ fs }).call("recoverWorktree", { folder })]);
      assert.ok(isDead, String(stop));
      await recover();
      assert.deepEqual([look(), branch()], [before, "feat"]);
    }
  });
});
