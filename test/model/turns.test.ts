// Whole sessions of two agents and a user in the same files. The model knows who made each edit.
import assert from "node:assert/strict";
import fc from "fast-check";
import { commitChanges } from "../../src/service/tasks/commit/commit";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { Agent, linesOfTurn, saveInEditor, shell, undoTurn } from "../turns/rig";

const FILES = ["a", "src/b"];
const SLOTS = 45;

/** One line, which reads `was` at first and is given the text `is` at most once. A reset or an undo can flip it. */
interface Slot {
  path: string;
  was: string;
  is: string;
  /** Who wrote `is`: a turn, or a kind of actor. */
  by: ModelTurn | "user" | "git" | "unknown";
  flips: number;
  /** What the user has done about an agent's `is`. */
  verdict?: "kept" | "committed";
}

interface ModelTurn {
  id: string;
  prompt: string;
  session: string;
  /** `isSure` when the events that arrived leave no doubt of it. */
  edits: { slot: Slot; from: string; to: string; isSure: boolean; wasUndone?: boolean }[];
}

type Loss = "none" | "start" | "end" | "both";

const nothingSeen = () => ({
  ...{ undone: 0, asked: 0, pruned: 0, blamed: 0, blamedBack: 0 },
  ...{ kept: 0, rejected: 0, committedKept: 0, committedTurn: 0 },
});

class Model {
  readonly session = new Session(Object.fromEntries(FILES.map((path) => [path, Model.firstText(path)])));
  readonly seen = nothingSeen();
  private readonly agents = ["one", "two"].map((id) => ({
    hooks: new Agent(this.session, id),
    turn: undefined as ModelTurn | undefined,
    /** The turn that it ended last, until its next prompt. */
    ended: undefined as ModelTurn | undefined,
    /** It has a call whose end was lost. */
    isDangling: false,
  }));
  private readonly turns: ModelTurn[] = [];
  private readonly slots: Slot[] = [];
  private hasUnseenChange = false;

  private static firstText(path: string) {
    return Array.from({ length: SLOTS }, (_, at) => `old ${path} ${at}.\nbetween ${at}\n`).join("");
  }

  async begin() {
    shell(this.session, "git init -qb main; git add -A; git commit -qm first");
    await this.session.save();
    await this.prompt(0);
    await this.agents[0].hooks.run("true");
  }

  private newSlot(file: number, by: Slot["by"]): Slot {
    const path = FILES[file];
    const at = (this.slots.filter((slot) => slot.path === path).length * 7) % SLOTS;
    const slot = { path, was: `old ${path} ${at}.`, is: `new ${path} ${at}.`, by, flips: 0 };
    this.slots.push(slot);
    return slot;
  }

  private textOf({ path, was, is }: Slot) {
    const text = this.session.read(path);
    assert.notEqual(text.includes(was), text.includes(is), `one of ${was} and ${is}`);
    return text.includes(is) ? is : was;
  }

  /** A turn that is still open was interrupted. */
  async prompt(who: number) {
    const agent = this.agents[who];
    const prompt = `Prompt ${this.turns.length}`;
    agent.turn = { id: await agent.hooks.prompt(prompt), prompt, session: agent.hooks.id, edits: [] };
    this.turns.push(agent.turn);
    agent.isDangling = this.hasUnseenChange = false;
  }

  async stop(who: number) {
    const agent = this.agents[who];
    if (!agent.turn) return;
    await agent.hooks.stop();
    [agent.ended, agent.turn] = [agent.turn, undefined];
    agent.isDangling = this.hasUnseenChange = false;
  }

  /** A background task has ended, and the agent goes on with its last turn. */
  async wake(who: number) {
    const agent = this.agents[who];
    if (!agent.turn && !agent.ended) return;
    await agent.hooks.wake();
    if (!agent.turn) this.hasUnseenChange = false;
    agent.turn ??= agent.ended;
    const [{ id, isWorking }] = await this.session.call("turns", { session: agent.hooks.id, limit: 1 });
    assert.deepEqual([id, isWorking], [agent.turn.id, true]);
  }

