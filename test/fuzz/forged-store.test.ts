// Files with right checksums and wrong contents, as a faulty program would write them.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { SKIP_REASONS } from "../../src/model/tree";
import { checksumOf, hashOf } from "../../src/store/encoding/hashing";
import type { ObjectReader } from "../../src/store/objects/object-reader";
import { useEngine } from "../support/engine";
import { noise, propertyOptions } from "../support/seeded";
import { place } from "./damage";
import { blockOf, disposable, journalRecord, whole, withPack } from "./forgery";
import { Specimen, type StoreFiles } from "./specimen";

const PACK = "packs/00000001.pack";
const WRONG = fc.constantFrom(
  undefined,
  null,
  true,
  -1,
  2 ** 53,
  "",
  "../out",
  hashOf("absent"),
  [],
  [null],
  {},
);

/** Gives a copy of a value with one part replaced, and adds the objects that this makes to `blocks`. */
type Forge = (replacement: unknown, blocks: Buffer[]) => unknown;

/** One for each part of a value, at any depth, following hashes into the JSON objects that they name. */
function forgesOf(value: unknown, reader: ObjectReader, path = ""): [string, Forge][] {
  const forges: [string, Forge][] = [[path, (replacement) => replacement]];
  if (typeof value === "string" && /^[0-9a-f]{64}$/.test(value) && !/(tree|hash)$/i.test(path)) {
    for (const [inner, forge] of forgesOf(JSON.parse(`${reader.get(value)}`), reader, `${path}>`)) {
      forges.push([
        inner,
        (replacement, blocks) => {
          const object = whole(Buffer.from(JSON.stringify(forge(replacement, blocks)) ?? "not JSON"));
          blocks.push(blockOf(object));
          return object[0];
        },
      ]);
    }
  } else if (typeof value === "object" && value !== null) {
    for (const [key, part] of Object.entries(value)) {
      for (const [inner, forge] of forgesOf(part, reader, `${path}.${key}`)) {
        const copy = () => (Array.isArray(value) ? [...value] : { ...value });
        forges.push([inner, (...args) => Object.assign(copy(), { [key]: forge(...args) })]);
      }
    }
  }
  return forges;
}

describe("fuzzing a store with forged contents", function () {
  this.timeout(540_000);
  const open = useEngine();

  function readingPack<T>({ session, files }: Specimen, use: (reader: ObjectReader) => T) {
    return withPack(fs.mkdtempSync(join(session.root, "pack-")), files[PACK], use);
  }

  function recordsOf({ files }: Specimen) {
    return `${files.journal}`
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line.slice(17)));
  }

  function withRecords({ files }: Specimen, records: unknown[], blocks: Buffer[] = []): StoreFiles {
    const pack = Buffer.concat([files[PACK], ...blocks]);
    const all = [...records, { seq: records.length + 1, packs: { 1: pack.length }, events: [] }];
    const journal = Buffer.concat(all.map((record) => journalRecord(JSON.stringify(record) ?? "")));
    return { journal, [PACK]: pack, ledger: undefined, "checkpoints.db": undefined };
  }

  async function assertStaysCoded(specimen: Specimen, changed: StoreFiles, why: string) {
    const { session } = specimen;
    await specimen.reset(changed);
    const coded = (call: Promise<unknown>) =>
      call.catch(({ code, data, message }) =>
        assert.match(
          code,
          /^(STORE_DAMAGED|UNKNOWN_REF|NOTHING_TO_DO)$/,
          `${why}: ${data?.stack ?? message}`,
        ),
      );
    for (const name of ["status", "list", "verify", "undo"] as const) await coded(session.call(name));
    for (const ref of ["second", "latest"]) {
      await coded(session.call("show", { ref }));
      await coded(session.call("restore", { ref, restoreUnsaved: true }));
    }
    const { id } = await session.save();
    assert.ok(!(await session.call("verify")).damaged.includes(id), why);
    assert.ok(!fs.existsSync(join(session.root, "out")), why);
  }

  it("gives coded errors, and still saves, when any part of a record or a JSON object is wrong", async () => {
    const specimen = await Specimen.make(open());
    const records = recordsOf(specimen);
    const chosen = [
      records.findIndex(({ events }) => events.some(({ checkpoint }) => checkpoint?.label === "second")),
      records.length - 2,
      records.length - 1,
    ];
    const forges = readingPack(specimen, (reader) =>
      chosen.flatMap((at) => forgesOf(records[at], reader).map(([path, forge]) => ({ at, path, forge }))),
    );
    const property = fc.asyncProperty(place, WRONG, async (fraction, replacement) => {
      const { at, path, forge } = forges[Math.floor(fraction * forges.length)];
      const blocks: Buffer[] = [];
      const forged = records.with(at, forge(replacement, blocks));
      await assertStaysCoded(specimen, withRecords(specimen, forged, blocks), `record ${at}${path}`);
    });
    await fc.assert(property, { ...propertyOptions(50), endOnFailure: true });
  });

  it("survives a list of changes that repeats a path, and a deleted checkpoint that is its own parent", async () => {
    const specimen = await Specimen.make(open());
    const records = recordsOf(specimen);
    const events = records.map((record) => record.events).find((all) => all.some((each) => each.checkpoint));
    const { checkpoint } = events.find((each) => each.checkpoint);
    const changes = whole(Buffer.from(JSON.stringify(Array(2).fill({ path: "a", kind: "added" }))));
    Object.assign(checkpoint, { changes: changes[0], parent: checkpoint.id });
    events.push({ kind: "delete", id: checkpoint.id, newest: null });
    await assertStaysCoded(specimen, withRecords(specimen, records, [blockOf(changes)]), "");
    await assert.rejects(specimen.session.call("show", { ref: "latest~99" }), { code: "UNKNOWN_REF" });
  });

  it("rebuilds a ledger, an index, a catalog and a stat cache that hold garbage under a right checksum", async () => {
    const specimen = await Specimen.make(open());
    const { session, saved } = specimen;
    const ledger = JSON.parse(`${specimen.files.ledger.subarray(8)}`);
    const property = fc.asyncProperty(
      fc.nat(300),
      fc.constantFrom(...Object.keys(ledger)),
      async (length, key) => {
        const garbage = noise(length, key);
        const catalog = Buffer.concat([Buffer.alloc(64, garbage[0]), garbage]);
        checksumOf(4, catalog.subarray(0, 60), catalog.subarray(64)).copy(catalog, 60);
        const salt = `stat cache 1 ${SKIP_REASONS.join()}\0${session.folder}\0`;
        const summary = disposable(
          length % 2 ? garbage : Buffer.from(JSON.stringify({ ...ledger, [key]: [true] })),
        );
        await specimen.reset({
          ledger: summary,
          "save-failure": summary,
          "packs/00000001.index": disposable(garbage),
          "checkpoints.db": catalog,
          "stat-cache": Buffer.concat([createHash("sha256").update(salt).update(garbage).digest(), garbage]),
        });
        assert.match((await session.call("status")).saveFailure.message, /The last save failed/);
        await session.call("restore", { ref: "third" });
        assert.deepEqual(session.snapshot(), saved[2].snapshot);
        assert.deepEqual((await session.call("verify")).damaged, []);
      },
    );
    await fc.assert(property, propertyOptions(20));
  });
});
