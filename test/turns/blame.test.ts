import assert from "node:assert/strict";
import { mock } from "node:test";
import { MAX_DIFF_BYTES } from "../../src/model/diff-results";
import { ObjectReader } from "../../src/store/objects/object-reader";
import { exported } from "../sharing/machines";
import { useEngine, type Session } from "../support/engine";
import { Agent, numbered, saveInEditor, shell, undoTurn } from "./rig";

describe("blame of lines that come back", () => {
  const open = useEngine();

  /** Each line that an agent wrote, with its prompt. */
  async function prompts(session: Session, path = "a") {
    const lines = await session.call("blame", { path });
    return lines.flatMap(({ text, prompt, actor }) => (actor.kind === "agent" ? `${text}: ${prompt}` : []));
  }

  async function prune(session: Session) {
    await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    await session.call("prune");
    await session.restart();
  }

  async function assertLasting(session: Session, expected: string[], path = "a") {
    assert.deepEqual(await prompts(session, path), expected);
    await prune(session);
    assert.deepEqual(await prompts(session, path), expected, "after a prune");
  }

  const FIRST = ["one: First", "two: First", "three: First"];

  function writeThree(agent: Agent) {
    return agent.turn("First", async () => {
      for (const [at, text] of ["one", "two", "three"].entries())
        await agent.edit("a", `line ${3 * at + 1}\n`, `${text}\n`);
    });
  }

  function rewrite(agent: Agent) {
    return agent.turn("Second", async () => {
      for (const text of ["one", "two", "three"]) await agent.edit("a", text, text.toUpperCase());
    });
  }

  async function project() {
    const session = open({ a: numbered(20) });
    shell(session, "git init -qb main; git add -A; git commit -qm first");
    await session.save("start");
    return { session, agent: new Agent(session) };
  }

  const type = (session: Session, line: number, path = "a") =>
    saveInEditor(session, path, session.read(path).replace(`line ${line}\n`, `typed ${line}\n`));

  it("keeps the prompt of a step that was thinned, and names a checkpoint that remains", async () => {
    const { session, agent } = await project();
    const turn = await writeThree(agent);
    await type(session, 15);
    await assertLasting(session, FIRST);
    const [{ checkpoint }] = await session.call("blame", { path: "a" });
    assert.equal((await session.call("show", { ref: checkpoint! })).turn?.id, turn);
  });

  const ways: Record<
    string,
    (session: Session, turns: { first: string; second: string }) => Promise<unknown>
  > = {
    "a turn's undo": (session, { second }) => undoTurn(session, second),
    "a session's undo": (session) => session.call("revert", { what: { kind: "session", session: "two" } }),
    "a restore": (session) => session.call("restore", { ref: "between" }),
    "a reapply": async (session) => {
      shell(session, "git checkout -q a");
      await type(session, 16);
      await session.call("reapply", { ref: "between" });
    },
    "an undo and a redo": async (session, { second }) => {
      await undoTurn(session, second);
      await type(session, 16);
      await session.call("undo");
      await type(session, 17);
      await session.call("redo");
    },
  };
  for (const [name, bringBack] of Object.entries(ways))
    it(`sees through ${name}`, async () => {
      const { session, agent } = await project();
      const first = await writeThree(agent);
      await session.save("between");
      const other = new Agent(session, "two");
      const second = await rewrite(other);
      await other.turn("Elsewhere", () => other.write("b", "b\n"));
      await type(session, 15);
      await bringBack(session, { first, second });
      for (const line of [19, 20]) await type(session, line);
      await assertLasting(session, FIRST);
    });

  it("sees through the undo of a turn that deleted the file, or that came before a rename", async () => {
    const { session, agent } = await project();
    await writeThree(agent);
    const deleted = await agent.turn("Delete", async () => {
      await agent.edit("a", "one", "1");
      await agent.run("rm a");
      await agent.write("other", "x\n");
    });
    await undoTurn(session, deleted);
    assert.deepEqual(await prompts(session), FIRST);
    const second = await rewrite(agent);
    await agent.turn("Move", async () => {
      await agent.run("mv a b; echo moved >> b");
      await agent.edit("b", "line 12", "later");
    });
    await undoTurn(session, second);
    await assertLasting(session, [...FIRST, "later: Move", "moved: Move"], "b");
  });

  it("does not give a common line to the last turn that happened to have one there", async () => {
    const { session, agent } = await project();
    await agent.turn("First", () => agent.edit("a", "line 5\n", "line 5\nf() {\n}\n"));
    const second = await agent.turn("Second", async () => {
      await agent.edit("a", "f() {\n}\n", "");
      await agent.edit("a", "line 5\n", "line 5\ng() {\n}\n");
      await agent.edit("a", "g() {\n}\n", "");
    });
    await undoTurn(session, second);
    await assertLasting(session, ["f() {: First", "}: First"]);
  });

  it("reads each version once however many undos there were, and then only what is new", async () => {
    const { session, agent } = await project();
    for (let line = 1; line <= 12; line++)
      await undoTurn(session, await agent.turn("Try", () => agent.edit("a", `line ${line}\n`, "tried\n")));
    const reads = async () => {
      const range = mock.method(ObjectReader.prototype, "range");
      try {
        await session.call("blame", { path: "a" });
        return range.mock.calls.filter((call) => call.arguments[2] === MAX_DIFF_BYTES + 1).length;
      } finally {
        range.mock.restore();
      }
    };
    assert.equal(await reads(), 13);
    await agent.turn("Last", () => agent.edit("a", "line 20", "last"));
    assert.equal(await reads(), 2);
    assert.deepEqual(await prompts(session), ["last: Last"]);
  });

  it("withdraws what was inferred for one session when another of that agent reports its first tool call", async () => {
    const { session, agent } = await project();
    await agent.prompt("Think");
    session.write({ a: "mine\n" });
    const other = new Agent(session, "two");
    await other.turn("Work", () => other.write("b", "b\n"));
    assert.deepEqual(await prompts(session), []);
  });

  it("credits a line that an agent writes again to its new prompt", async () => {
    const { session, agent } = await project();
    await undoTurn(session, await writeThree(agent));
    await agent.turn("Again", () => agent.edit("a", "line 1\n", "one\n"));
    await assertLasting(session, ["one: Again"]);
  });

  it("follows a merge into a thread that has been deleted, whose merged turns can still be undone", async () => {
    const { session, agent } = await project();
    await session.call("fork", { name: "other" });
    await agent.turn("Draft", async () => {
      await agent.write("secret", "hunter2\n");
      await agent.run("rm secret");
    });
    const turn = await writeThree(agent);
    await session.call("switchThread", { name: "main" });
    shell(session, "mv a b");
    await type(session, 15, "b");
    await session.call("merge", { name: "other" });
    await session.call("switchThread", { name: "other" });
    await rewrite(agent);
    await session.call("switchThread", { name: "main" });
    const count = async () => (await session.call("list", { all: true })).length;
    const before = await count();
    const { removed } = await session.call("deleteThread", { name: "other" });
    assert.equal(before - (await count()), removed);
    assert.deepEqual(await session.call("list", { all: true, search: "Second" }), []);
    await assertLasting(session, FIRST, "b");
    await session.call("forget", { what: { kind: "path", path: "secret" } });
    assert.deepEqual(await prompts(session, "b"), FIRST);

    await session.call("fork", { name: "other" });
    assert.deepEqual(
      (await session.call("threads")).map(({ name }) => name),
      ["main", "other"],
    );
    assert.deepEqual((await session.call("verify")).problems, []);
    await open({}).call("importBundle", { file: await exported(session) });
    assert.deepEqual(
      (await session.call("turns")).map(({ prompt }) => prompt),
      ["First", "Draft"],
    );
    await undoTurn(session, turn);
    assert.equal(session.read("b"), numbered(20).replace("line 15", "typed 15"));
  });
});
