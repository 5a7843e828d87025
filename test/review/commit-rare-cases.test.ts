// A commit with git's less usual settings and checkouts, and the cases that take long.
import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import { wrapGit } from "../git/rig";
import { assertRefused, codesOf, lines, ready, useRepo } from "./commit-rig";
import { COMMIT } from "./rig";

describe("a commit's rare cases", () => {
  const open = useRepo();
  const INIT = "git init -q -b main";

  it("refuses while the index is locked, and says what to do if it is locked afterwards", async () => {
    const repo = await ready(open);
    repo.session.write({ ".git/index.lock": "" });
    await assertRefused(repo, { code: "LOCKED", message: /index\.lock/ });
    repo.session.remove(".git/index.lock");
    repo.hook("pre-commit", "touch .git/index.lock; exit 1");
    await assert.rejects(repo.commit(), { code: "COMMIT_FAILED", hint: /left staged/ });
    repo.session.remove(".git/index.lock");
    repo.hook("pre-commit", "touch .git/index.lock; git add g");
    repo.sh("echo more >> g");
    assert.ok(codesOf(await repo.commit()).includes("INDEX_BEHIND"));
  });

  it("does not wait for a program that a hook leaves running", async () => {
    const repo = await ready(open);
    repo.hook("post-commit", "(while [ -e ../project/f ]; do sleep 0.1; done) &");
    assert.equal((await repo.commit()).commit, repo.head());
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
