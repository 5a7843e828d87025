import assert from "node:assert/strict";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { readGitState } from "../../src/workspace/git/position";
import { findRepository } from "../../src/workspace/git/repository";
import { type Scratch, useScratch } from "../support/scratch";
import { git, gitIn, settle, systemError, withNewGit } from "./scanning";

describe("git state", () => {
  const makeScratch = useScratch();
  /** Git and its files must give the same position. */
  function stateOf(scratch: Scratch, directory = "") {
    const [asked, read] = [true, false].map((mayRun) =>
      readGitState(gitIn(scratch, { mayRunPrograms: () => mayRun }), scratch.path(directory)),
    );
    assert.deepEqual([read.branch, read.head], [asked.branch, asked.head]);
    return asked;
  }
  const on = (scratch: Scratch, branch: string | null, directory = "") => ({
    branch,
    head: git(scratch, "rev-parse HEAD", directory),
    busy: null,
  });

  /** `main` and `side` each change the same line. */
  function diverged(init = "init", scratch = makeScratch()) {
    scratch.write({ "sub/a": "base" });
    for (const command of [init, "add .", "commit -m base", "branch side"]) git(scratch, command);
    for (const branch of ["side", "main"]) {
      git(scratch, `checkout ${branch}`);
      scratch.write({ "sub/a": branch });
      git(scratch, "commit -am change");
    }
    return scratch;
  }

  it("is empty outside a repository, and has no head before the first commit", () => {
    const scratch = makeScratch({ ".git/": "", "a/.git": "gitdir: nowhere" });
    assert.deepEqual(stateOf(scratch, "a"), { branch: null, head: null, busy: null });
    git(scratch, "init -b feature/é");
    assert.deepEqual(stateOf(scratch), { branch: "feature/é", head: null, busy: null });
  });

  for (const format of ["sha1", "sha256"]) {
    it(`reads loose, packed and detached ${format} heads, from a subfolder too`, () => {
      const scratch = diverged(`init --object-format=${format}`);
      assert.deepEqual(stateOf(scratch, "sub"), on(scratch, "main"));
      git(scratch, "branch main2 side");
      git(scratch, "pack-refs --all");
      assert.deepEqual(stateOf(scratch), on(scratch, "main"));
      git(scratch, "commit --allow-empty -m later");
      assert.deepEqual(stateOf(scratch), on(scratch, "main"));
      git(scratch, "checkout --detach side");
      assert.deepEqual(stateOf(scratch), on(scratch, null));
    });
  }

  it("tells a linked worktree from a submodule", () => {
    const scratch = diverged();
    git(scratch, "worktree add tree side");
    git(scratch, "-c protocol.file.allow=always submodule add ./ module");
    git(scratch, "checkout -b inner HEAD~1", "module");
    assert.deepEqual(stateOf(scratch, "tree"), on(scratch, "side", "tree"));
    assert.deepEqual(stateOf(scratch, "module"), on(scratch, "inner", "module"));
    assert.deepEqual(findRepository(nodeFileSystem, scratch.path("tree/sub")), {
      workTree: scratch.path("tree"),
      gitDirectory: scratch.path(".git/worktrees/tree"),
      commonDirectory: scratch.path(".git"),
      isLinkedWorktree: true,
    });
    assert.equal(findRepository(nodeFileSystem, scratch.path("module"))?.isLinkedWorktree, false);
  });

  for (const command of [
    "rebase side",
    "rebase --apply side",
    "merge side",
    "cherry-pick side",
    "revert side",
  ]) {
    it(`is busy during a stopped ${command}`, () => {
      const scratch = diverged();
      assert.throws(() => git(scratch, command));
      assert.deepEqual(stateOf(scratch), { ...on(scratch, "main"), busy: command.split(" ")[0] });
    });
  }

  it("is busy during a bisect", () => {
    const scratch = diverged();
    git(scratch, "bisect start");
    assert.equal(stateOf(scratch).busy, "bisect");
  });

  for (const format of ["files", "reftable"]) {
    it(`follows every move of a work tree whose refs are in ${format}`, async () => {
      const scratch =
        format === "files"
          ? diverged()
          : diverged("init --ref-format=reftable", await withNewGit(makeScratch()));
      git(scratch, "worktree add -b linked tree main");
      const warm = gitIn(scratch);
      const state = () => readGitState(warm, scratch.path("tree"));
      for (const [command, directory, branch] of [
        ["commit --allow-empty -m later", "tree", "linked"],
        ["update-ref refs/heads/linked main", "", "linked"],
        ["pack-refs --all", "", "linked"],
        ["branch -m linked renamed", "", "renamed"],
        ["checkout --detach", "tree", null],
      ] as const) {
        await settle().then(state);
        git(scratch, command, directory);
        assert.deepEqual(state(), on(scratch, branch, "tree"), command);
      }
      await settle().then(state);
      assert.throws(() => git(scratch, "cherry-pick side", "tree"));
      assert.equal(state().busy, "cherry-pick");
    });
  }

  it("throws when git's files cannot be looked at", () => {
    const stat = () => {
      throw systemError("EIO");
    };
    const scratch = diverged();
    assert.throws(() => readGitState(gitIn(scratch, { fs: { ...nodeFileSystem, stat } }), scratch.folder), {
      code: "EIO",
    });
  });
});
