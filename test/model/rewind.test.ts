// Conversations that go on and are rewound in one folder. The model knows the files, and what each conversation has had.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { freeSpace } from "../../src/engine/upkeep/prune";
import { compactJournal } from "../../src/engine/upkeep/compact-journal";
import { Activity } from "../../src/model/activity";
import type { RewindPart } from "../../src/model/rewind";
import { briefAfterCompaction } from "../support/brief";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { LoggedAgent, rewind } from "../turns/logged-agent";

type Files = ReturnType<Session["snapshot"]>;

interface Conversation {
  agent: LoggedAgent;
  /** With those that it has from the conversation that it is a copy of. */
  turns: ModelTurn[];
  /** The turns of that one that it must never hear of. */
  rewoundOver: ModelTurn[];
}

interface ModelTurn {
  id: string;
  /** It is in the turn's reply, and in its prompt unless that is "continue". */
  word: string;
  prompt: string;
  of: Conversation;
  filesBefore: Files;
  isRemoved?: boolean;
}

class Model {
  readonly session = new Session({ a: "a", b: "b" });
  readonly seen = { copies: 0, copiesOfCopies: 0, undone: 0, removed: 0, briefs: 0 };
  private readonly conversations: Conversation[] = [0, 1].map(() => ({
    agent: new LoggedAgent(this.session),
    turns: [],
    rewoundOver: [],
  }));
  private readonly turns: ModelTurn[] = [];
  private count = 0;

  async answer(who: number, path: string, isRepeat: boolean, isLate: boolean) {
    const of = this.pick(who);
    const word = `word${++this.count}x`;
    const prompt = isRepeat ? "continue" : `Please add the feature ${word}`;
    const filesBefore = this.session.snapshot();
    const id = await of.agent.answers(prompt, `Did ${word}`, { [path]: word }, { isLate });
    const turn = { id, word, prompt, of, filesBefore };
    of.turns.push(turn);
    this.turns.push(turn);
  }

  userEdits(path: string) {
    this.session.write({ [path]: `mine ${++this.count}` });
  }

  async rewind(which: number, only: RewindPart | undefined, reversals: number) {
    const { session } = this;
    const turn = this.pickTurn(which);
    if (!turn) return;
    const logs = () =>
      this.conversations.map(({ agent }) => existsSync(agent.path) && readFileSync(agent.path, "utf8"));
    const [before, logsBefore] = [session.snapshot(), logs()];
    const outcome = await rewind(session, turn.id, { only });
    const after = only === "conversation" ? before : turn.filesBefore;
    assert.deepEqual([session.snapshot(), outcome.prompt], [after, turn.prompt]);
    for (const [way, files, state] of [
      ["undo", before, outcome.stateBefore],
      ["redo", after, outcome.stateAfter],
    ].slice(0, reversals)) {
      const { stateAfter } = await session.call(way);
      assert.deepEqual([session.snapshot(), stateAfter.agent], [files, state.agent], way);
      this.seen.undone++;
    }
    assert.deepEqual(logs(), logsBefore, "no log that was there has changed");
    if (only === "files") return assert.equal(outcome.resume, null);

    const at = turn.of.turns.indexOf(turn);
    assert.equal(outcome.conversation.noCopy, at === 0 ? "first" : null);
    if (at === 0) return;
    const agent = LoggedAgent.resuming(session, outcome);
    const turns = turn.of.turns.slice(0, at);
    assert.deepEqual(
      agent.texts,
      turns.flatMap(({ prompt, word }) => [prompt, `Did ${word}`]),
    );
    const rewoundOver = [...turn.of.rewoundOver, ...turn.of.turns.slice(at)];
    this.conversations.push({ agent, turns, rewoundOver });
    this.seen[turn.of.rewoundOver.length > 0 ? "copiesOfCopies" : "copies"]++;
  }

  /** As the limits would, for a whole turn. */
  async remove(which: number) {
    const { session } = this;
    const turn = this.pickTurn(which);
    if (!turn) return;
    turn.isRemoved = true;
    for (const { id, turn: own } of await session.call("list"))
      if (own?.id === turn.id)
        await session
          .call("delete", { ref: id })
          .catch((error) => assert.equal(error.code, "CHECKPOINT_IN_USE"));
    await freeSpace(session.client.openEngine!, new Activity());
    await compactJournal(session.client.openEngine!, Infinity, new Activity());
    await session.restart();
    this.seen.removed++;
  }

  async checkBriefs() {
    for (const { agent, turns, rewoundOver } of this.conversations.slice(2)) {
      const brief = await briefAfterCompaction(agent);
      const named = (some: ModelTurn[]) =>
        some.filter(({ word }) => brief.includes(word)).map(({ word }) => word);
      assert.deepEqual(named(rewoundOver), [], brief);
      const known = turns.filter(({ prompt, isRemoved }) => prompt !== "continue" && !isRemoved);
      assert.deepEqual(
        named(known),
        known.map(({ word }) => word),
        brief,
      );
      this.seen.briefs++;
    }
  }

  /** The newest come first. */
  private pick(who: number) {
    return this.conversations.at(-1 - (who % this.conversations.length))!;
  }

  private pickTurn(which: number) {
    const left = this.turns.filter(({ isRemoved }) => !isRemoved);
    return left.at(-1 - (which % left.length));
  }
}

const path = fc.constantFrom("a", "b", "c");
const who = fc.constantFrom(0, 0, 0, 1, 2);
const part = fc.constantFrom(undefined, undefined, "files", "conversation");
const step = fc.oneof(
  { weight: 8, arbitrary: fc.tuple(fc.constant("answer"), who, path, fc.boolean(), fc.boolean()) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("userEdits"), path) },
  { weight: 4, arbitrary: fc.tuple(fc.constant("rewind"), fc.nat(4), part, fc.nat(2)) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("remove"), fc.nat(4)) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("checkBriefs")) },
);

describe("random conversations and rewinds", () => {
  it("keep a copy's brief right when no record is left of the turn that it went back to", async () => {
    const model = new Model();
    try {
      for (const path of ["a", "b", "c", "a", "b"]) await model.answer(0, path, false, false);
      await model.rewind(3, "conversation", 2);
      for (const which of [3, 2]) await model.remove(which);
      await model.answer(0, "b", true, false);
      await model.checkBriefs();
    } finally {
      await model.session.end();
    }
  });

  it("give back the files, and a conversation with the earlier turns and no later one", async function () {
    this.timeout(0);
    const seen = { copies: 0, copiesOfCopies: 0, undone: 0, removed: 0, briefs: 0 };
    const property = fc.asyncProperty(fc.array(step, { maxLength: 24, size: "max" }), async (steps) => {
      const model = new Model();
      try {
        for (const [name, ...args] of steps) await model[name](...args);
        await model.checkBriefs();
        for (const key of Object.keys(seen)) seen[key] += model.seen[key];
      } finally {
        await model.session.end();
      }
    });
    await fc.assert(property, propertyOptions(15));
    assert.ok(Object.values(seen).every(Boolean), `each kind of check was reached: ${JSON.stringify(seen)}`);
  });
});
