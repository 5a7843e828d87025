// Runs each operation on the real engine and on the model, and compares them.
import assert from "node:assert/strict";
import { isDeepStrictEqual as same } from "node:util";
import { isFailure, type Skipped } from "../../src/model/checkpoint";
import type { Outcome } from "../../src/model/results";
import { stored } from "../hazards/steps";
import type { Session } from "../support/engine";
import { isContent, isSkipped, nameOf, pathsOf, skippedAs, snapshotOf, viewOf } from "./folder";
import type { Folder, View } from "./folder";
import { changedPaths, replayed, restored } from "./writes";

interface State {
  folder: Folder;
  phase: string | null;
}

interface Write {
  before: State;
  after: State;
  /** What its safety checkpoint saw. */
  safety: View;
}

/** Nothing interferes here, so all that can fail is a file whose place is taken by uncaptured content. */
function assertNoFailures({ skipped }: Outcome, target: View) {
  const isExpected = ({ reason, path }: Skipped) => reason === "blocked" && isContent(target.get(path));
  assert.deepEqual(
    skipped.filter((each) => isFailure(each) && !isExpected(each)),
    [],
  );
}

export class Checker {
  folder: Folder = new Map();
  lastWritten: string[] = [];
  private phase: string | null = null;
  private heldBack: string[] = [];
  private checkpoints: { id: string; view: View; phase: string | null }[] = [];
  private readonly stacks = { undo: [] as Write[], redo: [] as Write[] };

  constructor(
    readonly session: Session,
    /** Gathers the kinds of case that were really met. */
    private readonly met: Set<string>,
  ) {}

  assertFolder() {
    assert.deepEqual(this.session.snapshot(), snapshotOf(this.folder));
  }

  async save(phase?: string) {
    if (phase === this.phase) return;
    const { checkpoint } = await (phase
      ? this.session.call("setPhase", { phase })
      : this.session.call("save"));
    const view = viewOf(this.folder, this.heldBack);
    this.phase = phase ?? this.phase;
    this.heldBack = skippedAs(view, "held-back");
    await this.noteCheckpoint(checkpoint.id, view);
  }

  /** It may take phase checkpoints and the results of writes. Everything else must go on as if it had not run. */
  async prune(maxPerThread: string, maxSize: string) {
    const { session } = this;
    await session.call("setConfig", { key: "retention.maxPerThread", value: maxPerThread });
    await session.call("setConfig", { key: "retention.maxSize", value: maxSize });
    const [newest, ...older] = await session.call("list");
    const plan = await session.call("prune", { dryRun: true });
    const { removed, freedBytes } = await session.call("prune");
    assert.deepEqual(removed, plan.removed);
    const left = older.filter(
      ({ id, type }) => !removed.includes(id) || type === "user" || type === "safety",
    );
    assert.deepEqual(
      (await session.call("list")).map(({ id }) => id),
      [newest!, ...left].map(({ id }) => id),
    );
    assert.deepEqual((await session.call("verify")).problems, []);
    this.checkpoints = this.checkpoints.filter(({ id }) => !removed.includes(id));
    if (removed.length > 0 && freedBytes > 0) this.met.add("prune");
  }

  /** `part` is which of the paths that either side knows is the only one to restore. */
  async restore(index: number, part: "files" | "context" | number | undefined) {
    const source = this.checkpoints[index % this.checkpoints.length]!;
    const now = viewOf(this.folder, this.heldBack);
    const known = pathsOf(now, source.view).filter((path) => nameOf(path) !== ".git");
    const chosen = typeof part === "number" ? known[part % known.length] : undefined;
    const only = typeof part === "string" ? part : undefined;
    const outcome = await this.session.call("restore", {
      ref: source.id,
      only,
      paths: chosen ? [chosen] : [],
    });
    assertNoFailures(outcome, source.view);
    const write = await this.noteWrite(outcome, now, new Map(), {
      folder: only === "context" ? this.folder : restored(this.folder, now, source.view, chosen),
      phase: only === "files" || chosen ? this.phase : source.phase,
    });
    this.stacks.undo.push(write);
    this.stacks.redo = [];
  }

