import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { BURST_LABEL } from "../../src/model/checkpoint";
import type { HistoryRow } from "../../src/model/history-rows";
import { factsOfRow, titleOfRow } from "../../src/model/wording/history-rows";
import { Database } from "../../src/store/catalog/database";
import { FIXTURES } from "../format/make-fixture";
import { useClock } from "../support/clock";
import { summarize, useEngine, type Session } from "../support/engine";
import { damageObject } from "../support/store-bytes";
import { Agent, numbered, saveInEditor, shell, undoTurn } from "./rig";

const textOf = (row: HistoryRow) => [titleOfRow(row), ...factsOfRow(row)].join(" · ");

async function rowsOf(session: Session, more = {}) {
  return (await session.call("rows", { limit: 100, ...more })).rows;
}

async function shown(session: Session, more = {}) {
  return (await rowsOf(session, more)).map(textOf);
}

/** Reads the whole history in pages of this size. */
async function paged(session: Session, limit: number) {
  const texts = [];
  for (let before: string | null | undefined; before !== null;) {
    const { rows, next } = await session.call("rows", { limit, before });
    texts.push(...rows.map(textOf));
    before = next;
  }
  return texts;
}

describe("the history's rows", () => {
  const open = useEngine();
  const clock = useClock();

  async function start(files = {}) {
    const session = open({ "a.txt": numbered(40), ...files });
    await session.call("save", { type: "auto", label: "Baseline" });
    return { session, agent: new Agent(session) };
  }

  async function tick(session: Session, text: string) {
    session.write({ "other.txt": text });
    return (await session.call("save", { type: "auto" })).checkpoint;
  }

  it("makes sixteen rows of sixteen turns, and pages them and their steps", async () => {
    const { session, agent } = await start();
    const expected = ["Baseline"];
    for (let number = 1; number <= 16; number++) {
      await agent.turn(`Turn ${number}`, async () => {
        await agent.edit("a.txt", `line ${number}\n`, "one\ntwo\n");
        await agent.write(`${number}.txt`, "new\n");
      });
      expected.unshift(`Turn ${number} · Claude Code · 2 files +3 −1`);
    }
    assert.deepEqual(await shown(session), expected);
    assert.deepEqual(await paged(session, 5), expected);

    const [{ id: row, stepCount }] = await rowsOf(session);
    const newer = await session.call("steps", { row, limit: 3 });
    const older = await session.call("steps", { row, limit: 3, before: newer[2].id });
    assert.deepEqual(
      [stepCount, ...[...newer, ...older].map(({ label }) => label)],
      [4, "Turn 16", "Edited 16.txt", "Edited a.txt", "Before: Turn 16"],
    );
  });

  it("gives one row each to two agents and a user who work at once", async () => {
    const { session, agent } = await start();
    const other = new Agent(session, "two");
    const first = await agent.prompt("First");
    await other.prompt("Second");
    for (const number of [1, 2, 3]) {
      await agent.edit("a.txt", `line ${number}\n`, "first\n");
      await saveInEditor(session, "mine.txt", `${number}`);
      await other.edit("a.txt", `line 3${number}\n`, "");
    }
    await other.stop();
    assert.deepEqual(await shown(session), [
      "3 saves · mine.txt",
      "Second · Claude Code · 1 file +0 −3",
      "First · Claude Code · working · 1 file +3 −3",
      "Baseline",
    ]);
    assert.deepEqual(await shown(session, { session: "two", onlyTurns: true }), [
      "Second · Claude Code · 1 file +0 −3",
    ]);
    await agent.stop();
    const { own, others } = await session.call("turnChanges", { ref: first });
    assert.deepEqual(
      [summarize(own), summarize(others), others[0].actor],
      [["modified a.txt"], ["added mine.txt"], { kind: "user" }],
    );
    assert.equal((await session.call("show", { ref: own[0].versions.after })).turn.id, first);
  });

  it("keeps a run of saves whole around automatic checkpoints, until a name or a new day ends it", async () => {
    const { session } = await start();
    await tick(session, "1");
    await tick(session, "22");
    const [{ id }] = await rowsOf(session);
    assert.deepEqual(await shown(session), ["2 automatic · other.txt", "Baseline"]);
    await saveInEditor(session, "a.txt", "one");
    session.write({ "other.txt": "by a formatter" });
    await session.call("save", { type: "step", label: BURST_LABEL });
    session.write({ "other.txt": "caught just before the save" });
    await saveInEditor(session, "b.txt", "two");
    const [run] = await rowsOf(session);
    assert.deepEqual([run.id, run.stepCount, textOf(run)], [id, 6, "2 saves · b.txt and 2 more"]);
    await session.save("Named");
    await saveInEditor(session, "a.txt", "three");
    clock.move(1);
    await saveInEditor(session, "b.txt", "four");
    assert.deepEqual(await shown(session), ["Saved b.txt", "Saved a.txt", "Named", textOf(run), "Baseline"]);
  });

  it("gives a checkpoint its own row for as long as it is pinned, or once it is named", async () => {
    const { session, agent } = await start();
    const ticks = [];
    for (const text of ["1", "22", "333", "4444"]) ticks.push(await tick(session, text));
    await agent.turn("Ask", () => agent.write("b.txt", "b\n"));
    const [turn] = await rowsOf(session);
    await session.call("pin", { ref: turn.first.id });
    await session.call("pin", { ref: ticks[0].id });
    await session.call("label", { ref: ticks[2].id, label: "Kept" });
    const expected = [
      "Before: Ask",
      textOf(turn),
      "Kept",
      "Automatic checkpoint",
      "2 automatic · other.txt",
      "Baseline",
    ];
    for (const limit of [1, 2, 3, 100]) assert.deepEqual(await paged(session, limit), expected);
    await session.call("pin", { ref: ticks[0].id, pinned: false });
    assert.deepEqual((await shown(session)).slice(2), ["Kept", "3 automatic · other.txt", "Baseline"]);
  });

  it("keeps a row's place when its first step is deleted, and drops it with its last", async () => {
    const { session, agent } = await start();
    await agent.turn("Ask", () => agent.write("b.txt", "b\n"));
    await session.save("Later");
    const { id: row } = (await rowsOf(session))[1];
    const [end, edit, prompt] = await session.call("steps", { row, limit: 10 });
    await session.call("delete", { ref: prompt.id });
    assert.deepEqual(await paged(session, 1), ["Later", "Ask · Claude Code · 1 file +1 −0", "Baseline"]);
    for (const { id } of [end, edit]) await session.call("delete", { ref: id });
    assert.deepEqual(await shown(session), ["Later", "Baseline"]);
  });

  it("shows an undo as one row that names the prompt, and marks the turn until that is undone", async () => {
    const { session, agent } = await start();
    const turn = await agent.turn("Add b", () => agent.write("b.txt", "b\n"));
    await shown(session);
    await undoTurn(session, turn);
    const [write] = await rowsOf(session);
    assert.deepEqual(
      [write.kind, write.first.label],
      ["write", "Before reverting Claude Code's turn “Add b”"],
    );
    assert.deepEqual(await shown(session), [
      "Reverted Claude Code's turn “Add b”",
      "Add b · Claude Code · undone · 1 file +1 −0",
      "Baseline",
    ]);
    await session.call("undo");
    assert.deepEqual((await shown(session)).slice(0, 3), [
      "Undid: Reverted Claude Code's turn “Add b”",
      "Reverted Claude Code's turn “Add b”",
      "Add b · Claude Code · 1 file +1 −0",
    ]);
    assert.doesNotMatch(fs.readFileSync(join(await session.storePath(), "journal"), "latin1"), /Add b/);
    await session.call("forget", { what: { kind: "session", session: "one" } });
    assert.doesNotMatch(JSON.stringify(await rowsOf(session)), /Add b/);
  });

  it("keeps a safety checkpoint that caught changes out of its write's row", async () => {
    const { session } = await start();
    session.write({ "b.txt": "b" });
    await session.call("restore", { ref: "Baseline" });
    assert.deepEqual(await shown(session), [
      "Restored “Baseline”",
      "Before restoring “Baseline”",
      "Baseline",
    ]);
  });

  it("says where changes are inferred or in doubt", async () => {
    const { session, agent } = await start();
    const tell = (what) => session.call("agentEvent", { agent: "silent", session: "2", what });
    await tell({ kind: "prompt", prompt: "No tools" });
    session.write({ "b.txt": "b\n" });
    await tell({ kind: "turn-end" });
    const other = new Agent(session, "two");
    await agent.prompt("One");
    await other.prompt("Two");
    const end = await other.start("Bash", { command: "make" });
    await agent.run("echo c > c.txt");
    await end();
    await agent.stop();
    assert.deepEqual((await shown(session)).slice(1, 3), [
      "One · Claude Code · 1 unsure",
      "No tools · silent · 1 file +1 −0 · inferred",
    ]);
  });

  it("gives a rebase one row, and keeps what the user saved during it in sight", async () => {
    const session = open({ "a.txt": "a" });
    shell(
      session,
      "git init -q -b trunk; git add .; git commit -qm a; echo b > b; git add b; git commit -qm b",
    );
    await session.save("Before");
    shell(session, "GIT_SEQUENCE_EDITOR='sed -i s/pick/edit/' git rebase -qi --root");
    await tick(session, "1");
    await session.save("Mine");
    await tick(session, "22");
    assert.deepEqual(await shown(session), ["Mine", "Git rebase · 2 checkpoints", "Before"]);
  });

  it("shows a turn once, with the steps of the thread that is listed, when a fork divides it", async () => {
    const { session, agent } = await start();
    await agent.prompt("Divided");
    await agent.write("b.txt", "b\n");
    await session.call("fork", { name: "idea" });
    await agent.write("c.txt", "c\n");
    await agent.stop();
    const counts = async (scope) =>
      (await rowsOf(session, { ...scope, onlyTurns: true })).map(({ stepCount }) => stepCount);
    assert.deepEqual(
      [
        await counts({}),
        await counts({ thread: "main" }),
        await counts({ inherited: true }),
        await counts({ all: true }),
      ],
      [[2], [2], [4], [4]],
    );
  });

  it("reads no more of the catalog for long turns and runs than for short ones", async () => {
    async function recordsRead(session: Session) {
      const { all } = Database.prototype;
      let count = 0;
      Database.prototype.all = function (...query) {
        const found = all.apply(this, query);
        count += found.length;
        return found;
      };
      await rowsOf(session).finally(() => (Database.prototype.all = all));
      return count;
    }
    async function costOf(steps: number) {
      const { session, agent } = await start();
      await agent.prompt("Long");
      for (let step = 0; step < steps; step++) {
        await agent.write("b.txt", `${step}`);
        await saveInEditor(session, "c.txt", `${step}`);
      }
      await rowsOf(session);
      await agent.write("d.txt", "one more\n");
      const afterStep = await recordsRead(session);
      assert.equal((await shown(session))[1], "Long · Claude Code · working · 2 files +2 −0");
      await session.restart();
      return { afterStep, afterRestart: await recordsRead(session) };
    }
    assert.deepEqual(await costOf(20), await costOf(2));
  });

  it("lists a turn whose changes are damaged, and says so", async () => {
    const { session, agent } = await start();
    await agent.turn("Hurt", () => agent.write("b.txt", "b\n"));
    const [, step] = await session.call("list");
    const store = await session.storePath();
    await session.client.close();
    const journal = fs.readFileSync(join(store, "journal"), "latin1");
    damageObject(store, new RegExp(`"id":"${step.id}".*?"changes":"(\\w+)"`).exec(journal)[1]);
    await session.restart();
    assert.deepEqual(await shown(session), ["Hurt · Claude Code · damaged", "Baseline"]);
    await assert.rejects(session.call("turnChanges", { ref: step.id }), { code: "STORE_DAMAGED" });
  });

  it("shows a turn that the first release recorded", async () => {
    const session = open();
    await session.call("setConfig", { key: "maxFiles", value: null });
    const store = await session.storePath();
    await session.client.close();
    fs.rmSync(store, { recursive: true });
    fs.cpSync(join(FIXTURES, "format-1/store"), store, { recursive: true });
    const turns = await rowsOf(session, { all: true, onlyTurns: true });
    assert.deepEqual(
      turns.map((row) => [textOf(row), row.turn.check.result]),
      // The last thing that the fixture does is to restore a checkpoint from before the turn.
      [["Write the notes · Claude Code · undone · 1 file +1 −0", "failed"]],
    );
  });
});
