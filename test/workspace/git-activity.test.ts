import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { utimesSync } from "node:fs";
import { gitActivitySince, markGit, pathsBroughtByGit } from "../../src/workspace/git/activity";
import { type Scratch, useScratch } from "../support/scratch";
import { gitIn, withNewGit } from "./scanning";

// An edit as an editor makes it (a new file), and as a shell does (in place).
const EDIT = "sed -i s/one/edited/ tasks.md";
const APPEND = "echo more >> tasks.md";
const PAUSE = "sleep 0.03";

/** On `side` tasks.md differs, on `bare` it is missing, and on `other` only another file differs. */
const HISTORY = `
  mkdir app; cd app; printf 'one\\n2\\n3\\n4\\n5\\n' > tasks.md; echo spec > spec.md; echo template > template.md
  git add .; git commit -m base
  git checkout -b side; sed -i s/one/side/ tasks.md; git commit -am side
  git checkout -b bare main; git rm tasks.md; git commit -m bare
  git checkout -b other main; echo a > a; git add a; git commit -m other
  git checkout main`;

/** Each is what comes before the mark, then what comes after it. */
const BY_GIT: [string, string][] = [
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
  [APPEND, "git show HEAD:./tasks.md > tasks.md; git status"],
  ["echo more >> spec.md", "git checkout side"],
  ["git checkout side; git checkout main", "git checkout side; git checkout main; git checkout side"],
  ["", "git reflog expire --expire=now --all; git checkout side"],
  ["", "git restore --source side tasks.md"],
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
  // Git keeps no record of this, and it leaves what `rm` leaves.
  ["", "git restore --source bare ."],
  ["", `${EDIT}; git stash; git stash pop`],
  ["", `${EDIT}; git stash; git stash apply`],
  ["rm -r ../.git/logs; git config core.logAllRefUpdates false", `${EDIT}; git commit -am edit`],
  ["", "rm tasks.md"],
  ["", "rm tasks.md; git commit -am gone"],
  ["", "git checkout side; rm tasks.md"],
];

describe("whether git wrote the plan files", () => {
  const makeScratch = useScratch();
  const run = ({ folder, env }: Scratch, script: string) =>
    execFileSync("sh", ["-ec", script], { cwd: folder, env, stdio: "pipe" });

  function activityAfter(before: string, after: string, init = "", scratch = makeScratch()) {
    const folder = scratch.path("app");
    run(scratch, `git init -b main ${init}${HISTORY}\n${before}\n${PAUSE}`);
    const mark = markGit(gitIn(scratch), folder, ["spec.md", "tasks.md"]);
    run(scratch, `cd app; ${after}`);
    return gitActivitySince(gitIn(scratch), folder, mark, ["spec.md", "tasks.md"]);
  }

  for (const [expected, cases] of [
    ["wrote-files", BY_GIT],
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
      "wrote-files",
    );
    const scratch = makeScratch();
    run(scratch, `git init -b main${HISTORY}; git worktree add ../linked side`);
    const folder = scratch.path("linked/app");
    const mark = markGit(gitIn(scratch), folder);
    run(scratch, "git -C linked checkout bare");
    assert.equal(gitActivitySince(gitIn(scratch), folder, mark, ["tasks.md"]), "wrote-files");
  });

  it("reads a reftable repository", async () => {
    const after = async (script: string) =>
      activityAfter("", script, "--ref-format=reftable", await withNewGit(makeScratch()));
    assert.equal(await after("git checkout bare"), "wrote-files");
    assert.equal(await after(`${EDIT}; git commit -am edit`), "none");
  });

  it("knows a large file that a checkout brought", () => {
    const scratch = makeScratch({ large: "x".repeat(20_000_000) });
    run(scratch, "git init -b main; git commit --allow-empty -m base; git checkout -b side");
    run(scratch, "git add large; git commit -m large; git checkout main");
    const mark = markGit(gitIn(scratch), scratch.folder);
    run(scratch, "git checkout side");
    assert.deepEqual(
      [...pathsBroughtByGit(gitIn(scratch), scratch.folder, mark, ["large"]).paths],
      ["large"],
    );
  });

  it("understands a mark of the first release", () => {
    const scratch = makeScratch();
    run(scratch, `git init -b main${HISTORY}`);
    const mark = `${run(scratch, "git rev-parse HEAD").toString().slice(0, 12)}:1234:0`;
    const brought = () => [
      ...pathsBroughtByGit(gitIn(scratch), scratch.folder, mark, ["app/tasks.md"]).paths,
    ];
    run(scratch, `cd app; ${EDIT}; git commit -am edit`);
    assert.deepEqual(brought(), []);
    run(scratch, "git checkout side");
    assert.deepEqual(brought(), ["app/tasks.md"]);
  });

  it("waits for a fresh lock, and not for a stale one", () => {
    const scratch = makeScratch({ "tasks.md": "" });
    const activity = () => gitActivitySince(gitIn(scratch), scratch.folder, null, ["tasks.md"]);
    assert.deepEqual([markGit(gitIn(scratch), scratch.folder), activity()], [null, "none"]);
    run(scratch, "git init; touch .git/index.lock");
    assert.equal(activity(), "working");
    utimesSync(scratch.path(".git/index.lock"), 1000, 1000);
    assert.equal(activity(), "none");
  });
});