  async reverse(way: "undo" | "redo") {
    const last = this.stacks[way].at(-1);
    if (!last) return assert.rejects(this.session.call(way), { code: "NOTHING_TO_DO" });
    const [from, to] = [last.after.folder, last.before.folder];
    // What the write itself put there is its to take back, even if a rule now skips it.
    const forced = changedPaths(from, to).filter((path) => {
      const item = this.folder.get(path);
      return !isContent(item) || same(item, from.get(path)) || same(item, to.get(path));
    });
    const now = viewOf(this.folder, this.heldBack, forced);
    const target = replayed(now, from, to);
    const isUntouchedSince = same(this.folder, from);

    const outcome = await this.session.call(way);
    if (isUntouchedSince) assert.deepEqual(this.session.snapshot(), snapshotOf(to), `${way} is not exact`);
    assert.equal(outcome.conflicts.length > 0, !target, `conflicts: ${JSON.stringify(outcome.conflicts)}`);
    if (!target) return void this.met.add("conflict");
    assertNoFailures(outcome, target);
    if (outcome.changes.length > 0) this.met.add(isUntouchedSince ? way : `${way} after later edits`);
    const write = await this.noteWrite(outcome, now, way === "undo" ? last.safety : new Map(), {
      folder: restored(this.folder, now, target),
      phase: this.phase === last.after.phase ? last.before.phase : this.phase,
    });
    this.stacks[way].pop();
    this.stacks[way === "undo" ? "redo" : "undo"].push(write);
  }

  /** `returningTo` is a view whose captured paths need no holding back. */
  private async noteWrite(outcome: Outcome, safety: View, returningTo: View, after: State): Promise<Write> {
    const before = { folder: new Map(this.folder), phase: this.phase };
    await this.assertNothingLost(outcome, safety);
    await this.noteCheckpoint(outcome.safety!, safety);
    for (const { reason } of outcome.skipped) this.met.add(reason);

    this.heldBack = skippedAs(safety, "held-back");
    this.lastWritten = changedPaths(before.folder, after.folder);
    if (this.lastWritten.some((path) => nameOf(path) === ".gitignore")) {
      const wasCaptured = (path: string) => returningTo.has(path) && !isSkipped(returningTo, path);
      const covered = skippedAs(safety, "ignored", "dependency").filter((path) => !wasCaptured(path));
      this.heldBack = skippedAs(viewOf(after.folder, [...this.heldBack, ...covered]), "held-back");
    }
    this.folder = new Map(after.folder);
    this.phase = after.phase;
    assert.equal((await this.session.call("overview")).workflow.phase, this.phase);
    return { before, after: { ...after, folder: new Map(after.folder) }, safety };
  }

  /** Judged by the disk alone, whatever the model expects the write to do. */
  private async assertNothingLost({ safety }: Outcome, seen: View) {
    const [before, after] = [snapshotOf(this.folder), this.session.snapshot()];
    for (const [path, item] of this.folder) {
      if (after[path] === before[path]) continue;
      assert.ok(!isSkipped(seen, path), `${path} is not captured, and was touched`);
      if (isContent(item))
        assert.equal(await stored(this.session, safety, path), item.text, `${path} is lost`);
    }
  }

  private async noteCheckpoint(id: string, view: View) {
    const { skipped, fileCount, workflow } = await this.session.call("show", { ref: id });
    const expected = [...view].flatMap(([path, seen]) =>
      seen.kind === "skipped" && seen.reason !== "git" ? [`${seen.reason} ${path}`] : [],
    );
    assert.deepEqual(skipped.map(({ reason, path }) => `${reason} ${path}`).sort(), expected.sort());
    assert.equal(fileCount, [...view.values()].filter(isContent).length);
    assert.equal(workflow.phase, this.phase);
    for (const [path, seen] of view) {
      if (isContent(seen)) assert.equal(await stored(this.session, id, path), seen.text, path);
    }
    this.checkpoints.push({ id, view, phase: this.phase });
  }
}
