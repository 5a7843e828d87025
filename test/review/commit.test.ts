// What a commit holds, and what it leaves as it was.
import assert from "node:assert/strict";
import { bytesOfGit } from "../git/rig";
import { lines, useRepo } from "./commit-rig";
import { hunkWith, waiting } from "./rig";

describe("committing agents' changes", () => {
  const open = useRepo();
  const TEN = lines("a b c d e f g h i j");

  it("commits the kept hunks, without the user's lines or those that wait, and writes no file", async () => {
    const repo = await open({ f: TEN });
    repo.session.write({ f: TEN.replace("b", "mine"), notes: "mine\n" });
    await repo.turn({ f: lines("a mine C d e f g h I j") }, { keep: false });
    await repo.session.call("keepChanges", { hunks: [await hunkWith(repo.session, "+C")] });
    const [files, git] = [repo.files(), bytesOfGit(repo.session)];
    assert.deepEqual((await repo.draft()).files, [{ kind: "modified", path: "f" }]);
    assert.deepEqual(bytesOfGit(repo.session), git);

    const result = await repo.commit({}, "Work\n\n# A heading");
    assert.deepEqual(
      [result.commit, result.message, result.warnings],
      [repo.head(), "Work\n\n# A heading", []],
    );
    assert.equal(repo.show("f"), TEN.replace("c", "C"));
    assert.deepEqual([repo.files(), repo.status()], [files, [" M f", "?? notes"]]);
    assert.deepEqual([await waiting(repo.session), await repo.kept()], [{ f: ["-i, +I"] }, []]);
    await assert.rejects(repo.commit(), { code: "NOTHING_TO_DO" });
  });

  it("commits a hunk as the user had corrected it when they kept it", async () => {
    const repo = await open({ f: TEN });
    await repo.turn({ f: lines("a X KEY Y B c d e f g h i j"), g: lines("one KEY two") }, { keep: false });
    repo.session.write({ f: lines("a X Y mine c d e f g h i j"), g: lines("one safe two") });
    await repo.session.call("keepChanges");
    assert.deepEqual([(await repo.commit()).warnings, repo.status()], [[], []]);
  });

  it("never commits a line that the user has deleted since, and warns of one that they rewrote", async () => {
    const repo = await open({ f: TEN });
    await repo.turn({ f: lines("a X KEY Y b c d e f g h I j") });
    repo.session.write({ f: lines("a X Y b c d e f g h mine j") });
    assert.deepEqual(
      (await repo.draft()).warnings.map(({ code }) => code),
      ["REWRITTEN"],
    );
    await repo.commit();
    assert.equal(repo.show("f"), lines("a X Y b c d e f g h I j"));
  });

  it("takes a change that the user has wholly rewritten only when asked to", async () => {
    const repo = await open({ f: "a\n", g: "a\n" });
    await repo.turn({ f: "z\n", g: "z\n", h: "z\n" }, { keep: false });
    repo.session.write({ g: "mine\n", h: "mine\n" });
    await repo.session.call("keepChanges");
    const { files, rewritten } = await repo.draft();
    assert.deepEqual([files.map(({ path }) => path), rewritten], [["f"], ["g", "h"]]);
    assert.deepEqual([(await repo.commit({ withRewrites: true })).warnings, repo.status()], [[], []]);
  });

  it("drafts no closing message for a turn that was partly undone", async () => {
    const repo = await open({ f: "a\n", g: "a\n" });
    await repo.agent.prompt("Change both files");
    await repo.agent.run("echo z > f; echo z > g");
    await repo.agent.stop({ last_assistant_message: "I changed f and g." });
    await repo.session.call("undoChanges", { paths: ["g"] });
    await repo.session.call("keepChanges");
    assert.equal((await repo.draft()).message, "Change both files\n\nPart of the work on: Change both files");
  });

  it("commits a later turn alone, and then the earlier one", async () => {
    const repo = await open({ f: TEN });
    const first = await repo.turn({ f: TEN.replace("b", "B") }, { keep: false });
    const second = await repo.turn({ f: TEN.replace("b\nc", "B\nC") }, { keep: false });
    await repo.commit({ turns: [second] });
    assert.equal(repo.show("f"), TEN.replace("c", "C"));
    await repo.commit({ turns: [first] });
    assert.equal(repo.sh("git diff-index HEAD"), "");
    assert.deepEqual([repo.status(), await waiting(repo.session)], [[], {}]);
  });

  it("saves git's state first, so that a restore takes the commit back", async () => {
    const repo = await open({ f: "a\n", g: "a\n" });
    await repo.turn({ f: "z\n" });
    repo.sh("echo staged > g; git add g");
    const before = [repo.head(), repo.status()];
    const { safety } = await repo.commit();
    await repo.session.call("restore", { ref: safety, git: true });
    assert.deepEqual([repo.head(), repo.status()], before);
  });

  it("takes new, deleted, renamed and binary files, links, modes and odd names", async () => {
    const repo = await open({
      gone: "1\n",
      old: TEN,
      bin: Buffer.from([0, 1]),
      run: "x\n",
      mine: "1\n2\n",
      swap: "s\n",
    });
    repo.sh("chmod +x mine; printf '\\0mine' > bin; echo mine >> gone; echo mine >> old");
    await repo.turn(
      "rm gone swap; mv old new; printf '\\0z' > bin; chmod +x run; ln -s run link; echo 3 >> mine; mkdir swap; echo in > swap/in",
    );
    const odd = ["-rf", ":(top)x", "a b/*.é", 'new\nline"', "t\tab"];
    await repo.turn(Object.fromEntries(odd.map((name) => [name, name])));
    await repo.commit();
    assert.deepEqual(repo.status(), [" M mine", " M new"]);
    assert.deepEqual(
      [repo.show("new"), repo.show("bin"), repo.show("link"), repo.show("mine")],
      [TEN, "\0z", "run", "1\n2\n3\n"],
    );
    assert.equal(
      repo.sh("git ls-tree '--format=%(objectmode)' HEAD link mine run"),
      lines("120000 100644 100755"),
    );
  });

  it("refuses a change amid the user's lines, or in a file that git lacks, until those are committed", async () => {
    const repo = await open({ f: lines("a b") });
    repo.session.write({ f: lines("a u v b"), draft: lines("u v") });
    await repo.turn({ f: lines("a u z v b"), draft: lines("u v z"), other: "z\n" });
    const head = repo.head();
    await assert.rejects(repo.commit(), {
      code: "CONFLICT",
      message: /own uncommitted edits in f, and on draft, which no commit/,
      hint: /with git first/,
    });
    assert.deepEqual([repo.head(), await repo.kept()], [head, ["draft", "f", "other"]]);
    repo.sh("git add f draft; git commit -qm mine");
    await repo.commit();
    assert.deepEqual([repo.committed(), repo.status()], [["A other"], []]);
  });

  it("says so when nothing is left, and stops offering it", async () => {
    const repo = await open({ f: "a\n" });
    repo.session.write({ f: "mine\n" });
    await repo.turn({ f: "a\n" });
    await assert.rejects(repo.draft(), { code: "NOTHING_TO_DO" });
    assert.deepEqual(await repo.kept(), []);
  });

  it("leaves out a file that git ignores, though Checkpoint includes it", async () => {
    const repo = await open({ ".gitignore": "secret\n", secret: "a\n" });
    await repo.session.call("include", { paths: ["secret"] });
    await repo.session.save();
    await repo.turn({ secret: "key\n", f: "z\n" });
    const { warnings } = await repo.commit();
    assert.deepEqual([repo.committed(), warnings.map(({ code }) => code)], [["A f"], ["LEFT_OUT"]]);
  });

  describe("beside what is staged", () => {
    it("keeps it staged and out of the commit, in the same file too", async () => {
      const repo = await open({ f: TEN, g: "a\n", gone: "a\n" });
      repo.session.write({ f: TEN.replace("b", "staged"), g: "staged\n", new: "n\n", intent: "i\n" });
      repo.sh("git add f g new; git add -N intent; git rm -q gone; echo unstaged >> f");
      await repo.turn("sed -i s/^c/C/ f");
      await repo.commit();
      assert.deepEqual([repo.committed(), repo.show("f")], [["M f"], TEN.replace("c", "C")]);
      assert.equal(repo.show("f", ":"), TEN.replace("b\nc", "staged\nC"));
      assert.deepEqual(repo.status(), ["MM f", "M  g", "D  gone", " A intent", "A  new"]);
    });

    it("shows no reverse of what the agent had staged, or of a staged line that it replaced", async () => {
      const repo = await open({ f: TEN, g: lines("a x c"), old: TEN, bin: "\0x" });
      repo.session.write({ g: lines("a y c"), bin: "\0y" });
      repo.sh("git add g bin");
      await repo.turn(
        "echo k >> f; git add f; sed -i s/y/z/ g bin; git mv old new; echo k >> new; echo n > n; git add -N n",
      );
      await repo.commit();
      assert.deepEqual(repo.status(), []);
    });

    it("keeps a later turn's staged version of the same lines", async () => {
      const repo = await open({ f: lines("a b") });
      const first = await repo.turn({ f: lines("a z b"), n: "1\n" }, { keep: false });
      await repo.turn({ f: lines("a later b"), n: "2\n" }, { keep: false });
      repo.sh("git add -A");
      await repo.commit({ turns: [first] });
      assert.deepEqual(
        [repo.show("f"), repo.show("n"), repo.status()],
        [lines("a z b"), "1\n", ["M  f", "M  n"]],
      );
    });

    it("drops a draft that the agent staged and then changed, and keeps the rest of that file staged", async () => {
      const repo = await open({ f: TEN });
      repo.session.write({ f: TEN.replace("a", "staged") });
      await repo.turn("sed -i s/^e/draft/ f; echo one > n; printf '\\0draft' > bin; git add -A");
      await repo.turn("sed -i s/draft/final/ f bin; echo two >> n");
      repo.sh("sed -i s/^staged/a/ f; echo mine >> f");
      await repo.commit();
      assert.deepEqual(
        [repo.show("f", ":"), repo.status()],
        [TEN.replace("e", "final").replace("a", "staged"), ["MM f"]],
      );
    });

    it("moves staged lines along with a rename", async () => {
      const repo = await open({ old: TEN });
      repo.sh("echo staged >> old; git add old");
      await repo.turn("mv old new");
      await repo.commit();
      assert.deepEqual([repo.show("new"), repo.status()], [TEN, ["M  new"]]);
    });
  });
});
