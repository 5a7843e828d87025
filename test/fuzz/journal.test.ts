import assert from "node:assert/strict";
import * as fs from "node:fs";
import fc from "fast-check";
import { Journal } from "../../src/store/journal/journal";
import { JOURNAL_START } from "../../src/store/journal/records";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { useScratch } from "../support/scratch";
import { propertyOptions } from "../support/seeded";
import { damages, readOrDamaged, spoil } from "./damage";
import { journalRecord } from "./forgery";

const ID = `chk_${"0".repeat(32)}`;
const recordOf = (label: string, index: number) => ({
  seq: index + 1,
  packs: {},
  events: [{ kind: "label", id: ID, label }],
});
const RECORDS = ["one", "a\nb\x1ec", "日本語", "four", "x".repeat(300), "six"].map(recordOf);
const framed = (records: object[]) => records.map((record) => journalRecord(JSON.stringify(record)));

describe("fuzzing the journal", function () {
  this.timeout(540_000);
  const makeScratch = useScratch();

  function reading() {
    const journal = new Journal(nodeFileSystem, makeScratch().path("journal"));
    return (bytes: Buffer) => {
      fs.writeFileSync(journal.path, bytes);
      const entries = readOrDamaged(() => [...journal.after(JOURNAL_START)]);
      for (const { position } of entries) assert.ok(journal.holds(position));
      return entries.map(({ record }) => record);
    };
  }

  it("reads exactly the records that damage left whole", () => {
    const read = reading();
    const frames = framed(RECORDS);
    const property = fc.property(damages, (damage) => {
      const bytes = spoil(Buffer.concat(frames), damage);
      const intact = RECORDS.filter((_, index) => bytes.includes(frames[index]));
      assert.deepEqual(
        new Set(read(bytes).map((record) => JSON.stringify(record))),
        new Set(intact.map((record) => JSON.stringify(record))),
      );
    });
    fc.assert(property, propertyOptions(1000));
  });

  it("passes over anything that has a right checksum and is not a record", () => {
    const read = reading();
    const wrong = fc.oneof(
      fc.string(),
      fc.json(),
      fc.json().map((json) => `{"seq":3,"packs":{},"events":[${json}]}`),
      fc.constantFrom("0", "-1", "1.5", '"3"', "1e400").map((seq) => `{"seq":${seq},"packs":{},"events":[]}`),
      fc
        .constantFrom('{"x":1}', '{"1":-1}', '{"1e99":1}', "null")
        .map((packs) => `{"seq":3,"packs":${packs},"events":[]}`),
    );
    const property = fc.property(wrong, (json) => {
      assert.deepEqual(read(Buffer.concat(framed(RECORDS).toSpliced(2, 0, journalRecord(json)))), RECORDS);
    });
    fc.assert(property, propertyOptions(500));
  });

  it("finds the next record after any length of garbage, across the edges of what it reads at once", () => {
    const read = reading();
    const length = fc.tuple(fc.integer({ min: 1, max: 2 }), fc.integer({ min: -300, max: 10 }));
    const property = fc.property(
      length,
      fc.constantFrom("\0", "\n", `\x1e${"?".repeat(99)}`),
      ([megabytes, more], fill) => {
        const garbage = Buffer.alloc(megabytes * 1024 * 1024 + more, fill);
        assert.deepEqual(read(Buffer.concat(framed(RECORDS).toSpliced(1, 0, garbage))), RECORDS);
      },
    );
    fc.assert(property, propertyOptions(40));
  });
});
