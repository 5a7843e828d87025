// Operations on a history that holds git's state. Git reads a real repository, which is at the same path as the
// simulated folder. No scenario here changes it: test/git stops the writes of git at each of its commands.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Machine } from "../support/disk/machine";
import { Scratch } from "../support/scratch";
import { noise } from "../support/seeded";
import type { Scenario } from "./scenario";
import { forgetting, PURGE } from "./scenarios";

/** `path` is in an unpushed commit, and no longer in the folder. */
function commitOnly(machine: Machine, path: string, content: string | Buffer) {
  const real = new Scratch({ [path]: content });
  process.once("exit", () => real.dispose());
  const script = `git init -q -b main; git add .; git commit -qm add; git rm -q ${path}; git commit -qm remove`;
  execFileSync("sh", ["-ec", script], { cwd: real.folder, env: real.env });
  machine.folder = real.folder;
  machine.ignored = [".git"];
  machine.write({ ".git/HEAD": real.read(".git/HEAD"), ".git/objects/": "", ".git/refs/": "", a: "a" });
}

async function assertGitRecorded(machine: Machine) {
  await machine.withClient(async (client) => {
    assert.ok((await client.call("verify", {})).ok);
    assert.ok(client.openEngine!.store.history.head?.gitState, "git's state is not recorded");
  });
}

/** Gives a worktree beside the folder, with a file `a` in both. */
function withWorktree(machine: Machine) {
  const real = new Scratch({ a: "1\n" });
  process.once("exit", () => real.dispose());
  const script = "git init -q -b main; git add .; git commit -qm add; git worktree add -q -b feat ../feat";
  execFileSync("sh", ["-ec", script], { cwd: real.folder, env: real.env });
  machine.folder = real.folder;
  machine.ignored = [".git"];
  const links = ["HEAD", "gitdir", "commondir"].map((name) => `.git/worktrees/feat/${name}`);
  const copied = ["a", ".git/HEAD", ...links, "../feat/.git", "../feat/a"].map((path) => [
    path,
    real.read(path),
  ]);
  machine.write({ ...Object.fromEntries(copied), ".git/objects/": "", ".git/refs/": "" });
  return Object.assign(machine.on(machine.fs), { folder: join(real.root, "feat") });
}

export const GIT_SCENARIOS: Scenario[] = [
  {
    name: "pick",
    reaches: [/rename .*project\/a$/],
    only: /^write .*journal$|^rename .*project\/a$/,
    async prepare(machine) {
      const feat = withWorktree(machine);
      await machine.save();
      await feat.call("save", {});
      feat.write({ a: "2\n" });
      await feat.call("save", { label: "work" });
      return {
        act: (client) => client.call("pickWorktree", { folder: feat.folder }),
        folder: { after: { ...machine.snapshot(), a: feat.snapshot().a }, reverse: "undo" },
        async achieved(machine) {
          const copies = (await machine.call("list", { all: true })).filter(
            ({ label }) => label === "work (feat)",
          );
          const [line] = await machine.call("blame", { path: "a" });
          assert.deepEqual(
            copies.map(({ id }) => id),
            [line.checkpoint],
          );
        },
      };
    },
  },
  {
    name: "save: git's state",
    reaches: [/write .*\.pack$/, /git-note/],
    only: /^(write|sync) .*(journal|\.pack)$|^(write|rename) .*git-note/,
    prepare(machine) {
      // It is large enough to end the block that holds the folder's file.
      commitOnly(machine, "large", noise(140_000, "large"));
      return { act: (client) => client.call("save", {}), achieved: assertGitRecorded };
    },
  },
  {
    name: "forget: git's objects",
    reaches: [/unlink .*\.pack$/],
    only: PURGE,
    async prepare(machine) {
      commitOnly(machine, "keys", "SECRET");
      await machine.save();
      return forgetting({ kind: "path", path: "keys" });
    },
  },
];
