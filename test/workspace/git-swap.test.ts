import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { utimesSync } from "node:fs";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { gitActivitySince, markGit } from "../../src/workspace/git/swap";
import { type Scratch, useScratch } from "../support/scratch";

// An edit as an editor makes it (a new file), and as a shell does (in place).
const EDIT = "sed -i s/one/edited/ tasks.md";
const APPEND = "echo more >> tasks.md";
const PAUSE = "sleep 0.15";

/** On `side` tasks.md differs, on `bare` it is missing, and on `other` only another file differs. */
const HISTORY = `
  mkdir app; cd app; printf 'one\\n2\\n3\\n4\\n5\\n' > tasks.md; echo spec > spec.md; echo template > template.md
  git add .; git commit -m base
  git checkout -b side; sed -i s/one/side/ tasks.md; git commit -am side
  git checkout -b bare main; git rm tasks.md; git commit -m bare
  git checkout -b other main; echo a > a; git add a; git commit -m other
  git checkout main`;

/** Each is what comes before the mark, then what comes after it. */
const SWAPS: [string, string][] = [
  ["", "git checkout side"],
  ["", "git switch bare"],
  ["git switch bare", "git switch main"],
  ["", "git reset --hard side"],
  [EDIT, "git reset --hard"],
  [EDIT, "git stash"],
  [EDIT, "git stash push tasks.md"],
  [`${EDIT}; git stash`, "git stash pop"],
  [`${EDIT}; git stash`, "git stash apply"],
  [`git switch bare; ${APPEND}`, "git stash -u"],
  [`git switch bare; ${APPEND}; git stash -u`, "git stash pop"],
  [`git switch bare; ${APPEND}; git stash -u`, "git stash apply"],
  ["", "git pull . side"],
  [`${APPEND}; git commit -am more`, "git merge side -m merged"],
  [`${EDIT}; git commit -am edit`, "! git merge side"],
  ["", "git merge --squash bare"],
  [`${APPEND}; git commit -am more`, "git rebase side"],
  [`${EDIT}; git commit -am edit`, "! git rebase side"],
  [`${EDIT}; git commit -am edit; ! git rebase side`, "git rebase --abort"],
  ["", "git cherry-pick side"],
  ["", "git cherry-pick -n side"],
  ["git switch side", "git revert --no-edit HEAD"],
  ["", "git checkout side -- tasks.md"],
  [EDIT, "git restore tasks.md"],
  ["", "git restore --source side tasks.md"],
  ["", "git restore --source bare ."],
  ["git gc", "git restore --source side tasks.md"],
  ["", `git checkout side; ${PAUSE}; git status; git gc`],
  ["git config core.autocrlf true", "git restore --source side tasks.md"],
  ["git update-index --split-index", "git checkout side"],
  ["rm -r ../.git/logs; git config core.logAllRefUpdates false", "git checkout bare"],
];

const EDITS: [string, string][] = [
  ["", EDIT],
  ["", `${EDIT}; git status`],
  ["", `${EDIT}; git add .`],
  ["", `${APPEND}; git commit -am more`],
  ["", `${EDIT}; git commit -a --amend -m edit`],
  ["", `git checkout -b new; ${EDIT}; git add .`],
  ["", `${EDIT}; git checkout -b new`],
  ["", `git checkout side; ${APPEND}`],
  ["", `git checkout side; ${APPEND}; git commit -am more`],
  ["", "git checkout bare; echo more >> spec.md"],
  ["", `${EDIT}; git checkout other`],
  ["", `${EDIT}; git commit -am edit; git merge other -m merged`],
  ["", `${EDIT}; git add .; git reset`],
  ["", `${EDIT}; git commit -am edit; git gc`],
  [`${EDIT}; git commit -am edit; ! git rebase side`, "echo resolved > tasks.md; git add ."],
  ["git switch bare", "cp template.md tasks.md; git status"],
  ["git switch bare", "cp template.md tasks.md; git add ."],
  ["git switch bare; git gc", "cp template.md tasks.md; git add .; git commit -m plan"],
  [APPEND, "git show HEAD:./tasks.md > tasks.md; git status"],
  ["", "rm tasks.md"],
  ["", "rm tasks.md; git commit -am gone"],
  ["", "git checkout side; rm tasks.md"],
];

describe("whether git swapped the plan files", () => {
  const makeScratch = useScratch();
  const run = ({ folder, env }: Scratch, script: string) =>
    execFileSync("sh", ["-ec", script], { cwd: folder, env, stdio: "pipe" });

  function activityAfter(before: string, after: string, init = "") {
    const scratch = makeScratch();
    const folder = scratch.path("app");
    run(scratch, `git init -b main ${init}${HISTORY}\n${before}\n${PAUSE}`);
    const mark = markGit(nodeFileSystem, folder);
    run(scratch, `cd app; ${after}`);
    return gitActivitySince(nodeFileSystem, folder, mark, ["spec.md", "tasks.md"]);
  }

  for (const [expected, cases] of [
    ["swapped", SWAPS],
    ["none", EDITS],
  ] as const) {
    for (const [before, after] of cases) {
      it(`is "${expected}" for: ${after}${before && ` (after: ${before})`}`, () => {
        assert.equal(activityAfter(before, after), expected);
      });
    }
  }

  it("reads a SHA-256 repository and a linked work tree", () => {
    assert.equal(
      activityAfter("git gc", "git restore --source side tasks.md", "--object-format=sha256"),
      "swapped",
    );
    const scratch = makeScratch();
    run(scratch, `git init -b main${HISTORY}; git worktree add ../linked side`);
    const folder = scratch.path("linked/app");
    const mark = markGit(nodeFileSystem, folder);
    run(scratch, "git -C linked checkout bare");
    assert.equal(gitActivitySince(nodeFileSystem, folder, mark, ["tasks.md"]), "swapped");
  });

  it("waits for a fresh lock, and not for a stale one", () => {
    const scratch = makeScratch({ "tasks.md": "" });
    const activity = () => gitActivitySince(nodeFileSystem, scratch.folder, null, ["tasks.md"]);
    assert.deepEqual([markGit(nodeFileSystem, scratch.folder), activity()], [null, "none"]);
    run(scratch, "git init; touch .git/index.lock");
    assert.equal(activity(), "working");
    utimesSync(scratch.path(".git/index.lock"), 1000, 1000);
    assert.equal(activity(), "none");
  });
});