  /** The user sends a message in the middle of a command, before or after that has written. */
  async followUp(who: number, file: number, hasWritten: boolean) {
    const turn = await this.turnOf(who);
    const slot = this.newSlot(file, turn);
    const { path, was, is } = slot;
    const message = `Also see to ${is}`;
    const isSure = await this.call(who, true, "none", async (hooks) => {
      const end = await hooks.start("Bash", { command: `./write ${is}` });
      if (!hasWritten) await hooks.followUp(message);
      this.session.write({ [path]: this.session.read(path).replace(was, is) });
      if (hasWritten) await hooks.followUp(message);
      await end();
    });
    turn.edits.push({ slot, from: was, to: is, isSure });
    const [{ id, isWorking }] = await this.session.call("turns", { session: turn.session, limit: 1 });
    assert.deepEqual([id, isWorking], [turn.id, true]);
  }

  /** The agent reports the end of a subagent that it never reported starting. */
  async chore(who: number) {
    const count = (await this.session.call("list")).length;
    await this.agents[who].hooks.send("SubagentStop", { agent_id: `chore-${count}`, agent_type: "" });
    assert.equal((await this.session.call("list")).length, count);
  }

  /** Gives whether the call's work is sure to be credited. */
  private async call(who: number, isCommand: boolean, loss: Loss, work: (hooks: Agent) => Promise<unknown>) {
    const agent = this.agents[who];
    // With no start, a command cannot be told from an earlier change that no boundary has seen.
    const losesStart = ["start", "both"].includes(loss) && !(isCommand && this.hasUnseenChange);
    const losesEnd = ["end", "both"].includes(loss);
    agent.hooks.loses = (event) => (event === "PreToolUse" ? losesStart : losesEnd);
    await work(agent.hooks);
    agent.hooks.loses = () => false;
    agent.isDangling ||= losesEnd && !losesStart;
    this.hasUnseenChange = losesEnd;
    return !losesEnd && !(isCommand && this.agents[1 - who].isDangling);
  }

  private async turnOf(who: number) {
    if (!this.agents[who].turn) await this.prompt(who);
    return this.agents[who].turn;
  }

  async edit(who: number, file: number, tool: "edit" | "twice" | "shell", loss: Loss) {
    const turn = await this.turnOf(who);
    const slot = this.newSlot(file, turn);
    const { path, was, is } = slot;
    const isSure = await this.call(who, tool === "shell", tool === "twice" ? "none" : loss, async (hooks) => {
      if (tool === "shell") return hooks.run(`sed -i 's|^${was.replace(".", "[.]")}|${is}|' ${path}`);
      if (tool === "twice") await hooks.edit(path, was, "draft");
      await hooks.edit(path, tool === "twice" ? "draft" : was, is);
    });
    turn.edits.push({ slot, from: was, to: is, isSure });
  }

  /** Two edit calls are open at once on one file, of one agent or of both. */
  async together(first: number, second: number, file: number) {
    // A call whose end was lost could have made either edit.
    if (this.agents.some(({ isDangling }) => isDangling)) return;
    const turns = [await this.turnOf(first), await this.turnOf(second)];
    const calls = [];
    for (const [at, who] of [first, second].entries()) {
      const slot = this.newSlot(file, turns[at]);
      const input = { file_path: slot.path, old_string: slot.was, new_string: slot.is };
      calls.push({ slot, end: await this.agents[who].hooks.start("Edit", input) });
      turns[at].edits.push({ slot, from: slot.was, to: slot.is, isSure: true });
    }
    for (const { path, was, is } of calls.map(({ slot }) => slot))
      this.session.write({ [path]: this.session.read(path).replace(was, is) });
    for (const { end } of calls) await end();
    this.hasUnseenChange = false;
  }

