import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { Cli, summarise } from "../support/cli";
import { useEngine } from "../support/engine";
import { agentIn, lines } from "../travel/agents";

/** The words of the command that the output offers under a name. */
function offered(output: string, name: string) {
  const command = new RegExp(`${name} +checkpoint (.*)`).exec(output)?.[1];
  assert.ok(command, output);
  return command.split(" ").map((word) => word.replaceAll("'", ""));
}

describe("command line: time travel", () => {
  const open = useEngine();

  it("offers a renamed file's earlier text, and the newest of one that was deleted just now", async () => {
    const session = open({ old: lines(9) });
    const cli = new Cli(session);
    await session.save("start");
    session.remove("old");
    session.write({ new: lines(9, { 2: "two" }) });
    await session.save();
    assert.equal(cli.json(["cat", "start", "new"]).content, lines(9));
    cli.text(["--yes", ...offered(cli.text(["history", "new"]), "Restore")]);
    assert.deepEqual([session.read("new"), session.exists("old")], [lines(9), false]);

    fs.rmSync(session.folder, { recursive: true });
    const outside = { cwd: session.root };
    assert.match(cli.text(["-C", session.folder, "history", "--deleted"], outside), /just now +new\n/);
    const history = cli.text(["-C", session.folder, "history", session.path("new")], outside);
    cli.text(["--yes", ...offered(history, "Restore")], outside);
    assert.equal(session.read("new"), lines(9));
  });

  it("reverts a turn, flags what is inferred, and names each line's prompt", async () => {
    const session = open({ a: lines(9) });
    const [cli, claude] = [new Cli(session), agentIn(session, "claude")];
    await session.save();
    await claude.prompt("Second line");
    session.write({ a: lines(9, { 2: "two" }), generated: "by a shell" });
    const turn = await claude.end();
    await claude.turn("Eighth \x1b[2Jline", { a: lines(9, { 2: "two", 8: "\x1b[2Jeight" }) });

    const blame = cli.text(["blame", "a"]);
    assert.match(
      blame,
      /Claude Code \(inferred\) +2 {2}two\n.*8 {2}\\u001b\[2Jeight\n.*Second line\n.*Eighth /s,
    );
    assert.ok(!blame.includes("\x1b"));
    const ofLine = cli.text(["history", "a", "--lines", "2-3"]);
    assert.match(ofLine, /Second line\n.* added .*\n\nFor the last change: checkpoint diff \S+~1 \S+ -- a/);
    assert.doesNotMatch(ofLine, /Eighth/);
    assert.match(cli.run(["history", "a", "--lines", "x"]).stderr, /such as 12 or 12-30/);
    const asked = cli.run(["revert", "--turn", turn.id]);
    assert.equal(asked.status, 4);
    assert.match(asked.stderr, /remove {2}generated {2}inferred/);
    const { changes } = cli.json(["revert", "--turn", turn.id, "--yes", "--", "a"]);
    assert.deepEqual(summarise(changes), ["modified a"]);
    assert.equal(session.read("a"), lines(9, { 8: "\x1b[2Jeight" }));
    cli.text(["revert", "--session", "claude-1", "--yes", "--keep", "a"]);
    assert.deepEqual(
      [session.read("a"), session.exists("generated")],
      [lines(9, { 8: "\x1b[2Jeight" }), false],
    );

    assert.match(cli.text(["history", "--deleted"]), /just now +generated/);
    cli.text(["--yes", ...offered(cli.text(["history", "generated"]), "Restore")]);
    assert.equal(session.read("generated"), "by a shell");
  });

  it("forks without a question, and prints commands that settle a merge's conflicts", async () => {
    const session = open({ text: "base\n", "-binary": "\0base" });
    const cli = new Cli(session);
    await session.save("start");
    const input = '{"workflow": {"phase": "Testing"}}';
    assert.match(
      cli.text(["fork", "idea", "--context", "-"], { input }),
      /Thread +main → idea\n +Phase +Testing/,
    );
    session.write({ text: "idea\n", "-binary": "\0idea" });
    assert.equal(cli.error(["fork", "other", "--from", "start"], 4).code, "CONFIRMATION_REQUIRED");
    assert.equal(cli.json(["switch", "main", "--yes"]).thread, "main");
    session.write({ text: "main\n", "-binary": "\0main" });
    await session.call("setPhase", { phase: "Planning" });

    const { status, stdout } = cli.run(["merge", "idea", "--state", "error", "--yes"]);
    assert.deepEqual([status, session.read("text")], [4, "main\n"]);
    assert.match(cli.text(offered(stdout, "Take the other side")), /Phase +Testing/);
    assert.deepEqual([session.read("text"), session.read("-binary")], ["idea\n", "\0idea"]);
    await session.call("undo");
    cli.text(offered(stdout, "Mark the text, keep the rest"));
    assert.deepEqual(
      [session.read("text"), session.read("-binary")],
      ["<<<<<<< main\nmain\n=======\nidea\n>>>>>>> idea\n", "\0main"],
    );
  });

  it("reapplies uncommitted work on top of a new commit", async () => {
    const session = open({ a: lines(9) });
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
        cwd: session.folder,
        env: session.env,
      });
    const commit = () => [git("add", "a"), git("commit", "-qm", "Work")];
    git("init", "-q");
    commit();
    session.write({ a: lines(9, { 2: "mine" }) });
    await session.save("work");
    session.write({ a: lines(9, { 8: "pulled" }) });
    commit();
    assert.match(new Cli(session).text(["restore", "work", "--reapply", "--yes"]), /^Reapplied chk_/);
    assert.equal(session.read("a"), lines(9, { 2: "mine", 8: "pulled" }));
  });

  it("forks into a directory, and asks before it deletes a thread", async () => {
    const session = open({ a: "a" });
    const cli = new Cli(session);
    await session.save();
    assert.doesNotMatch(cli.text(["fork", "side", "--into", "../side"]), /→|undo/);
    assert.equal(fs.readFileSync(join(session.root, "side/a"), "utf8"), "a");
    cli.text(["threads", "rename", "side", "agent"]);
    assert.match(cli.text(["threads"]), /\n {2}agent .*\(in .*side\)\n\* main /);
    const asked = cli.run(["threads", "delete", "agent"]);
    assert.equal(asked.status, 4);
    assert.match(asked.stderr, /can no longer be merged/);
    assert.equal(cli.json(["threads", "delete", "agent", "--yes"]).applied, true);
    assert.equal((await session.call("threads")).length, 1);
  });
});
