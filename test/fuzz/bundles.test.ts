import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { hashOf } from "../../src/store/encoding/hashing";
import { Forgery, idOf } from "../sharing/forgery";
import { assertWhole } from "../sharing/machines";
import { Session, useEngine } from "../support/engine";
import { propertyOptions } from "../support/seeded";

const edit = fc.record({ at: fc.nat(), cut: fc.nat(8), put: fc.uint8Array({ maxLength: 8 }) });

function edited(bytes: Buffer, { at, cut, put }) {
  const start = at % (bytes.length + 1);
  return Buffer.concat([bytes.subarray(0, start), put, bytes.subarray(start + cut)]);
}

/** `change` is given each object before anything names it, so its hash is right whatever it becomes. */
function specimen(change: (bytes: Buffer) => Buffer = (bytes) => bytes) {
  const f = new Forgery();
  const put = f.put.bind(f);
  f.put = (content) => put(change(Buffer.from(content)));
  const workflow = f.json({ phase: "Plan", step: null, decisions: [{ text: "d", at: "x" }], gate: null });
  const agent = f.json({
    name: "claude",
    session: "s",
    model: null,
    prompt: f.json("p"),
    tasks: [],
    memory: [],
  });
  const state = f.json({ workflow, agents: [agent], channels: [["c", f.json({ a: [1] })]] });
  const link = f.file("a", { kind: "symlink", mode: 0o777 });
  const secret = { kind: "file", mode: 0o600, size: 3, hash: hashOf("key") };
  f.checkpoint(
    "one",
    { a: f.file("a"), d: f.directory({ link, secret }) },
    { state, withheld: f.json([secret.hash]) },
  );
  f.checkpoint(
    "two",
    { a: f.file("b") },
    {
      parent: idOf("one"),
      unsaved: f.json([{ path: "a", text: "t" }]),
      actors: f.json([{ actor: { kind: "user" }, paths: ["a"] }]),
    },
  );
  f.put = put;
  return f;
}

describe("the bundle reader", () => {
  const open = useEngine();

  it("refuses every cut and every change of bytes", async () => {
    const session = open();
    const file = join(session.root, "bundle");
    const bytes = fs.readFileSync(await specimen().writeBundle(file));
    const damaged = fc.oneof(
      fc.nat(bytes.length - 1).map((length) => bytes.subarray(0, length)),
      edit.map((each) => edited(bytes, each)).filter((each) => !each.equals(bytes)),
    );
    await fc.assert(
      fc.asyncProperty(damaged, async (content) => {
        fs.writeFileSync(file, content);
        await assert.rejects(session.call("importBundle", { file }), { code: "INCOMING_REFUSED" });
      }),
      propertyOptions(500),
    );
    assert.deepEqual(await session.call("stores"), []);
    fs.writeFileSync(file, bytes);
    assert.equal((await session.call("importBundle", { file })).added.length, 2);
  });

  it("either refuses a forgery whose checksums are right, or adds a history that is whole and can be used", async () => {
    const outcomes = new Set<string>();
    const field = fc.constantFrom(
      ...Object.keys(JSON.parse(specimen().documents[1])),
      "earlier",
      "merges",
      "checks",
      "turn",
      "transcript",
    );
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(null, idOf("one"), [idOf("two")], ...specimen().objects.keys()),
    );
    const forgeries = fc.oneof(
      fc
        .tuple(fc.nat(13), edit)
        .map(([which, each]) => specimen((bytes) => (which-- === 0 ? edited(bytes, each) : bytes))),
      fc.tuple(fc.nat(1), field, value).map(([which, name, given]) => {
        const forgery = specimen();
        forgery.documents[which] = JSON.stringify({ ...JSON.parse(forgery.documents[which]), [name]: given });
        return forgery;
      }),
    );
    async function tryOne(session: Session, forgery: Forgery) {
      const file = await forgery.writeBundle(join(session.root, "bundle"));
      const result = await session.call("importBundle", { file }).catch((error) => error);
      outcomes.add(result.code ?? "added");
      if (result.code)
        return assert.deepEqual([result.code, await session.call("stores")], ["INCOMING_REFUSED", []]);
      for (const ref of result.added) {
        await session.call("show", { ref });
        await session.call("brief", { ref });
        await session.call("restore", { ref });
      }
      await session.call("prune");
      await assertWhole(session);
    }
    await fc.assert(
      fc.asyncProperty(forgeries, (forgery) => {
        const session = new Session();
        return tryOne(session, forgery).finally(() => session.end());
      }),
      propertyOptions(150),
    );
    assert.deepEqual([...outcomes].sort(), ["INCOMING_REFUSED", "added"]);
  });
});