  async git(who: number, file: number, kind: "commit" | "pull" | "reset" | "stash") {
    const turn = await this.turnOf(who);
    const before = new Map(this.slots.map((slot) => [slot, this.textOf(slot)]));
    if (kind === "pull") {
      const { path, was, is } = this.newSlot(file, "git");
      shell(
        this.session,
        `rm -rf .git/up; git clone -q . .git/up; cd .git/up; sed -i 's|^${was.replace(".", "[.]")}|${is}|' ${path}; git commit -qam up`,
      );
    }
    const command = {
      commit: "git commit -qam work --allow-empty",
      pull: "git pull -q --autostash --ff-only .git/up main",
      reset: "git reset -q --hard",
      stash: "git stash -q; git stash clear",
    }[kind];
    const isSure = await this.call(who, true, "none", (hooks) => hooks.run(command));
    if (kind === "commit") for (const slot of this.slots) slot.verdict = "committed";
    for (const [slot, from] of before) {
      if (this.textOf(slot) === from) continue;
      slot.flips++;
      turn.edits.push({ slot, from, to: this.textOf(slot), isSure });
    }
  }

  async userEdits(file: number, inEditor: boolean) {
    const { path, was, is } = this.newSlot(file, inEditor ? "user" : "unknown");
    const text = this.session.read(path).replace(was, is);
    if (inEditor) await saveInEditor(this.session, path, text);
    else this.session.write({ [path]: text });
    this.hasUnseenChange = !inEditor;
  }

  async undo(pick: number) {
    const turn = this.turns[pick % this.turns.length];
    const before = new Map(this.slots.map((slot) => [slot, this.textOf(slot)]));
    let outcome = await undoTurn(this.session, turn.id).catch(({ code }) =>
      assert.equal(code, "NOTHING_TO_DO"),
    );
    const asked = outcome ? outcome.conflicts.map(({ path }) => path) : [];
    if (outcome && asked.length > 0) {
      assert.deepEqual(
        outcome.conflicts.filter(({ isDoubt }) => !isDoubt),
        [],
      );
      this.seen.asked++;
      outcome = await undoTurn(this.session, turn.id, { keep: asked });
      assert.deepEqual(outcome.conflicts, []);
    }
    const named = [...asked, ...(outcome ? outcome.skipped.map(({ path }) => path) : [])];
    for (const [slot, was] of before) {
      const edits = turn.edits.filter((edit) => edit.slot === slot);
      const now = this.textOf(slot);
      if (now !== was) slot.flips++;
      if (edits.length === 0) assert.equal(now, was, "someone else's line stays");
      // It is not undone a second time, unless the undo of another turn has made it again.
      else if (edits.length === 1 && edits[0].wasUndone) assert.ok([was, edits[0].from].includes(now));
      else if (edits.length === 1 && edits[0].isSure)
        assert.equal(now, edits[0].from, "its own line goes back");
      else if (edits.length === 1 && now !== edits[0].from && this.wasSeenInTurn(turn, slot))
        assert.ok(named.includes(slot.path), `${slot.is} stays, and is named`);
    }
    for (const edit of turn.edits) edit.wasUndone ||= edit.isSure;
    const isWhole =
      turn.edits.length > 0 &&
      turn.edits.every(({ isSure, slot }) => isSure && slot.flips === 1 && slot.by === turn);
    if (isWhole && turn.edits.every(({ slot, to }) => before.get(slot) === to)) {
      assert.equal((await this.session.call("turns", { refs: [turn.id] }))[0].undone, true);
      this.seen.undone++;
    }
  }

  /** An edit that no event told of, at the very end of an interrupted turn, is beyond anyone's knowledge. */
  private wasSeenInTurn(turn: ModelTurn, slot: Slot) {
    return (
      turn.edits.findLastIndex(({ isSure }) => isSure) > turn.edits.findIndex((edit) => edit.slot === slot) &&
      !this.seen.pruned
    );
  }

  /** Each hunk with its one slot. Only a line that an agent wrote may wait, and one that is surely an agent's must. */
  private async pending() {
    const { files } = await this.session.call("review");
    const hunks = files
      .flatMap((file) => file.hunks)
      .map(({ id, patch, turns }) => {
        const [removed, added, ...more] = patch.split("\n").filter((line) => /^[-+]/.test(line));
        const slot = this.slots.find(({ was, is }) => [`+${was}`, `+${is}`].includes(added));
        assert.deepEqual([removed, more], [`-${added === `+${slot.is}` ? slot.was : slot.is}`, []], patch);
        const writers = this.turns.filter(({ edits }) => edits.some((edit) => edit.slot === slot));
        assert.deepEqual(
          turns.filter((turn) => !writers.some(({ id }) => id === turn)),
          [],
          patch,
        );
        return { id, slot };
      });
    for (const slot of this.slots.filter(({ flips }) => flips === 0)) {
      const waits = hunks.some((hunk) => hunk.slot === slot);
      if (slot.verdict) assert.ok(!waits, `${slot.is} is ${slot.verdict}`);
      else if (this.isSurelyAgents(slot)) assert.ok(waits, `${slot.is} waits`);
    }
    return hunks;
  }

