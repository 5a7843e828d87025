import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { summarise, useCli } from "../support/cli";
import { useBackground } from "./background";

describe("checkpoint worktrees", () => {
  const start = useBackground();
  const open = useCli();

  it("lists, compares, picks and recovers by name, through a warm engine", async () => {
    const { scratch, cli } = open({ "a.txt": "a\n", ".gitignore": ".env\n" });
    const shell = (command: string) =>
      execFileSync("sh", ["-ec", command], { cwd: scratch.folder, env: scratch.env });
    assert.deepEqual(cli.json(["worktrees"]), []);
    shell("git init -q -b main; git add .; git commit -qm first");
    shell("git worktree add -q ../one -b try/1; git worktree add -q ../two -b try/2");
    shell("echo one > ../one/a.txt; echo KEY=1 > ../one/.env; echo two > ../two/a.txt");
    cli.text(["run", "--check", "--", "true"], { cwd: join(scratch.root, "one") });
    shell("git worktree remove --force ../one");
    await start(cli, ["watch"]).prints(/Watching/);

    assert.deepEqual(cli.text(["worktrees"]).split("\n"), [
      "  FOLDER            BRANCH  AGENT  FILES  CHECK   PROMPT",
      "* .                 main    -      0      -       -",
      "  ../two            try/2   -      1      -       -",
      "  ../one (removed)  try/1   -      1      passed  -",
      "To bring it back: checkpoint worktrees recover ../one",
      "",
    ]);
    const { stdout, stderr } = cli.run(["worktrees", "diff", "../one", "try/2"]);
    assert.match(stdout, /^-one\n\+two$/m);
    assert.deepEqual([stdout.includes(".env"), stderr.includes(".env")], [false, true]);
    assert.match(cli.text(["worktrees", "diff", "--base", "two", "--stat"]), /^a\.txt +\+1 +-1$/m);
    assert.equal(cli.error(["worktrees", "diff", "three"], 1).code, "UNKNOWN_REF");

    assert.deepEqual(summarise(cli.json(["worktrees", "pick", "try/2", "--yes"]).changes), [
      "modified a.txt",
    ]);
    assert.deepEqual(cli.json(["worktrees", "diff", "two"]).changes, []);
    assert.match(cli.text(["history", "a.txt"]), /\(brought in\) +modified +Picked try\/2[^]*blame a\.txt/);
    const { message, hint } = cli.error(["worktrees", "remove", "one"], 2);
    assert.match(`${message} ${hint}`, /no command "remove".*pick, recover.*git worktree remove/);
    for (const name of ["one", "try/1"])
      assert.equal(
        cli.json(["stores", "remove", name, "--dry-run"]).removed[0].folder,
        join(scratch.root, "one"),
      );
    for (const flag of ["--dry-run", "--yes"])
      assert.match(
        cli.text(["worktrees", "recover", "try/1", flag]),
        /last saved, at 2.*Later edits are not in it/,
      );
    assert.equal(scratch.read("../one/.env"), "KEY=1\n");
  });

  it("gives no comfort from a check of other files, and does not ask for a connected agent", () => {
    const { scratch, cli } = open({ "a.txt": "a\n" });
    const shell = (command: string) =>
      execFileSync("sh", ["-ec", command], { cwd: scratch.folder, env: scratch.env });
    shell("git init -q -b main; git add .; git commit -qm first; git worktree add -q ../one");
    cli.text(["run", "--check", "--", "true"]);
    shell("echo later > ../one/a.txt");
    cli.text(["worktrees", "pick", "one", "--yes"]);
    assert.match(cli.text(["status"]), /Check +outdated, not run on these files/);
    cli.text(["undo", "--yes"]);
    assert.match(cli.text(["status"]), /Check +passed/);
    cli.text(["connect", "claude", "--yes"]);
    assert.match(cli.text(["turns"]), /next prompt to Claude Code/);
  });
});
