import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { mock } from "node:test";
import fc from "fast-check";
import { mayHold, TextFilter } from "../../src/history/text-filter";
import { Activity } from "../../src/model/activity";
import { ObjectReader } from "../../src/store/objects/object-reader";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { LoggedAgent } from "../turns/logged-agent";

const TURNS = 60;

describe("the search index", () => {
  let session: Session;
  let file: string;

  /** Each word is its own, so that only one page has it. */
  const word = (kind: string, turn: number) => `${kind}(${(turn * 7919 + 100_003).toString(36)}, "${turn}")`;
  const search = (text: string) => session.call("search", { text, ignored: true, repeats: true });

  before(async function () {
    this.timeout(60_000);
    session = new Session({ ".gitignore": ".env\n", kept: `${word("kept", 0)}\n`, shadowed: word("big", 0) });
    await session.call("setConfig", { key: "maxFileSize", value: "10KB" });
    const agent = new LoggedAgent(session);
    for (let turn = 0; turn < TURNS; turn++) {
      await agent.prompt(word("prompt", turn));
      agent.log("user", word("prompt", turn));
      session.write({ ".env": word("secret", turn), "n.ipynb": JSON.stringify([word("cell", turn)]) });
      if (turn === 20) session.write({ shadowed: "x".repeat(20_000) });
      await agent.write(`src/${turn % 7}/a`, `${word("line", turn)}\n`);
      agent.log("assistant", [{ type: "text", text: word("reply", turn) }]);
      await agent.stop();
      agent.log("assistant", [{ type: "text", text: word("late", turn) }]);
      if (turn === 30) await session.call("fork", { name: "other" });
      if (turn === 40) await session.call("switchThread", { name: "main" });
    }
    file = join(await session.storePath(), "search-index");
  });

  after(() => session.end());

  async function assertSameHits(turns: number[]) {
    const kinds = ["prompt", "secret", "cell", "line", "reply", "late"];
    const texts = [
      word("kept", 0),
      word("big", 0),
      ...turns.flatMap((turn) => kinds.map((kind) => word(kind, turn))),
    ];
    const all = async () => {
      const results = [];
      for (const text of texts) results.push(await search(text));
      return results;
    };
    const indexed = await all();
    fs.renameSync(file, `${file}.aside`);
    assert.deepEqual(indexed, await all());
    fs.renameSync(`${file}.aside`, file);
    return indexed.filter(({ hits }) => hits.length > 0).length;
  }

  it("is written by a scrub, and spares a search most of its reading", async () => {
    const reads = async () => {
      const get = mock.method(ObjectReader.prototype, "get");
      await search("Math.min(cap)").finally(() => get.mock.restore());
      return get.mock.callCount();
    };
    const before = await reads();
    await session.call("scrub");
    const after = await reads();
    assert.ok(after < before / 2, `${after} of ${before}`);
  });

  it("changes no result, at the edge of a page either", async () => {
    const turns = await session.call("turns");
    const catalog = await session.client.openEngine.catalog.current(new Activity());
    const edges = catalog.pages().map(({ first }) => catalog.byNumber(first).turn?.id);
    const atEdges = turns
      .filter(({ id }) => edges.includes(id))
      .map(({ prompt }) => Number(/"(\d+)"/.exec(prompt)[1]));
    assert.ok(atEdges.length >= 2);
    const asked = [35, ...atEdges.flatMap((turn) => [Math.max(0, turn - 1), turn])];
    assert.equal(await assertSameHits(asked), 2 + 6 * asked.length);
  });

  it("changes no result after checkpoints are removed", async () => {
    await session.call("setConfig", { key: "retention.maxPerThread", value: "20" });
    await session.call("prune");
    assert.ok((await assertSameHits([5, 55])) > 6);
    await session.call("scrub");
    assert.ok((await assertSameHits([5, 55])) > 6);
  });

  it("goes when anything is forgotten", async () => {
    assert.ok(fs.existsSync(file));
    await session.call("forget", { what: { kind: "path", path: ".env" } });
    assert.ok(!fs.existsSync(file));
  });

  it("never rules out a part of a text that it was given", () => {
    const property = fc.property(
      fc.array(fc.string({ size: "+1" }), { minLength: 1 }),
      fc.nat(20),
      (texts, from) => {
        const filter = new TextFilter();
        for (const text of texts) filter.add(text);
        assert.ok(mayHold(filter.finish(), texts[0].slice(from).toUpperCase()));
      },
    );
    fc.assert(property, propertyOptions(30));
  });
});
