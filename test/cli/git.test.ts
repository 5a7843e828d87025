import assert from "node:assert/strict";
import { twoBranches } from "../branches/project";
import { commit, turnRunning } from "../git/rig";
import { Cli } from "../support/cli";
import { useEngine } from "../support/engine";
import { shell } from "../turns/rig";

describe("--git", () => {
  const open = useEngine();

  it("is offered as a command that works, for a revert and a restore", async () => {
    const session = open();
    shell(session, `git init -q -b main; ${commit("a")}; echo b > a; git stash push -qm 'a \x1b[2Jstash'`);
    await turnRunning(session, "git stash drop");
    const cli = new Cli(session);
    const plan = cli.text(["revert", "--turn", "latest", "--dry-run"]);
    assert.match(plan, /Git differs, and stays as it is:\n {2}would bring back stash “On main: a/);
    assert.ok(!plan.includes("\x1b"));
    const [, command = ""] = /To put that back too: checkpoint (.*)/.exec(plan) ?? [];
    const { safety, git } = cli.json([...command.split(" "), "--yes"]);
    assert.deepEqual([git.isIncluded, shell(session, "git stash list | wc -l").trim()], [true, "1"]);
    assert.match(cli.text(["restore", safety, "--git", "--yes"]), /Done in git:\n {2}drop stash/);
    assert.equal(shell(session, "git stash list"), "");
  });

  it("comes after a switch of branch, which a restore from another one offers and a list keeps apart", async () => {
    const session = await twoBranches(open());
    shell(session, "git switch -q feat; echo draft >> app.js");
    const { createdAt } = await session.save("draft");
    shell(session, "git switch -qf main");
    const cli = new Cli(session);
    assert.match(cli.text(["status"]), /Switched to main \(13 files\).*\nNo other changes/);
    assert.match(cli.text(["list"]), /main .* start\n\nOn other branches:\n.*\n.* feat .* draft\n/);
    assert.match(cli.text(["history", "app.js"]), /BRANCH.*\n\S+ +feat .*\n\S+ +main /);
    const [, command = ""] =
      /`checkpoint (.*? --switch)`/.exec(cli.text(["restore", `@${createdAt}`, "--dry-run"])) ?? [];
    cli.text([...command.split(" "), "--yes"]);
    assert.equal(shell(session, "git status -sb"), "## feat\n M app.js\n");
    const [{ shortId }] = await session.call("list", { branch: "main", limit: 1 });
    assert.match(cli.run(["diff", "main"]).stderr, new RegExp(`means the thread.*${shortId}`));
  });
});
