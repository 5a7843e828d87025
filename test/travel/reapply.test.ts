import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { summarize, useEngine } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { lines } from "./agents";

describe("reapply", () => {
  const open = useEngine();

  function repository(files) {
    const session = open(files);
    const git = (...args: string[]) =>
      execFileSync("git", args, { cwd: session.folder, env: session.env, stdio: "pipe" });
    const commit = () => [git("add", "-A"), git("commit", "-qm", "Work")];
    git("init", "-q");
    return { session, git, commit, discard: () => [git("reset", "-q", "--hard"), git("clean", "-qfd")] };
  }

  it("brings back only the uncommitted work, on top of what was pulled", async () => {
    const rows = (edits = {}) => lines(20, edits).replaceAll("line", "row");
    const { session, commit, discard } = repository({
      a: lines(20),
      moved: rows(),
      theirs: "old",
      dropped: "x",
      "old/x": "upstream drops it",
      run: "#!",
    });
    commit();
    session.write({
      a: lines(20, { 3: "mine" }),
      moved: rows({ 3: "mine" }),
      "new/file": "mine",
      run: { content: "#!", mode: 0o755 },
    });
    session.remove("dropped");
    await session.call("save", { label: "work", context: { workflow: { phase: "Testing" } } });
    discard();
    session.remove("moved", "old");
    session.write({
      a: lines(20, { 17: "pulled" }),
      "src/moved": rows({ 17: "pulled" }),
      theirs: "pulled",
      added: "pulled",
    });
    commit();
    await session.call("setPhase", { phase: "Review" });
    const gitBefore = snapshotOf(session.path(".git"));

    const { changes, warnings, stateAfter } = await session.call("reapply", { ref: "work" });
    assert.deepEqual(summarize(changes), [
      "modified a",
      "deleted dropped",
      "added new/file",
      "modified run",
      "modified src/moved",
    ]);
    assert.deepEqual(
      [session.read("a"), session.read("src/moved")],
      [lines(20, { 3: "mine", 17: "pulled" }), rows({ 3: "mine", 17: "pulled" })],
    );
    assert.deepEqual([warnings, stateAfter.workflow.phase, session.exists("old")], [[], "Testing", false]);
    assert.deepEqual(snapshotOf(session.path(".git")), gitBefore);
  });

  it("does not take converted line endings for work, in a folder deep in the repository", async () => {
    const { session, git, commit } = repository({
      ".gitattributes": "* text eol=crlf\n",
      "app/a": lines(9, {}, "\r\n"),
      "app/b": lines(5, {}, "\r\n"),
    });
    commit();
    const app = session.connect({ folder: session.path("app") });
    session.write({ "app/a": lines(9, { 2: "mine" }, "\r\n") });
    await app.call("save", { label: "work" });
    git("rm", "-q", "app/b");
    session.write({ "app/a": lines(9, { 8: "pulled" }, "\r\n") });
    commit();
    assert.deepEqual(summarize((await app.call("reapply", { ref: "work" })).changes), ["modified a"]);
    assert.equal(session.read("app/a"), lines(9, { 2: "mine", 8: "pulled" }, "\r\n"));
  });

  it("stops at a conflict, and says what is missing: a commit, or git", async () => {
    const { session, commit } = repository({ a: "0\n" });
    await session.save("no commit");
    await assert.rejects(session.call("reapply", { ref: "no commit" }), /not taken on a git commit/);
    commit();
    session.write({ a: "mine\n" });
    await session.save("work");
    session.write({ a: "pulled\n" });
    commit();
    assert.equal((await session.call("reapply", { ref: "work" })).conflicts.length, 1);
    const withoutGit = session.connect({ environment: { ...session.env, PATH: session.root } });
    await assert.rejects(withoutGit.call("reapply", { ref: "work" }), {
      code: "GIT_UNAVAILABLE",
      message: /needs git/,
    });
    session.remove(".git");
    await assert.rejects(session.call("reapply", { ref: "work" }), {
      code: "GIT_UNAVAILABLE",
      message: /cannot read the commit/,
    });
    assert.equal(session.read("a"), "pulled\n");
  });
});
