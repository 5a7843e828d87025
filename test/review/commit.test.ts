// What a commit holds, and what it leaves as it was.
import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import { bytesOfGit, wrapGit } from "../git/rig";
import { lines, useRepo } from "./commit-rig";
import { COMMIT, hunkWith, waiting } from "./rig";

describe("committing agents' changes", () => {
  const open = useRepo();
  const TEN = lines("a b c d e f g h i j");
  const INIT = "git init -q -b main";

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

  it("commits a later turn alone, and then the earlier one", async () => {
    const repo = await open({ f: TEN });
    const first = await repo.turn({ f: TEN.replace("b", "B") }, { keep: false });
    const second = await repo.turn({ f: TEN.replace("b\nc", "B\nC") }, { keep: false });
    await repo.commit({ turns: [second] });
    assert.equal(repo.show("f"), TEN.replace("c", "C"));
    await repo.commit({ turns: [first] });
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
      message: /own uncommitted edits in f, or without draft, which no commit/,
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

    it("moves staged lines along with a rename", async () => {
      const repo = await open({ old: TEN });
      repo.sh("echo staged >> old; git add old");
      await repo.turn("mv old new");
      await repo.commit();
      assert.deepEqual([repo.show("new"), repo.status()], [TEN, ["M  new"]]);
    });
  });

  describe("with git's conversions", () => {
    const crlf = (words: string) => lines(words).replaceAll("\n", "\r\n");

    for (const [name, setting, form] of [
      ["autocrlf", "git config core.autocrlf true", crlf],
      ["autocrlf, in a file that has LF", "git config core.autocrlf true", lines],
      ["autocrlf=input", "git config core.autocrlf input", crlf],
      ["an eol attribute", "echo '* text eol=crlf' > sub/.gitattributes", crlf],
    ] as const)
      it(`follows ${name}`, async () => {
        const repo = await open({ "sub/f": form("a b c") }, `${INIT}; ${setting}; ${COMMIT}`);
        repo.session.write({ "sub/f": form("a mine c") });
        await repo.turn({ "sub/f": form("a mine z"), "sub/n": form("n") });
        await repo.commit();
        assert.deepEqual([repo.show("sub/f"), repo.show("sub/n")], [lines("a b z"), "n\n"]);
      });

    it("leaves CRLF that git has stored", async () => {
      const repo = await open({ f: crlf("a b") }, `${INIT}; ${COMMIT}; git config core.autocrlf true`);
      await repo.turn({ f: crlf("a z") });
      await repo.commit();
      assert.equal(repo.show("f"), crlf("a z"));
    });

    it("runs filters, from the work tree, and takes what one drops for no edit of the user's", async () => {
      const files = {
        ".gitattributes": "f filter=code\nbook filter=strip\n",
        rot: { content: "#!/bin/sh\ntr a-z n-za-m\n", mode: 0o755 },
        f: lines("a b c"),
        book: lines("a out1 out2 b"),
      };
      const filters =
        "git config filter.code.clean ./rot; git config filter.code.smudge ./rot; git config filter.strip.clean 'grep -v out'";
      const repo = await open(files, `${INIT}; ${filters}; ${COMMIT}`);
      repo.session.write({ f: lines("a mine c") });
      await repo.turn({ f: lines("a mine z"), book: lines("a out1 out3 z") });
      await repo.commit();
      assert.deepEqual([repo.show("f"), repo.show("book")], [lines("n o m"), lines("a z")]);
    });

    it("records no mode when core.fileMode is off", async () => {
      const repo = await open({ f: "a\n" }, `${INIT}; ${COMMIT}; git config core.fileMode false`);
      await repo.turn("echo z > f; echo n > n; chmod +x f n");
      await repo.commit();
      assert.equal(repo.sh("git ls-tree '--format=%(objectmode)' HEAD"), lines("100644 100644"));
    });
  });

  describe("in any kind of checkout", () => {
    it("makes the first commit", async () => {
      const repo = await open({ mine: "1\n" }, INIT);
      await repo.turn({ f: "z\n" });
      assert.equal((await repo.commit()).branch, "main");
      assert.deepEqual([repo.committed(), repo.status()], [["A f"], ["?? mine"]]);
    });

    for (const [name, setUp, branch, path] of [
      ["on a detached HEAD", `${INIT}; ${COMMIT}; git checkout -q --detach`, null, "f"],
      [
        "below the repository's top",
        `cd ..; ${INIT}; git add project; git commit -qm first`,
        "main",
        "project/f",
      ],
      [
        "in a linked worktree",
        `mv ../project ../main; cd ../main; ${INIT}; ${COMMIT}; git worktree add -q -b side ../project`,
        "side",
        "f",
      ],
      [
        "with SHA-256 and a split index",
        `${INIT} --object-format=sha256; git config core.splitIndex true; ${COMMIT}`,
        "main",
        "f",
      ],
    ] as const)
      it(`commits ${name}`, async () => {
        const repo = await open({ f: lines("a b") }, setUp);
        repo.session.write({ f: lines("mine b") });
        await repo.turn({ f: lines("mine z") });
        const result = await repo.commit();
        assert.deepEqual(
          [result.branch, result.files[0].path, repo.committed()],
          [branch, "f", [`M ${path}`]],
        );
        assert.deepEqual([repo.show("f"), repo.sh("git diff --cached")], [lines("a z"), ""]);
      });

    it("keeps what a sparse checkout leaves out, even if the turn narrowed it", async () => {
      const sparse = "git sparse-checkout set --sparse-index in also";
      const repo = await open(
        { "in/f": "a\n", "also/f": "b\n", "out/f": "c\n" },
        `${INIT}; ${COMMIT}; ${sparse}`,
      );
      await repo.turn("echo z > in/f; git sparse-checkout set in");
      await repo.commit();
      assert.deepEqual([repo.committed(), repo.status()], [["M in/f"], []]);
    });

    for (const [name, add] of [
      ["nested repository", "git add f"],
      ["submodule", "git add f lib"],
    ])
      it(`waits for a ${name}'s files to be committed there`, async () => {
        const repo = await open(
          { f: "a\n", "lib/g": "a\n" },
          `(cd lib; ${INIT}; ${COMMIT}); ${INIT}; ${add}; git commit -qm first`,
        );
        await repo.turn({ f: "z\n", "lib/g": "z\n" });
        await assert.rejects(repo.commit(), {
          code: "CONFLICT",
          message: /lib\/g belong to another repository, lib/,
        });
        repo.sh(`cd lib; ${COMMIT}`);
        await repo.commit();
        assert.deepEqual([repo.committed(), await repo.kept()], [["M f"], []]);
      });
  });

  it("runs git no more often for 200 files than for 2", async () => {
    const counts: number[] = [];
    for (const count of [2, 200]) {
      const all = (text: string) =>
        Object.fromEntries(Array.from({ length: count }, (_, at) => [`d${at % 9}/f${at}`, lines(text)]));
      const repo = await open(all("a b c"));
      repo.session.write(all("mine b c"));
      repo.sh("git add -A");
      await repo.turn(all("mine b z"));
      const { runs } = wrapGit(repo.session);
      await repo.session.restart();
      const PATH = join(repo.session.root, "bin") + delimiter + repo.session.env.PATH;
      await repo.commit({ environment: { ...repo.session.env, PATH } });
      counts.push(runs().split("\n").length);
      assert.deepEqual(
        [repo.committed().length, repo.show("d1/f1"), repo.sh("git diff")],
        [count, lines("a b z"), ""],
      );
    }
    assert.equal(counts[1], counts[0]);
  });
});