  private isSurelyAgents(slot: Slot) {
    return typeof slot.by !== "string" && slot.by.edits.find((edit) => edit.slot === slot).isSure;
  }

  async review(verdict: "keep" | "undo", pick: number) {
    const hunks = await this.pending();
    if (hunks.length === 0) return;
    const { id, slot } = hunks[pick % hunks.length];
    const expected = FILES.map((path) => this.session.read(path));
    if (verdict === "keep") {
      await this.session.call("keepChanges", { hunks: [id] });
      slot.verdict = "kept";
      this.seen.kept++;
    } else {
      const [now, at] = [this.textOf(slot), FILES.indexOf(slot.path)];
      expected[at] = expected[at].replace(now, now === slot.is ? slot.was : slot.is);
      await this.session.call("undoChanges", { hunks: [id] });
      slot.flips++;
      for (const { edits } of this.turns) for (const edit of edits) edit.wasUndone ||= edit.slot === slot;
      this.seen.rejected++;
    }
    assert.deepEqual(
      FILES.map((path) => this.session.read(path)),
      expected,
    );
    assert.deepEqual(
      (await this.pending()).map((hunk) => hunk.id),
      hunks.map((hunk) => hunk.id).filter((each) => each !== id),
    );
  }

  /** Of what was kept, or with `pick` of one turn. */
  async commit(pick: number | null) {
    const { session } = this;
    const turn = pick === null ? undefined : this.turns[pick % this.turns.length];
    const inHead = () => shell(session, `git show ${FILES.map((path) => `HEAD:${path}`).join(" ")}`);
    const [files, before] = [FILES.map((path) => session.read(path)), inHead()];
    const options = {
      folder: session.folder,
      environment: session.env,
      turns: turn ? [turn.id] : [],
      call: session.call.bind(session),
    };
    const refusal = await commitChanges(options, { message: "Work" }).then(
      () => undefined,
      ({ code }) => code,
    );
    // Only a line that was written twice can rest on uncommitted work.
    if (refusal === "CONFLICT") assert.ok(this.slots.some(({ flips }) => flips > 0));
    else assert.ok([undefined, "NOTHING_TO_DO"].includes(refusal), refusal);
    if (!refusal) this.seen[turn ? "committedTurn" : "committedKept"]++;
    assert.deepEqual(
      FILES.map((path) => session.read(path)),
      files,
    );
    assert.equal(shell(session, "git diff --cached"), "");
    const after = inHead();
    for (const slot of this.slots.filter(({ flips, is }) => flips === 0 && !before.includes(is))) {
      const isChosen = refusal !== "CONFLICT" && (turn ? slot.by === turn : slot.verdict === "kept");
      if (!isChosen || this.isSurelyAgents(slot)) assert.equal(after.includes(slot.is), isChosen, slot.is);
      if (after.includes(slot.is)) slot.verdict = "committed";
    }
  }

  async prune() {
    await this.session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    const count = (await this.session.call("list")).length;
    await this.session.call("prune");
    this.seen.pruned += count - (await this.session.call("list")).length;
    await this.session.restart();
  }

