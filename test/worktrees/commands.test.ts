import assert from "node:assert/strict";
import { relative } from "node:path";
import { Checkouts } from "../../src/service/stores/checkouts";
import { Session } from "../support/engine";
import { shell } from "../turns/rig";
import { makeRepository } from "./hook-rig";

/** The folders that a command in the main one may write in, and after "!" those that it may remove. */
const CASES: [string, string][] = [
  ["npm test", "."],
  ["cat .worktrees/a/x; git -C .worktrees/a diff; grep -r x ../b 2>/dev/null", ""],
  ["cd .worktrees/a && npm test 2>&1 | tail", ".worktrees/a"],
  ["(cd .worktrees/a && make); make", ".worktrees/a ."],
  ["pushd ../b; make; popd; make", "../b ."],
  ["sh -c 'cd ../b && make'; touch x", "../b ."],
  ["git -C ../b commit -C HEAD", "../b"],
  ["npm --prefix=../b install", "../b"],
  ["sed -i 's/a/b/' .worktrees/a/x", ".worktrees/a"],
  ["sed -n 1p x > ../b/y", "../b"],
  ["cat >> ../b/y <<EOF\nrm -rf .worktrees\nEOF", "../b"],
  ["cp ../b/x .worktrees/a/", ".worktrees/a"],
  ["python fix.py ../b/x", ". ../b"],
  ['W="$PWD/.worktrees/a"; cd "${W}" && make', ".worktrees/a"],
  ["for w in .worktrees/a ../b; do (cd $w && make); done", ".worktrees/a ../b"],
  ["sed -i s/a/b/ .worktrees/*/x", ".worktrees/a"],
  ["rm -rf dist", "."],
  ['rm -rf "$tmp"', "."],
  ["rm -rf ../b/src", "../b"],
  ["rm -rf ../b/*", "../b"],
  ["rm -rf ../b", "!../b"],
  ["rm -rf .worktrees", ". !.worktrees/a"],
  ["rm -rf .worktrees/$name", ". !.worktrees/a"],
  ["git clean -ffdx", ". !.worktrees/a"],
  ["git worktree remove -f b", ". !../b"],
  ["git -C ../b worktree remove --force .", "../b !../b"],
  ["git worktree list | cut -d' ' -f1 | xargs -n1 git worktree remove -f", ". !.worktrees/a !../b"],
  ['git worktree remove "$(cat name)"', ". !.worktrees/a !../b"],
  ["npm run worktree:clean", ". !.worktrees/a !../b"],
  ["./scripts/remove-worktree.sh a", ". !.worktrees/a !../b"],
  ["git wt rm a", ". !.worktrees/a !../b"],
  ["git commit -m 'remove the worktree'", "."],
  ["make -C .worktrees/a clean", ".worktrees/a"],
  [`touch x/y ${"y".repeat(5000)}`, "."],
];

describe("the worktrees that a command reaches", () => {
  let session: Session;
  before(() => {
    session = makeRepository(new Session({ x: "x\n" }));
    shell(session, "git worktree add -q .worktrees/a; git worktree add -q ../b");
  });
  after(() => session.end());

  for (const [command, expected] of CASES)
    it(command.slice(0, 80).replaceAll("\n", " "), () => {
      const { parts, threatened } = Checkouts.of(session.folder, session.env).reachOf(
        command,
        session.folder,
      );
      const name = (folder: string) => relative(session.folder, folder) || ".";
      assert.equal(
        [...[...parts.keys()].map(name), ...threatened.map((each) => `!${name(each)}`)].join(" "),
        expected,
      );
    });
});
