// Repositories with something to lose, and what a test compares of them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";
import type { Outcome } from "../../src/model/results";
import { summarizeGit } from "../../src/model/wording/git-outcome";
import type { Session } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { Agent, shell, undoTurn } from "../turns/rig";

/** Afterwards git has no copy of what nothing names. */
export const SHRED =
  "git reflog expire --expire=now HEAD $(git for-each-ref --format='%(refname)' refs/heads); rm -f .git/ORIG_HEAD; git gc -q --prune=now";

export const commit = (path: string, text = path) =>
  `echo ${text} > ${path}; git add ${path}; git commit -qm ${text}`;

export const REMOTE =
  "git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main";

/** Two commits that may be pushed, and then one that is not, a branch, a tag, two stashes and uncommitted work. */
export function populate(session: Session, { init = "", remote = "" } = {}) {
  shell(
    session,
    `git init -q -b main ${init}; mkdir src; ${commit("src/a", "first")}; ${commit("src/b", "second")}; ${remote}
     ${commit("src/c", "unpushed")}; git tag -am note v1
     git checkout -qb feature; ${commit("src/f", "feature")}; git checkout -q main
     echo one > src/a; echo loose > src/u; git stash push -qum older; echo two > src/a; git stash push -qm newer
     echo staged > src/b; git add src/b; echo more >> src/b; echo new > src/new; echo intent > src/i; git add -N src/i`,
  );
  return session;
}

/** All that `git` puts back, and the files. */
export function stateOf(session: Session, directory = ".") {
  const git = shell(
    session,
    `cd ${directory}; git symbolic-ref -q HEAD || git rev-parse HEAD; git for-each-ref refs/heads refs/tags
     git stash list --format='%H %gs'; git ls-files --stage; git --no-optional-locks status --porcelain`,
  );
  const files = Object.entries(session.snapshot()).filter(([path]) => !/(^|\/)\.git(\/|$)/.test(path));
  return { git: git.split("\n"), files: Object.fromEntries(files) };
}

export const bytesOfGit = (session: Session) => snapshotOf(session.path(".git"));

export function assertSound(session: Session) {
  assert.equal(shell(session, "git fsck --full --no-dangling --no-progress 2>&1"), "");
}

/** Puts a script before git. The function that it gives lists the runs since it was last called. */
export function wrapGit(session: Session, before = "") {
  const real = execFileSync("sh", ["-c", "command -v git"]).toString().trim();
  const content = `#!/bin/sh\necho "$*" >> ${session.root}/runs\n${before}\nexec ${real} "$@"\n`;
  session.write({ "../bin/git": { content, mode: 0o755 }, "../runs": "" });
  const environment = { ...session.env, PATH: join(session.root, "bin") + delimiter + session.env.PATH };
  const reconnect = () => (session.client = session.connect({ environment }));
  reconnect();
  const runs = () => [session.read("../runs"), session.write({ "../runs": "" })][0] as string;
  return { runs, reconnect };
}

let sessions = 0;

/** Each in a session of its own, or its events would pass for repeats. */
export function turnRunning(session: Session, ...commands: string[]) {
  const agent = new Agent(session, `session-${sessions++}`);
  return agent.turn("tidy up", async () => {
    for (const command of commands) await agent.run(command);
  });
}

export async function assertUndone(session: Session, command: string) {
  const before = stateOf(session);
  const turn = await turnRunning(session, `${command}; ${SHRED}`);
  const after = stateOf(session);
  const outcome = await undoTurn(session, turn, { git: true });
  assert.deepEqual([outcome.conflicts, outcome.git?.left, outcome.skipped], [[], [], []]);
  assert.deepEqual([stateOf(session), session.exists(".git/rebase-merge")], [before, false]);
  assertSound(session);
  shell(session, SHRED);
  await session.call("undo");
  assert.deepEqual(stateOf(session), after);
  await session.call("redo");
  assert.deepEqual([stateOf(session), session.notices], [before, []]);
}

export async function assertRebuilt(session: Session) {
  const before = [stateOf(session), shell(session, "git log --all")];
  await undoTurn(session, await turnRunning(session, "rm -rf .git src"), { git: true });
  assert.deepEqual([stateOf(session), shell(session, "git log --all")], before);
  assertSound(session);
}

/** Without ids, which differ from run to run. */
export function wordsOf({ git }: Outcome) {
  const { changes, left, notes } = summarizeGit(git);
  const plain = (lines: string[]) => lines.map((line) => line.replace(/\b[0-9a-f]{7}\b/g, "ID"));
  return { changes: plain(changes), left: plain(left), notes };
}