  async check() {
    const listed = (await this.session.call("turns")).reverse();
    const factsOf = ({ id, prompt, session }) => ({ id, prompt, session });
    assert.deepEqual(listed.map(factsOf), this.turns.map(factsOf));
    for (const [at, turn] of this.turns.entries()) {
      const lines = await linesOfTurn(this.session, turn.id);
      const own = turn.edits.flatMap(({ from, to }) => [`-${from}`, `+${to}`]);
      assert.deepEqual(
        lines.filter((line) => !own.includes(line)),
        [],
        `${turn.prompt} shows only its own lines`,
      );
      for (const { slot, from, to, isSure } of turn.edits)
        if (isSure && slot.flips === 0) assert.ok(lines.includes(`-${from}`) && lines.includes(`+${to}`), to);
      assert.equal(listed[at].lines.added + listed[at].lines.removed, lines.length);
      const paths = new Set(lines.map((line) => line.split(" ")[1]));
      assert.deepEqual(
        listed[at].changes.map(({ path }) => path),
        [...paths].sort(),
      );
      if (turn.edits.every(({ slot }) => slot.flips === 0)) assert.equal(listed[at].undone, false);
    }
    for (const path of FILES) await this.checkBlame(path);
    await this.pending();
  }

  private async checkBlame(path: string) {
    for (const { text, actor, prompt } of await this.session.call("blame", { path })) {
      const slot = this.slots.find(({ is, was }) => is === text || was === text);
      // A line that an agent's reset wrote again is that turn's. One that an undo brought back is still its first writer's.
      const isReset = this.turns.some((turn) =>
        turn.edits.some(
          (edit) =>
            edit.to === text &&
            (edit.slot.by !== turn ||
              text === edit.slot.was ||
              turn.edits.filter(({ to }) => to === text).length > 1),
        ),
      );
      if (!slot || isReset) continue;
      if (text === slot.was) {
        assert.deepEqual([actor.kind, prompt], ["unknown", null], text);
        this.seen.blamedBack += Number(slot.flips > 0);
        continue;
      }
      const { by } = slot;
      const isSure =
        typeof by === "string" ? !this.seen.pruned : by.edits.find((edit) => edit.slot === slot).isSure;
      if (!isSure && actor.kind !== "agent") continue;
      this.seen.blamed++;
      const found = actor.kind === "agent" ? [actor.turn, prompt] : actor.kind;
      assert.deepEqual(found, typeof by === "string" ? by : [by.id, by.prompt], text);
    }
  }
}

const [who, file] = [fc.nat(1), fc.nat(FILES.length - 1)];
const loss = fc.constantFrom<Loss>("none", "none", "none", "none", "none", "start", "end", "both");
const step = fc.oneof(
  {
    weight: 10,
    arbitrary: fc.tuple(fc.constant("edit"), who, file, fc.constantFrom("edit", "twice", "shell"), loss),
  },
  { weight: 1, arbitrary: fc.tuple(fc.constant("together"), who, who, file) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("followUp"), who, file, fc.boolean()) },
  { weight: 4, arbitrary: fc.tuple(fc.constant("userEdits"), file, fc.boolean()) },
  {
    weight: 3,
    arbitrary: fc.tuple(
      fc.constant("git"),
      who,
      file,
      fc.constantFrom("commit", "pull", "pull", "reset", "stash"),
    ),
  },
  { weight: 2, arbitrary: fc.tuple(fc.constant("prompt"), who) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("stop"), who) },
  { weight: 2, arbitrary: fc.tuple(fc.constantFrom("wake", "wake", "chore"), who) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("undo"), fc.nat(20)) },
  {
    weight: 6,
    arbitrary: fc.tuple(fc.constant("review"), fc.constantFrom("keep", "keep", "undo"), fc.nat(20)),
  },
  { weight: 3, arbitrary: fc.tuple(fc.constant("commit"), fc.option(fc.nat(20), { freq: 2 })) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("prune")) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("check")) },
);

describe("random sessions of two agents and a user", () => {
  it("list, show, undo, blame, review and commit each turn as its own edits and no others", async function () {
    this.timeout(0);
    const seen = nothingSeen();
    const property = fc.asyncProperty(
      fc.array(step, { minLength: 1, maxLength: 40, size: "max" }),
      async (steps) => {
        const model = new Model();
        try {
          await model.begin();
          for (const [name, ...args] of steps) await model[name](...args);
          await model.check();
          for (const key of Object.keys(seen)) seen[key] += model.seen[key];
        } finally {
          await model.session.end();
        }
      },
    );
    await fc.assert(property, propertyOptions(12));
    assert.ok(Object.values(seen).every(Boolean), `each kind of check was reached: ${JSON.stringify(seen)}`);
  });
});
