// A commit among the user's hooks and signing, and whatever stops it.
import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import type { CheckpointError } from "../../src/model/errors";
import { commitChanges } from "../../src/service/tasks/commit/commit";
import { wrapGit } from "../git/rig";
import { assertRefused, codesOf, lines, ready, useRepo } from "./commit-rig";

describe("a commit's hooks and failures", () => {
  const open = useRepo();

  it("runs each hook from core.hooksPath, on the commit's content, with no store lock held", async () => {
    const repo = await ready(open);
    repo.sh("git config core.hooksPath ../hooks; git config commit.cleanup strip");
    repo.hook(
      "pre-commit",
      "git diff --cached --name-only >&2; until [ -e ../saved ]; do sleep 0.05; done",
      "../hooks",
    );
    repo.hook("prepare-commit-msg", 'echo Prepared >> "$1"', "../hooks");
    repo.hook("commit-msg", 'echo Checked >> "$1"', "../hooks");
    repo.hook("post-commit", "echo after", "../hooks");
    let output = "";
    const onOutput = (text: string) => {
      if (!output) void repo.session.save().then(() => repo.session.write({ "../saved": "" }));
      output += text;
    };
    const { message } = await repo.commit({ onOutput }, "#12 Fix");
    assert.deepEqual([message, output], ["#12 Fix\nPrepared\nChecked", "f\nafter\n"]);
  });

  it("gives a failing hook's output, and loses nothing", async () => {
    const repo = await ready(open);
    repo.hook("pre-commit", "echo checking; echo f: bad style; exit 3");
    await assertRefused(repo, {
      code: "COMMIT_FAILED",
      message: "A git hook refused the commit (f: bad style).",
      data: { output: "checking\nf: bad style\n" },
    });
  });

  it("puts back what was staged in the commit's own files when a hook fails", async () => {
    const repo = await open({ f: "a\n", old: "old\n", gone: "gone\n" });
    await repo.turn("echo draft > f; git add f; echo z > f; mv old new; rm gone; echo n > n; git add -N n");
    repo.hook("pre-commit", "exit 1");
    const index = repo.sh("git ls-files --stage");
    await assertRefused(repo, { code: "COMMIT_FAILED" });
    assert.equal(repo.sh("git ls-files --stage"), index);
  });

  it("names a file that a failing hook rewrote, and the checkpoint that has it", async () => {
    const repo = await ready(open);
    repo.hook("pre-commit", "echo oops > f; exit 1");
    const { hint } = await repo.commit().then(
      () => assert.fail(),
      (error: CheckpointError) => error,
    );
    const [, ref = ""] = /hooks ran: f\. The checkpoint (\w+) has/.exec(hint) ?? [];
    await repo.session.call("restore", { ref });
    assert.equal(repo.session.read("f"), lines("mine b c d z"));
  });

  it("warns when a hook adds a whole file, with the user's own lines", async () => {
    const repo = await ready(open);
    repo.hook("pre-commit", "sed -i s/z/Z/ f; git add f");
    const result = await repo.commit();
    assert.deepEqual([codesOf(result), repo.status()], [["HOOK_ADDED", "FILES_CHANGED"], ["M  g"]]);
    assert.match(result.warnings[0].message, /all of f, so the commit holds more/);
  });

  it("only notes a hook that rewrites the committed lines, and keeps what is staged in that file", async () => {
    const repo = await ready(open);
    repo.sh("sed -i s/z/e/ f; git add f; sed -i s/^e/z/ f");
    repo.hook(
      "pre-commit",
      "cp f ../whole; git checkout-index -f f; sed -i s/z/Z/ f; git add f; sed s/z/Z/ ../whole > f",
    );
    const result = await repo.commit();
    assert.deepEqual(
      [codesOf(result), repo.show("f")],
      [["HOOK_CHANGED", "FILES_CHANGED"], lines("a b c d Z")],
    );
    assert.deepEqual([repo.status(), await repo.kept()], [["M  f", "M  g"], []]);
  });

  it("signs, and says so when it cannot", async () => {
    const repo = await ready(open);
    repo.sh(
      "git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey $HOME/key",
    );
    await assertRefused(repo, { code: "COMMIT_FAILED", message: /could not sign/ });
    repo.sh("ssh-keygen -q -t ed25519 -N '' -f $HOME/key");
    await repo.commit();
    assert.match(repo.sh("git cat-file commit HEAD"), /BEGIN SSH SIGNATURE/);
  });

  it("stops a hook when it is cancelled, but finishes a commit that has been made", async () => {
    const repo = await ready(open);
    const cancelling = () => {
      const cancellation = new AbortController();
      return { signal: cancellation.signal, onOutput: () => cancellation.abort() };
    };
    repo.hook("pre-commit", "echo started; exec sleep 600");
    await assertRefused(repo, { code: "CANCELLED" }, cancelling());
    repo.sh("mv .git/hooks/pre-commit .git/hooks/post-commit");
    assert.equal((await repo.commit(cancelling())).commit, repo.head());
    assert.deepEqual([repo.status(), await repo.kept()], [[" M f", "M  g"], []]);
  });

  for (const when of ["during a hook", "just before git reads it"])
    it(`reverses nothing when HEAD moves ${when}`, async () => {
      const repo = await ready(open);
      const other = repo.sh("git commit-tree -p HEAD -m other $(git write-tree)").trim();
      const move = `git update-ref HEAD ${other}`;
      if (when === "during a hook") repo.hook("pre-commit", move);
      else wrapGit(repo.session, `[ "$4" = commit ] && (cd "$3"; ${move})`);
      const PATH = join(repo.session.root, "bin") + delimiter + repo.session.env.PATH;
      await assert.rejects(repo.commit({ environment: { ...repo.session.env, PATH } }), {
        code: "PLAN_CHANGED",
        message: /HEAD moved/,
      });
      assert.deepEqual([repo.head(), repo.status(), await repo.kept()], [other, [" M f"], ["f"]]);
    });

  it("does not commit other changes than those that were drafted", async () => {
    const repo = await ready(open);
    const { digest } = await repo.draft();
    await repo.turn({ more: "z\n" });
    await assert.rejects(commitChanges(repo.options(), { message: "Work", digest }), {
      code: "PLAN_CHANGED",
    });
  });

  for (const [operation, command] of [
    ["merge", "git merge --no-commit --no-ff side"],
    ["rebase", "git rebase --exec false side"],
    ["cherry-pick", "git cherry-pick side"],
  ])
    it(`refuses during a ${operation}`, async () => {
      const commit = (name: string) => `echo ${name} > ${name}; git add -A; git commit -qm ${name}`;
      const twin = operation === "cherry-pick" ? "echo other > side; " : "";
      const repo = await open(
        {},
        `git init -q -b main; ${commit("a")}; git checkout -qb side; ${commit("side")}; git checkout -q main; ${twin}${commit("b")}; ${command} || true`,
      );
      await repo.turn({ f: "z\n" });
      await assertRefused(repo, { code: "FOLDER_BUSY", message: new RegExp(`middle of a ${operation}`) });
    });

  it("names what is missing: a message, an identity, git, trust or a repository", async () => {
    const repo = await ready(open);
    const { PATH, HOME } = repo.session.env;
    await assert.rejects(repo.commit({}, " \n"), { code: "INVALID_INPUT" });
    repo.sh("git config user.useConfigOnly true");
    await assertRefused(
      repo,
      { message: /does not know who you are/ },
      { environment: { PATH, HOME, GIT_CONFIG_NOSYSTEM: "1" } },
    );
    await assertRefused(
      repo,
      { code: "GIT_UNAVAILABLE", hint: /Install git/ },
      { environment: { PATH: HOME } },
    );
    await assertRefused(repo, { code: "GIT_UNAVAILABLE", hint: /Trust/ }, { mayRunPrograms: () => false });
    repo.session.remove(".git");
    await assert.rejects(repo.commit(), { code: "GIT_UNAVAILABLE", message: /not in a git repository/ });
  });
});
