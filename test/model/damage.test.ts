// Bits flip in the packs, unseen, among edits, saves, restores and scrubs by two engines that stay open.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import fc from "fast-check";
import { hasCode } from "../../src/model/errors";
import { packsOf, scrubRound, silentDisk, unreadableIn } from "../engine/scrub-support";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { flip } from "../support/store-damage";

const noise = (seed: string, outputLength: number) =>
  createHash("shake256", { outputLength }).update(seed).digest();
/** The versions of a file are alike, so they are stored as deltas. The large one is in two pieces. */
const BODIES = {
  a: noise("a", 900),
  "d/b": noise("b", 900),
  "d/e/c": noise("c", 40),
  big: noise("big", 1_060_000),
};

type Files = Map<string, Buffer>;

class History {
  private readonly session = new Session();
  private readonly client = this.session.connect({ fs: silentDisk });
  private readonly other = this.session.connect({ fs: silentDisk });
  private folder: Files = new Map();
  private readonly checkpoints = new Map<string, Files>();
  private hasEdits = false;
  private store = "";
  /** Something has looked for damage since the last flip. */
  private isDamageKnown = true;

  constructor(private readonly met: Set<string>) {}

  edit(path: string, version: number) {
    const bytes = Buffer.concat([BODIES[path], Buffer.from([version])]);
    this.session.write({ [path]: bytes });
    this.folder.set(path, bytes);
    this.hasEdits = true;
  }

  remove(path: string) {
    if (this.folder.delete(path)) this.session.remove(path);
    this.hasEdits = true;
  }

  async save() {
    const { id } = (await this.client.call("save", {})).checkpoint;
    this.store ||= (await this.client.call("overview", {})).store;
    this.hasEdits = false;
    this.checkpoints.set(id, new Map(this.folder));
    if (this.isDamageKnown) assert.deepEqual(this.unreadable(id), [], "a new checkpoint shares known damage");
    else if (this.unreadable(id).length > 0) this.met.add("shared unseen damage");
  }

  /** At a distance from the pack's end, or in a file's content. */
  rot(where: number | string) {
    const [pack] = packsOf(this.store);
    const bytes = fs.readFileSync(pack);
    const at = typeof where === "string" ? bytes.lastIndexOf(BODIES[where].subarray(0, 32)) : where;
    if (at >= 0) flip(pack, typeof where === "string" ? at : bytes.length - 1 - (at % bytes.length));
    this.isDamageKnown = false;
  }

  async scrub(maxBytes: number | undefined, isElsewhere: boolean) {
    const before = [...this.checkpoints.keys()].flatMap((id) => this.unreadable(id));
    const { steps } = await scrubRound(isElsewhere ? this.other : this.client, maxBytes);
    if (steps > 1) this.met.add("resumed");
    this.isDamageKnown = true;
    const newest = [...this.checkpoints.keys()].at(-1);
    if (!this.hasEdits) assert.deepEqual(this.unreadable(newest), [], "it was not mended");
    const left = [...this.checkpoints.keys()].flatMap((id) => this.unreadable(id));
    if (left.length < before.length) this.met.add("mended");
    if (left.length === 0) return;
    this.met.add("told");
    const { warnings } = await this.client.call("overview", {});
    assert.match(warnings.map(({ message }) => message).join(), /Damage was found in/);
  }

  async doctor() {
    const { ok } = await this.other.call("doctor", {});
    const isWhole = [...this.checkpoints.keys()].every((id) => this.unreadable(id).length === 0);
    assert.ok(isWhole || !ok, "doctor passed over damage");
  }

  async restore(index: number) {
    const [ref, target] = [...this.checkpoints][index % this.checkpoints.size];
    const before = this.session.snapshot();
    const outcome = await this.client.call("restore", { ref }).catch((error) => {
      if (!hasCode(error, "STORE_DAMAGED")) throw error;
    });
    if (!outcome) return assert.deepEqual(this.session.snapshot(), before, "a refused restore wrote");
    const replaced = [...this.folder].filter(([path, bytes]) => !target.get(path)?.equals(bytes));
    assert.deepEqual(unreadableIn(this.store, outcome.safety, replaced), [], "the only copy is gone");
    for (const [path, bytes] of target) assert.ok(fs.readFileSync(this.session.path(path)).equals(bytes));
    if (replaced.length > 0 && !this.isDamageKnown) this.met.add("restored over unseen damage");
    this.checkpoints.set(outcome.safety, this.folder).set(outcome.checkpoint.id, target);
    this.folder = new Map(target);
    this.hasEdits = false;
    if (this.isDamageKnown) assert.deepEqual(this.unreadable(outcome.checkpoint.id), []);
  }

  /** The engine then has the base of the file's delta in memory, and the disk has lost it. */
  async saveRotAndRestore(path: string, version: number) {
    this.edit(path, version);
    await this.save();
    this.rot(path);
    await this.restore(this.checkpoints.size - 2);
  }

  end() {
    return this.session.end();
  }

  private unreadable(id: string) {
    return unreadableIn(this.store, id, this.checkpoints.get(id));
  }
}

const path = fc.constantFrom("a", "a", "a", "d/b", "d/b", "d/e/c", "big");
const call = (weight: number, ...parts: fc.Arbitrary<unknown>[]) => ({
  weight,
  arbitrary: fc.tuple(...parts),
});
const named = fc.constant;
const anyStep = fc.oneof(
  call(6, named("edit"), path, fc.nat(2)),
  call(1, named("remove"), path),
  call(5, named("save")),
  call(4, named("rot"), fc.oneof(path, fc.nat(4000))),
  call(3, named("scrub"), fc.constantFrom(undefined, 20_000), fc.boolean()),
  call(1, named("doctor")),
  call(2, named("saveRotAndRestore"), path, fc.nat(2)),
  call(3, named("restore"), fc.nat(20)),
);

describe("a model of damage to the store", () => {
  it("is mended or told, and neither a new checkpoint nor a restore relies on it", async function () {
    this.timeout(0);
    const met = new Set<string>();
    const property = fc.asyncProperty(fc.array(anyStep, { maxLength: 30, size: "max" }), async (steps) => {
      const history = new History(met);
      try {
        for (const each of ["a", "d/b", "d/e/c"]) history.edit(each, 0);
        await history.save();
        for (const [name, ...args] of steps) await history[name as string](...args);
      } finally {
        await history.end();
      }
    });
    await fc.assert(property, { ...propertyOptions(15), includeErrorInReport: true });
    const cases = ["shared unseen damage", "mended", "told", "resumed", "restored over unseen damage"];
    assert.deepEqual(
      cases.filter((each) => !met.has(each)),
      [],
      "the sessions never met these cases",
    );
  });
});
