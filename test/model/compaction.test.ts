// Whenever the journal is compacted, every question about the history has the same answer afterwards.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import fc from "fast-check";
import { compactJournal } from "../../src/engine/upkeep/compact-journal";
import { freeSpace } from "../../src/engine/upkeep/prune";
import { Activity } from "../../src/model/activity";
import { CheckpointError } from "../../src/model/errors";
import type { LocalClient } from "../../src/service/clients/local-client";
import { useClock } from "../support/clock";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";

const PATHS = ["a", "b", "src/c", "src/d"];
const THREADS = ["main", "one", "two"];
const SESSIONS = ["s1", "s2"];
const value = (text: string) => ({ type: "json", bytes: Buffer.from(JSON.stringify(text)) });

/** A refusal is an answer too. */
async function answer(call: Promise<unknown>) {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof CheckpointError) || ["INTERNAL", "STORE_DAMAGED"].includes(error.code))
      throw error;
    return error.message;
  }
}

class Model {
  readonly session = new Session({ a: "first\n" });
  /** It reads the old journal before each compaction. */
  private readonly other = this.session.connect();
  private readonly ids = new Set<string>();
  private count = 0;
  folded = 0;

  edit(path: string) {
    const file = this.session.path(path);
    const lines = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split(/(?<=\n)/) : [];
    this.session.write({ [path]: [...lines.slice(-3), `line ${this.count++}\n`].join("") });
  }

  async save(type: "step" | "user" = "step") {
    await this.session.call("save", { type });
  }

  async work(paths: string[]) {
    for (const path of paths) {
      this.edit(path);
      await this.save();
    }
  }

  async move(from: string, to: string | null) {
    const { session } = this;
    if (!fs.existsSync(session.path(from)) || from === to) return;
    if (to) session.write({ [to]: fs.readFileSync(session.path(from)) });
    session.remove(from);
    await this.save();
  }

  async turn(session: string, paths: string[], ends: boolean) {
    const send = (what) => this.session.call("agentEvent", { agent: "claude", session, what });
    await send({ kind: "prompt", prompt: `Prompt ${this.count++}` });
    for (const path of paths) {
      this.edit(path);
      await send({ kind: "edit", paths: [this.session.path(path)] });
      await this.save();
    }
    if (ends) await send({ kind: "turn-end" });
  }

  async graph(id: number) {
    const address = { thread: "run", namespace: "", id: String(id) };
    const body = value(`step ${this.count++}`);
    const step = { parent: null, needsParent: false, label: "step", files: false, nodes: [], values: [] };
    await this.session.call("putGraphStep", { ...address, ...step, body, metadata: body });
    const writes = [{ index: 0, channel: "c", value: body }];
    await this.session.call("putGraphWrites", {
      ...address,
      task: `task ${this.count}`,
      taskPath: "",
      writes,
    });
  }

  async pick(which: number) {
    const all = await this.session.call("list", { all: true });
    return all[which % all.length]!.id;
  }

  /** Removes checkpoints and their contents as a prune does, without compacting the journal. */
  async thin(keepsEvery: number) {
    const { session } = this;
    for (const [index, { id }] of (await session.call("list", { all: true })).entries()) {
      this.ids.add(id);
      if (index % keepsEvery !== 0) await answer(session.call("delete", { ref: id }));
    }
    await freeSpace(session.client.openEngine!, new Activity());
  }

  async compact() {
    const { session } = this;
    const before = await this.observe(this.other);
    await session.call("overview");
    const engine = session.client.openEngine!;
    const rows = async () => (await engine.catalog.current(new Activity())).count();
    const rowsBefore = await rows();
    assert.ok(await compactJournal(engine, Infinity, new Activity()));
    this.folded += rowsBefore - (await rows());
    assert.deepEqual(await this.observe(this.other), before, "in a process that had read the old journal");
    await session.client.close();
    const store = engine.store.path;
    for (const summary of ["ledger", "checkpoints.db"]) fs.rmSync(`${store}/${summary}`, { force: true });
    await session.restart();
    assert.deepEqual(await this.observe(session.client), before, "from the new journal alone");
    assert.deepEqual((await session.call("verify")).problems, []);
    assert.deepEqual(
      fs.readdirSync(store).filter((name) => /until|tmp|suspect/.test(name)),
      [],
    );
  }

