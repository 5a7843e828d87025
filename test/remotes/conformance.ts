// What every backend promises. Each backend's test file runs this.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { MAX_DOCUMENT_BYTES, MAX_OBJECT_BYTES, type RemoteAccess } from "../../src/remotes/remote";
import { all, entryOf, fails, hashOf, listedIds, newProject, objectsOf, push, useRemotes } from "./samples";

const count = (length: number) => Array.from({ length }, (_, number) => number);
const byId = <Item extends { id: string }>(items: Item[]) =>
  items.toSorted((a, b) => a.id.localeCompare(b.id));

/** `manyEntries` is more than the backend sends in one request. */
export function conforms(accessTo: (project: string) => RemoteAccess, { manyEntries = 2100 } = {}) {
  describe("conformance", () => {
    const remotes = useRemotes();
    const open = (project = newProject()) => remotes.open(accessTo(project));

    it("is empty at first, and takes empty requests", async () => {
      const remote = await open();
      assert.deepEqual(await remote.missing([hashOf("a")]), [hashOf("a")]);
      assert.deepEqual(await all(remote.getObjects([hashOf("a")])), []);
      assert.deepEqual(await all(remote.getEntries([entryOf(1).id])), []);
      await remote.putObjects(new Map());
      await remote.publish([], []);
      assert.deepEqual(await remote.missing([]), []);
      assert.deepEqual(await all(remote.getObjects([])), []);
      assert.deepEqual(await listedIds(remote), []);
    });

    it("gives another client each object exactly and once", async () => {
      const project = newProject();
      const [writer, reader] = [await open(project), await open(project)];
      const objects = objectsOf("", "text", Buffer.from(count(256)));
      const hashes = [...objects.keys(), hashOf("absent")];
      assert.deepEqual(await reader.missing(hashes), hashes);
      await writer.putObjects(objects);
      assert.deepEqual(await reader.missing(hashes), [hashOf("absent")]);
      const found = await all(reader.getObjects([...hashes, ...hashes]));
      assert.equal(found.length, 3);
      assert.deepEqual(new Map(found), objects);
    });

    it("stores only the part of a buffer that a view covers", async () => {
      const remote = await open();
      await remote.putObjects(new Map([[hashOf("a"), new Uint8Array([1, 2, 3, 4]).subarray(1, 3)]]));
      assert.deepEqual(await all(remote.getObjects([hashOf("a")])), [[hashOf("a"), Buffer.from([2, 3])]]);
    });

    it("replaces an object's bytes, for a client that has read the old ones too", async () => {
      const project = newProject();
      const reader = await open(project);
      for (const text of ["damaged", "mended", "damaged", "mended again"]) {
        await (await open(project)).putObjects(new Map([[hashOf("a"), Buffer.from(text)]]));
        assert.deepEqual(await all(reader.getObjects([hashOf("a")])), [[hashOf("a"), Buffer.from(text)]]);
      }
    });

    it("carries the largest objects among small ones, and refuses a larger one", async () => {
      const remote = await open();
      const objects = objectsOf(
        "a",
        randomBytes(MAX_OBJECT_BYTES),
        "b",
        randomBytes(MAX_OBJECT_BYTES - 1),
        "c",
      );
      await remote.putObjects(objects);
      const found = await all(remote.getObjects([hashOf("absent"), ...objects.keys()]));
      assert.deepEqual(found.map(([hash]) => hash).sort(), [...objects.keys()].sort());
      for (const [hash, bytes] of found) assert.equal(hashOf(bytes), hash);

      await fails(remote.putObjects(objectsOf("d", Buffer.alloc(MAX_OBJECT_BYTES + 1))), "INCOMING_REFUSED");
      assert.deepEqual(await remote.missing([hashOf("d")]), [hashOf("d")]);
    });

    it("handles more objects than one request holds", async () => {
      const remote = await open();
      const hashes = count(12_000).map((number) => hashOf(String(number)));
      const isHeld = (_: unknown, number: number) => number % 5 !== 4;
      const objects = objectsOf(...count(12_000).filter(isHeld).map(String));
      await remote.putObjects(objects);
      assert.deepEqual(
        await remote.missing(hashes),
        hashes.filter((hash) => !objects.has(hash)),
      );
      const found = await all(remote.getObjects(hashes));
      assert.equal(found.length, objects.size);
      assert.deepEqual(new Map(found), objects);
      await fails(remote.publish([entryOf(1)], hashes), "REMOTE_INCOMPLETE", /2,400/);
      await remote.publish([entryOf(1)], hashes.filter(isHeld));
    });

    it("lists more entries than one request holds", async () => {
      const remote = await open();
      const entries = count(manyEntries).map((number) => entryOf(number));
      await remote.publish(entries, []);
      assert.deepEqual(
        byId(await all(remote.list())),
        entries.map(({ id, revision }) => ({ id, revision })),
      );
      assert.deepEqual(byId(await all(remote.getEntries(entries.map(({ id }) => id)))), entries);
    });

    it("lists nothing unless it holds every object that is needed", async () => {
      const remote = await open();
      await push(remote, entryOf(1), "a");
      const entries = [entryOf(1, { label: "new" }), entryOf(2)];
      await fails(remote.publish(entries, [hashOf("a"), hashOf("b")]), "REMOTE_INCOMPLETE");
      assert.deepEqual(await all(remote.getEntries(entries.map(({ id }) => id))), [entryOf(1)]);
      assert.deepEqual(await listedIds(remote), [entryOf(1).id]);
    });

    it("gives a document back as it was written", async () => {
      const remote = await open();
      const document = String.raw` { "z":1.0, "z":1e999999, "\u0000":"\ud800 \uDC00 \\u0000 \\\u0000", "q":"'\"{,} é😀\ud83d\ude00" }${"\r\n"}`;
      const entry = { ...entryOf(1), document };
      await remote.publish([entry], []);
      assert.deepEqual(await all(remote.getEntries([entry.id])), [entry]);
    });

    it("carries the largest documents, and refuses a larger one", async () => {
      const remote = await open();
      const room = MAX_DOCUMENT_BYTES - entryOf(0, { label: "" }).document.length;
      const entries = count(5).map((number) => entryOf(number, { label: "x".repeat(room) }));
      await remote.publish(entries, []);
      assert.deepEqual(byId(await all(remote.getEntries(entries.map(({ id }) => id)))), entries);
      await fails(remote.publish([entryOf(9, { label: "é".repeat(room / 2 + 1) })], []), "INCOMING_REFUSED");
    });

    it("replaces an entry with the one that was published last", async () => {
      const project = newProject();
      const reader = await open(project);
      for (const label of ["one", "two", "one", "three"]) {
        const entry = entryOf(1, { label });
        await (await open(project)).publish([entryOf(1), entry], []);
        assert.deepEqual(await all(reader.list()), [{ id: entry.id, revision: entry.revision }]);
        assert.deepEqual(await all(reader.getEntries([entry.id])), [entry]);
      }
    });

    it("keeps projects apart, even where one's name starts with another's", async () => {
      const project = newProject();
      const [one, other] = [await open(project), await open(`${project}.b`)];
      await push(one, entryOf(1), "a");
      await push(other, entryOf(2), "b");
      assert.deepEqual(await listedIds(one), [entryOf(1).id]);
      assert.deepEqual(await other.missing([hashOf("a"), hashOf("b")]), [hashOf("a")]);
      assert.deepEqual(await all(other.getObjects([hashOf("a")])), []);
      assert.deepEqual(await all(other.getEntries([entryOf(1).id])), []);
      await fails(other.publish([entryOf(3)], [hashOf("a")]), "REMOTE_INCOMPLETE");
    });

    it("keeps the work of eight pushers that share objects and entries in opposite orders", async () => {
      const project = newProject();
      const pushers = await Promise.all(count(8).map(() => open(project)));
      await Promise.all(
        pushers.map(async (remote, pusher) => {
          const turned = <Item>(items: Item[]) => (pusher % 2 ? items.reverse() : items);
          const objects = objectsOf(...turned(count(600).map(String)), `only ${pusher}`);
          const shared = turned(count(20).map((number) => entryOf(number, { pusher })));
          await remote.putObjects(objects);
          await remote.publish([...shared, entryOf(100 + pusher)], [...objects.keys()]);
        }),
      );
      const reader = await open(project);
      const listed = byId(await all(reader.list()));
      assert.equal(listed.length, 28);
      const entries = byId(await all(reader.getEntries(listed.map(({ id }) => id))));
      assert.deepEqual(
        entries.map(({ id, document }) => ({ id, revision: hashOf(document).slice(0, 16) })),
        listed,
      );
      assert.deepEqual(await reader.missing(count(8).map((pusher) => hashOf(`only ${pusher}`))), []);
    });

    it("answers other calls while a read is under way, or has been left", async () => {
      const remote = await open();
      const objects = objectsOf("a", "b");
      await remote.putObjects(objects);
      for (let round = 0; round < 6; round++) {
        for await (const [hash] of remote.getObjects([...objects.keys()])) {
          const answers = await Promise.all(count(6).map(() => remote.missing([hash, hashOf("c")])));
          assert.deepEqual(
            answers,
            count(6).map(() => [hashOf("c")]),
          );
          break;
        }
      }
    });

    it("refuses a name that could leave its place, and a document that is no JSON object", async () => {
      const remote = await open();
      await fails(remote.putObjects(new Map([["../a", Buffer.from("a")]])), "INVALID_INPUT");
      await fails(all(remote.getEntries(["../a"])), "INVALID_INPUT");
      const faults = [
        { id: "../a" },
        { revision: "../a" },
        { document: "[]" },
        { document: "{" },
        { document: '{"a":"\ud800"}' },
      ];
      for (const fault of faults)
        await fails(remote.publish([{ ...entryOf(1), ...fault }], []), "INVALID_INPUT");
      assert.deepEqual(await listedIds(remote), []);
    });

    it("rejects the call under way, and every later one, once it is closed", async () => {
      const remote = await open();
      const underWay = fails(remote.missing([hashOf("a")]), "CANCELLED");
      await remote.close();
      await remote.close();
      await underWay;
      await fails(remote.putObjects(objectsOf("a")), "CANCELLED");
      await fails(listedIds(remote), "CANCELLED");
    });

    it("follows its signal before, while and after it connects", async () => {
      const access = accessTo(newProject());
      await fails(remotes.open({ ...access, signal: AbortSignal.abort() }), "CANCELLED");
      const [early, late] = [new AbortController(), new AbortController()];
      const opening = remotes.open({ ...access, signal: early.signal });
      early.abort();
      await fails(opening, "CANCELLED");
      const remote = await remotes.open({ ...access, signal: late.signal });
      late.abort();
      await fails(listedIds(remote), "CANCELLED");
    });
  });
}
