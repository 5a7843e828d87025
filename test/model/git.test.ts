// A user and an agent at random in one repository, where git keeps no copy of what they drop. The model is what git
// itself showed at each moment.
import assert from "node:assert/strict";
import fc from "fast-check";
import { assertSound, bytesOfGit, commit, populate, REMOTE, SHRED, stateOf, turnRunning } from "../git/rig";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { shell, undoTurn } from "../turns/rig";

const BRANCH = "$(git branch --format='%(refname:short)' | grep -v HEAD | sed -n PICKp)";
const COMMANDS = [
  commit("src/NAME"),
  "echo NAME >> src/a",
  "echo NAME >> src/b; git add src/b",
  "git commit -qa --amend -m NAME",
  "git checkout -qb NAME",
  `git checkout -q ${BRANCH}`,
  "git checkout -q --detach HEAD~",
  `git branch -D ${BRANCH}`,
  "git tag -am NAME NAME",
  "git reset -q; git stash push -qum NAME",
  "git stash drop 'stash@{PICK}' || git stash drop",
  "git stash pop",
  "git reset -q --hard HEAD~",
  "git reset -q --soft HEAD~",
  `git commit -qam NAME; git rebase ${BRANCH} || git rebase --abort`,
  `git commit -qam NAME; git merge --no-edit ${BRANCH} || git merge --abort`,
  "git push -q origin HEAD:refs/heads/NAME",
];

const command = fc.record({ text: fc.constantFrom(...COMMANDS), pick: fc.integer({ min: 1, max: 2 }) });
const round = fc.record({
  user: fc.array(command, { maxLength: 2 }),
  agent: fc.array(command, { minLength: 1, maxLength: 3 }),
  then: fc.constantFrom("undo", "undo after more work", "wipe", "restore", "switch"),
  pick: fc.nat(),
});
type Round = typeof round extends fc.Arbitrary<infer Value> ? Value : never;

class Model {
  readonly session = new Session();
  private readonly saved: { ref: string; state: ReturnType<typeof stateOf> }[] = [];
  private names = 0;

  constructor(hasRemote: boolean) {
    populate(this.session, { remote: hasRemote ? REMOTE : "" });
  }

  /** A command that git refuses is as good a case as any. */
  private spell = ({ text, pick }: Round["user"][number]) =>
    `(set +e; ${text.replaceAll("NAME", `n${this.names++}`).replaceAll("PICK", `${pick}`)}) || true`;

  async play({ user, agent, then, pick }: Round) {
    const { session, saved } = this;
    shell(session, user.map(this.spell).join("\n"));
    const before = stateOf(session);
    saved.push({ ref: (await session.save()).id, state: before });
    const turn = await turnRunning(
      session,
      ...agent.map(this.spell),
      then === "wipe" ? "rm -rf .git src" : SHRED,
    );
    if (then === "undo after more work") return this.undoAfterMoreWork(turn);
    if (then === "switch") return this.restoreOnItsBranch(saved[pick % saved.length].ref);
    if (then === "wipe") {
      await undoTurn(session, turn, { git: true });
      assertSound(session);
      // The remote may have history that the shallow repository lacks, and a second attempt takes up what needed it.
      shell(session, "git fetch -q --unshallow origin 2>/dev/null || true");
      await this.undo(turn);
      return assert.deepEqual(stateOf(session), before);
    }

    const [after, bytes] = [stateOf(session), bytesOfGit(session)];
    const { ref, state } = then === "restore" ? saved[pick % saved.length] : { ref: "", state: before };
    await session.call("restore", { ref: saved[0].ref });
    await session.call("undo");
    assert.deepEqual(bytesOfGit(session), bytes);
    await session.call("prune");
    const outcome = ref ? await session.call("restore", { ref, git: true }) : await this.undo(turn);
    assert.deepEqual([stateOf(session), outcome?.conflicts ?? []], [state, []]);
    assertSound(session);
    if (!outcome || pick % 2 === 0) return;
    shell(session, SHRED);
    await session.call("undo");
    assert.deepEqual(stateOf(session), after);
  }

  /** No ref moves or goes, an undo is exact, and each row is either this branch's work or not. */
  private async restoreOnItsBranch(ref: string) {
    const { session } = this;
    const refs = () => shell(session, "git for-each-ref; git stash list").split("\n");
    const [before, old] = [stateOf(session), refs()];
    const outcome = await session.call("restore", { ref, switchBranch: true }).catch((error) => {
      assert.equal(error.code, "GIT_UNAVAILABLE", error.stack);
    });
    if (outcome) {
      const { branch } = (await session.call("show", { ref })).git;
      assert.equal(shell(session, "git branch --show-current").trim(), branch ?? "");
      const now = refs();
      assert.deepEqual(
        old.filter((line) => !now.includes(line)),
        [],
      );
      assertSound(session);
      await session.call("undo");
    }
    assert.deepEqual(stateOf(session), before);
    const ids = async (work?: "own" | "others") =>
      (await session.call("rows", { work, limit: 1000 })).rows.map(({ id }) => id);
    assert.deepEqual([...(await ids("own")), ...(await ids("others"))].sort(), (await ids()).sort());
  }

  private async undoAfterMoreWork(turn: string) {
    const { session } = this;
    const name = `mine${this.names++}`;
    shell(
      session,
      `git reset -q; echo x > ${name}; git stash push -qum ${name} -- ${name}; ${commit(name)}; git branch ${name}`,
    );
    const mine = () =>
      shell(
        session,
        `git rev-parse HEAD ${name}; git stash list --format='%H %gs' | grep ${name}; cat ${name}`,
      );
    const expected = mine();
    await this.undo(turn);
    assert.equal(mine(), expected);
    assertSound(session);
  }

  private undo(turn: string) {
    return undoTurn(this.session, turn, { git: true }).catch((error) => {
      assert.equal(error.code, "NOTHING_TO_DO", error.stack);
    });
  }
}

describe("git's own state, at random", () => {
  it("comes back as it was, and never at the cost of later work", async () => {
    const property = fc.asyncProperty(
      fc.boolean(),
      fc.array(round, { minLength: 3, maxLength: 4 }),
      async (hasRemote, rounds) => {
        const model = new Model(hasRemote);
        try {
          for (const each of rounds) await model.play(each);
          assert.deepEqual([(await model.session.call("verify")).problems, model.session.notices], [[], []]);
        } finally {
          await model.session.end();
        }
      },
    );
    await fc.assert(property, { ...propertyOptions(4), endOnFailure: true });
  });
});
