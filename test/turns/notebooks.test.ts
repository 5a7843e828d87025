import assert from "node:assert/strict";
import { useEngine, type Session } from "../support/engine";
import { cell, notebook, ran, sourcesIn } from "../travel/notebooks";
import { Agent, saveInEditor, undoTurn } from "./rig";

const PATH = "study.ipynb";

describe("a notebook that an agent edits and the user runs", () => {
  const open = useEngine();

  /** As Claude Code's NotebookEdit does it. */
  async function editCell(session: Session, agent: Agent, index: number, source: string) {
    const end = await agent.start("NotebookEdit", { notebook_path: session.path(PATH), new_source: source });
    const content = JSON.parse(session.read(PATH));
    Object.assign(content.cells[index], { source, outputs: [], execution_count: null });
    session.write({ [PATH]: JSON.stringify(content, null, 1) });
    await end();
  }

  function runAll(session: Session, firstCount: number, output = "new") {
    const cells = JSON.parse(session.read(PATH)).cells.map(({ id, source }, at) =>
      cell(id, [source].flat().join(""), ran(firstCount + at, output)),
    );
    return saveInEditor(session, PATH, notebook(cells));
  }

  async function project() {
    const cells = [cell("a", "x = 1\nprint(x)", ran(1, "old")), cell("b", "y = 2", ran(2, "old"))];
    const session = open({ [PATH]: notebook(cells) });
    await session.save("start");
    return { session, cells, agent: new Agent(session) };
  }

  const isUndone = async (session: Session, turn: string) =>
    (await session.call("turns", { refs: [turn] }))[0].undone;

  it("gets its source back when the turn is undone, and keeps the other cells' outputs", async () => {
    const { session, cells, agent } = await project();
    const turn = await agent.turn("Edit", () => editCell(session, agent, 0, "x = 5\nprint(x)"));
    await runAll(session, 3);
    assert.deepEqual((await undoTurn(session, turn)).conflicts, []);
    assert.equal(session.read(PATH), notebook([cells[0], cell("b", "y = 2", ran(4, "new"))]));
    assert.equal(await isUndone(session, turn), true);

    await runAll(session, 5, "newer");
    assert.deepEqual((await session.call("undo")).conflicts, []);
    assert.deepEqual(sourcesIn(session.read(PATH)), ["x = 5\nprint(x)", "y = 2"]);
    assert.equal(await isUndone(session, turn), false);
  });

  it("has on both sides of the turn's diff what the user typed between two of its edits", async () => {
    const { session, agent } = await project();
    const turn = await agent.turn("Edit", async () => {
      await editCell(session, agent, 0, "x = 5\nprint(x)");
      await saveInEditor(
        session,
        PATH,
        notebook([cell("a", "x = 5\nprint(x)\n# mine", ran(3, "new")), cell("b", "y = 2", ran(4, "new"))]),
      );
      await editCell(session, agent, 1, "y = 6");
    });
    const sourcesAt = async (kind: "beforeTurn" | "afterTurn") =>
      sourcesIn(
        Buffer.from((await session.call("read", { side: { kind, ref: turn }, path: PATH })).bytes).toString(),
      );
    assert.deepEqual(await sourcesAt("beforeTurn"), ["x = 1\nprint(x)\n# mine", "y = 2"]);
    assert.deepEqual(await sourcesAt("afterTurn"), ["x = 5\nprint(x)\n# mine", "y = 6"]);
    assert.deepEqual((await undoTurn(session, turn)).conflicts, []);
    assert.deepEqual(sourcesIn(session.read(PATH)), ["x = 1\nprint(x)\n# mine", "y = 2"]);
  });

  it("is merged from a thread, also when images make it too large to merge by line", async () => {
    const { session, agent } = await project();
    await session.call("fork", { name: "other" });
    await agent.turn("Edit", () => editCell(session, agent, 0, "x = 5"));
    await session.call("switchThread", { name: "main" });
    await runAll(session, 3, "A".repeat(9 * 1024 * 1024));
    assert.deepEqual((await session.call("merge", { name: "other" })).conflicts, []);
    assert.deepEqual(sourcesIn(session.read(PATH)), ["x = 5", "y = 2"]);
    assert.ok(session.read(PATH).length > 9 * 1024 * 1024);
  });

  it("conflicts when the user has rewritten the same line, and opens with the markers in it", async () => {
    const { session, agent } = await project();
    const turn = await agent.turn("Edit", () => editCell(session, agent, 1, "y = 6"));
    await saveInEditor(session, PATH, session.read(PATH).replace("y = 6", "y = 7"));
    assert.equal((await undoTurn(session, turn)).conflicts[0].canMark, true);
    await undoTurn(session, turn, { markers: true });
    assert.match(sourcesIn(session.read(PATH))[1], /^<<<<<<< current\ny = 7\n=======\ny = 2\n>>>>>>> .*$/);
  });
});
