// Whatever the clean-up is put through, each version that it promised to keep can be found and restored.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { isContent } from "../../src/model/tree";
import { hashOf } from "../../src/store/encoding/hashing";
import { DAY, useClock } from "../support/clock";
import { Session } from "../support/engine";
import { noise, propertyOptions } from "../support/seeded";

const PATHS = ["a", "b", "src/c", "src/d"];
const LARGE = 400 * 1024;

interface Version {
  path: string;
  hash: string;
  isLarge: boolean;
  /** The ids of the checkpoints that were saved with it, and that the user has not deleted. */
  holders: Set<string>;
  /** The true days on which something was saved since it left the folder, and how many saves had a wrong date. */
  since?: { days: Set<number>; wrongDates: number };
  isPromised: boolean;
}

class Model {
  readonly session = new Session({});
  readonly versions: Version[] = [];
  readonly seen = { aged: 0, pruned: 0 };
  private readonly folder = new Map<string, Version>();
  private limits = { days: 30, hasBudget: false };
  private wrongBy = 0;
  private written = 0;

  constructor(private readonly clock: ReturnType<typeof useClock>) {}

  write(path: string, isLarge: boolean) {
    const bytes = noise(isLarge ? LARGE : 14, String(this.written++));
    this.session.write({ [path]: bytes });
    const version = { path, hash: hashOf(bytes), isLarge, holders: new Set<string>(), isPromised: true };
    this.folder.set(path, version);
    this.versions.push(version);
  }

  remove(path: string) {
    if (this.folder.delete(path)) this.session.remove(path);
  }

  async save(type: "auto" | "step" | "user") {
    this.session.write({ counter: String(this.written++) });
    const { id } = (await this.session.call("save", { type })).checkpoint;
    for (const version of this.versions) {
      if (this.folder.get(version.path) === version) {
        version.holders.add(id);
        continue;
      }
      const since = (version.since ??= { days: new Set(), wrongDates: 0 });
      if (this.wrongBy === 0) since.days.add(Math.floor(Date.now() / DAY));
      else since.wrongDates++;
    }
  }

  async work(days: number) {
    for (let day = 0; day < days; day++) {
      this.clock.move(1);
      await this.save("auto");
    }
  }

  async withWrongDate(days: number) {
    this.clock.move((this.wrongBy = days));
    await this.save("auto");
    await this.prune(false);
    this.clock.move(-days);
    this.wrongBy = 0;
  }

  async limit(days: number, hasBudget: boolean) {
    await this.session.call("setConfig", { key: "retention.maxAge", value: `${days}d` });
    await this.session.call("setConfig", { key: "retention.maxSize", value: hasBudget ? "2MB" : "2GB" });
    this.limits = { days, hasBudget };
  }

  async delete(which: number) {
    const [, ...older] = await this.session.call("list");
    const id = older[which % older.length]?.id;
    if (!id) return;
    const held = this.versions.filter(({ holders }) => holders.has(id));
    await this.session.call("delete", { ref: id });
    for (const { holders } of held) holders.delete(id);
  }

  async prune(ifDue: boolean) {
    const { removed, reasons, versions, applied } = await this.session.call("prune", { ifDue });
    this.seen.aged += reasons.age;
    this.seen.pruned += versions.length;
    assert.equal(reasons.size + reasons.count, 0, "small steps never go to make room for large files");
    for (const version of applied ? this.versions : []) {
      const { since, isLarge, holders } = version;
      const isTooOld = since && since.days.size + since.wrongDates > this.limits.days;
      if (isTooOld || (since && isLarge && this.limits.hasBudget)) version.isPromised = false;
      const had = holders.size;
      for (const id of removed) holders.delete(id);
      if (version.isPromised && had > 0) assert.ok(holders.size > 0, `a version of ${version.path} went`);
    }
    await this.checkFindable();
  }

  /** Gives each stored version, with the checkpoint that its history offers. */
  async checkFindable() {
    const { session } = this;
    const offered = new Map<string, string>();
    for (const path of PATHS)
      for (const { checkpoint, change, gone } of await session.call("fileHistory", { path }))
        if (isContent(change.after) && !gone) offered.set(change.after.hash, checkpoint.id);
    const stored: Version[] = [];
    for (const version of this.versions) {
      const { path, hash, holders, isPromised } = version;
      const [holder] = holders;
      const skipped = holder && version.isLarge ? (await session.call("show", { ref: holder })).skipped : [];
      const isPruned = skipped.some((each) => each.path === path && each.reason === "pruned");
      assert.ok(!isPruned || !isPromised, `a version of ${path} was pruned`);
      assert.equal(offered.has(hash), holder !== undefined && !isPruned, `the history of ${path}`);
      if (offered.has(hash)) stored.push(version);
    }
    const [head] = await session.call("list", { limit: 1 });
    const isInHead = (path: string) =>
      stored.some((each) => each.path === path && each.holders.has(head!.id));
    assert.deepEqual(
      (await session.call("deletedFiles")).flatMap(({ path, gone }) => (gone ? [] : path)).sort(),
      PATHS.filter((path) => stored.some((each) => each.path === path) && !isInHead(path)),
    );
    return stored.map((version) => ({ ...version, ref: offered.get(version.hash)! }));
  }

  async restoreEach() {
    const { session } = this;
    await session.restart();
    assert.deepEqual((await session.call("verify")).problems, []);
    for (const { path, hash, ref } of await this.checkFindable()) {
      await session.call("restore", { ref, paths: [path] });
      assert.equal(hashOf(fs.readFileSync(join(session.folder, path))), hash);
    }
  }
}

const path = fc.constantFrom(...PATHS);
const type = fc.constantFrom("auto", "auto", "step", "step", "step", "user");
const step = fc.oneof(
  { weight: 8, arbitrary: fc.tuple(fc.constant("write"), path, fc.boolean(), type) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("remove"), path, type) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("work"), fc.constantFrom(1, 3, 6)) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("idle"), fc.constantFrom(7, 31, 90)) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("wrong date"), fc.constantFrom(40, -40, 4000)) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("limit"), fc.constantFrom(3, 5, 30), fc.boolean()) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("delete"), fc.nat(50)) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("prune"), fc.boolean()) },
);

describe("random use of the clean-up", () => {
  const clock = useClock();

  it("keeps every version within the promise, where it can be found and restored", async function () {
    this.timeout(0);
    const seen = { aged: 0, pruned: 0 };
    const property = fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
      const model = new Model(clock);
      try {
        await model.save("auto");
        for (const each of steps) {
          if (each[0] === "write") model.write(each[1], each[2]);
          if (each[0] === "remove") model.remove(each[1]);
          if (each[0] === "write" || each[0] === "remove") await model.save(each.at(-1) as "auto");
          if (each[0] === "work") await model.work(each[1]);
          if (each[0] === "idle") clock.move(each[1]);
          if (each[0] === "wrong date") await model.withWrongDate(each[1]);
          if (each[0] === "limit") await model.limit(each[1], each[2]);
          if (each[0] === "delete") await model.delete(each[1]);
          if (each[0] === "prune") await model.prune(each[1]);
        }
        await model.prune(false);
        await model.restoreEach();
        seen.aged += model.seen.aged;
        seen.pruned += model.seen.pruned;
      } finally {
        await model.session.end();
      }
    });
    await fc.assert(property, propertyOptions(10));
    assert.ok(seen.aged > 0 && seen.pruned > 0, "the limits were reached");
  });
});
