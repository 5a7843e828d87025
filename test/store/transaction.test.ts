import assert from "node:assert/strict";
import fc from "fast-check";
import { Activity } from "../../src/model/activity";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { MAX_RECORD_BYTES } from "../../src/store/journal/journal";
import { JOURNAL_START, type JournalEvent } from "../../src/store/journal/records";
import { MAX_RECORD_EVENTS, type Transaction } from "../../src/store/journal/transaction";
import { Store } from "../../src/store/store";
import { useEngine } from "../support/engine";

describe("a transaction", () => {
  const open = useEngine();

  async function project() {
    const session = open({ a: "0" });
    await session.call("save", {});
    const { store, catalog } = session.client.openEngine!;
    /** Gives the events of each record that the work added, as another process reads them. */
    const recordsOf = async (work: (transaction: Transaction) => unknown) => {
      const start = store.history.position;
      await store.transact(new Activity(), work);
      return [...store.journal.after(start)].map(({ record }) => record.events);
    };
    const journal = () => [...store.journal.after(JOURNAL_START)];
    return { session, store, catalog, recordsOf, journal };
  }

  const label = (id: string, text = ""): JournalEvent => ({ kind: "label", id, label: text });

  it("commits any number of groups in order, and never splits one", async () => {
    const { recordsOf } = await project();
    const group = fc.oneof(
      fc.record({ events: fc.integer({ min: 1, max: MAX_RECORD_EVENTS }), letters: fc.constant(0) }),
      // Each letter takes three bytes.
      fc.record({ events: fc.integer({ min: 1, max: 3 }), letters: fc.integer({ min: 0, max: 100_000 }) }),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(group, { maxLength: 12 }), async (sizes) => {
        const groups = sizes.map(({ events, letters }, index) =>
          Array.from({ length: events }, () => label(`${index}`, "€".repeat(letters))),
        );
        const records = await recordsOf(({ commitInBatches }) => commitInBatches(groups));
        assert.deepEqual(records.flat(), groups.flat());
        assert.ok(records.every(({ length }) => length > 0 && length <= MAX_RECORD_EVENTS));
        const groupsOfRecords = records.flatMap((events) => [
          ...new Set(events.map((each) => "id" in each && each.id)),
        ]);
        assert.equal(groupsOfRecords.length, groups.length);
      }),
      { numRuns: 20 },
    );
  });

  it("commits nothing when one group cannot fit in a record, whatever its size", async () => {
    const { recordsOf, journal } = await project();
    const before = journal();
    const tooMany = Array.from({ length: MAX_RECORD_EVENTS + 1 }, () => label("x"));
    // The second is within the limit by itself, and over it with the record's own fields.
    const tooLong = [0, 50].map((room) => [label("x", "x".repeat(MAX_RECORD_BYTES - room))]);
    for (const group of [tooMany, ...tooLong])
      await assert.rejects(
        recordsOf(({ commitInBatches }) => commitInBatches([[label("first")], group])),
        { code: "INVALID_INPUT" },
      );
    assert.deepEqual(journal(), before);
  });

  it("removes more checkpoints than one record can name", async () => {
    const { store, recordsOf } = await project();
    const ids = Array.from({ length: 100_000 }, (_, index) => `chk_${`${index}`.padStart(24, "0")}`);
    const records = await recordsOf(({ remove }) => remove(ids));
    assert.ok(records.length > 1);
    assert.deepEqual(
      records.flat().flatMap((event) => (event.kind === "remove" ? event.ids : [])),
      ids,
    );
    const other = new Store({ fs: nodeFileSystem, path: store.path, exists: true, onNotice: assert.fail });
    other.refresh();
    assert.deepEqual([other.lostRecords, other.history.position], [0, store.history.position]);
  });

  it("refuses to remove the head of a thread", async () => {
    const { store, recordsOf, journal } = await project();
    const before = journal();
    await assert.rejects(
      recordsOf(({ remove }) => remove(["chk_other", store.history.head!.id])),
      /head of the thread "main"/,
    );
    assert.deepEqual(journal(), before);
  });

  it("refuses to adopt an id that the store or the same transaction already has", async () => {
    const { store, catalog, recordsOf, journal } = await project();
    const before = journal();
    const head = store.history.head!;
    const adoption = (id: string): JournalEvent[] => [{ kind: "adopt", checkpoint: { ...head, id } }];
    for (const taken of [head.id, "chk_new"])
      await assert.rejects(
        recordsOf(async ({ adopt }) =>
          adopt([adoption("chk_new"), adoption(taken)], await catalog.current(new Activity())),
        ),
        { code: "INCOMING_REFUSED" },
      );
    assert.deepEqual(journal(), before);
  });
});