  private async observe(client: LocalClient) {
    const seen: Record<string, unknown> = {};
    const ask = async (name, input = {}) =>
      (seen[`${name} ${JSON.stringify(input)}`] = await answer(client.call(name, input)));
    const all = await client.call("list", { all: true });
    seen.all = all;
    for (const name of ["threads", "gate", "deletedFiles", "graphSteps"]) await ask(name);
    for (const name of ["undo", "redo"]) await ask(name, { dryRun: true });
    for (const path of PATHS) for (const name of ["fileHistory", "blame"]) await ask(name, { path });
    for (const name of THREADS) {
      await ask("list", { thread: name, inherited: true });
      await ask("merge", { name, dryRun: true });
    }
    for (const session of SESSIONS)
      if (all.some(({ turn }) => turn?.session === session))
        await ask("revert", { what: { kind: "session", session }, dryRun: true });
    for (const ref of new Map(all.flatMap(({ id, turn }) => (turn ? [[turn.id, id]] : []))).values())
      await ask("revert", { what: { kind: "turn", ref }, dryRun: true });
    seen.expired = (await client.call("prune", { dryRun: true })).removed;

    const { catalog, store } = client.openEngine!;
    const queries = await catalog.current(new Activity());
    seen.places = [...this.ids].map((id) => {
      const entry = queries.byId(id)!;
      return [id, entry.number, entry.thread, queries.isDeleted(id), queries.previous(entry)?.id];
    });
    seen.steps = [0, 1, 2, 3].map((id) =>
      queries.graph.wasRemoved({ thread: "run", namespace: "", id: String(id) }),
    );
    seen.writes = [queries.graph.writesOfSteps(), queries.graph.neededWrites()];
    const { threads, currentThread, agents } = store.history;
    seen.ledger = [threads, currentThread, agents, store.writes.undo, store.writes.redo];
    return JSON.parse(JSON.stringify(seen));
  }
}

interface Step {
  run(model: Model): unknown;
  toString(): string;
}

function step<Args extends unknown[]>(
  weight: number,
  name: string,
  args: { [Index in keyof Args]: fc.Arbitrary<Args[Index]> },
  run: (model: Model, ...args: Args) => Promise<unknown>,
) {
  const arbitrary = fc.tuple<Args>(...args).map((values): Step => ({
    run: (model) => answer(run(model, ...values)),
    toString: () => `\n${name} ${JSON.stringify(values)}`,
  }));
  return { weight, arbitrary };
}

describe("compacting the journal at random points", () => {
  const clock = useClock();
  const path = fc.constantFrom(...PATHS);
  const paths = fc.array(path, { minLength: 2, maxLength: 5 });
  const thread = fc.constantFrom(...THREADS);
  const index = fc.nat(50);
  const anyStep = fc.oneof(
    step(8, "work", [paths], (model, some) => model.work(some)),
    step(5, "turn", [fc.constantFrom(...SESSIONS), paths, fc.boolean()], (model, ...args) =>
      model.turn(...args),
    ),
    step(4, "move", [path, fc.option(path, { freq: 2 })], (model, from, to) => model.move(from, to)),
    step(2, "fork", [thread, index], async (model, name, which) =>
      model.session.call("fork", { name, from: await model.pick(which) }),
    ),
    step(2, "switch", [thread], ({ session }, name) => session.call("switchThread", { name })),
    step(2, "merge", [thread], ({ session }, name) => session.call("merge", { name, take: PATHS })),
    step(1, "delete thread", [thread], ({ session }, name) => session.call("deleteThread", { name })),
    step(1, "rename thread", [thread, thread], ({ session }, name, to) =>
      session.call("renameThread", { name, to }),
    ),
    step(2, "restore", [index], async (model, which) =>
      model.session.call("restore", { ref: await model.pick(which) }),
    ),
    step(2, "reverse", [fc.constantFrom("undo", "redo")], ({ session }, way) => session.call(way)),
    step(1, "pin", [index], async (model, which) =>
      model.session.call("pin", { ref: await model.pick(which) }),
    ),
    step(1, "label", [index], async (model, which) =>
      model.session.call("label", { ref: await model.pick(which), label: "named" }),
    ),
    step(1, "gate", [], ({ session }) => session.call("requestGate", { text: "Go on?" })),
    step(1, "answer", [], ({ session }) => session.call("answerGate", { approved: true })),
    step(3, "graph step", [fc.nat(3)], (model, id) => model.graph(id)),
    step(1, "delete graph", [], ({ session }) => session.call("deleteGraphThread", { thread: "run" })),
    step(1, "forget", [path], ({ session }, at) =>
      session.call("forget", { what: { kind: "path", path: at } }),
    ),
    step(2, "days pass", [fc.constantFrom(1, 3)], async (_, days) => clock.move(days)),
    step(1, "prune", [], ({ session }) => session.call("prune")),
    step(2, "thin", [fc.constantFrom(3, 7)], (model, keepsEvery) => model.thin(keepsEvery)),
    step(1, "compact", [], (model) => model.compact()),
    step(2, "thin and compact", [fc.constantFrom(4, 9, 100)], async (model, keepsEvery) => {
      await model.thin(keepsEvery);
      await model.compact();
    }),
  );

  it("changes no answer, in this process or another", async function () {
    this.timeout(0);
    let folded = 0;
    const property = fc.asyncProperty(fc.array(anyStep, { minLength: 20, maxLength: 30 }), async (steps) => {
      const model = new Model();
      try {
        await model.save();
        await model.session.call("setConfig", { key: "retention.maxAge", value: "2d" });
        for (const each of steps) await each.run(model);
        await model.thin(6);
        await model.compact();
        folded += model.folded;
      } finally {
        await model.session.end();
      }
    });
    await fc.assert(property, { ...propertyOptions(6), endOnFailure: true });
    assert.ok(folded > 0, "tombstones were folded");
  });
});
