// Follows each line of a stored version back to the checkpoint that wrote it.
import { LRUCache } from "lru-cache";
import { traceInto, traceOfAll, type Trace } from "../../history/line-diff";
import type { Activity } from "../../model/activity";
import type { Actor } from "../../model/agents";
import type { Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { Engine } from "../engine";
import { actorsIn } from "../lookup/own-changes";
import { beforeTurn, isSureOf } from "../lookup/turn-record";
import { FileSteps, type Step } from "./file-steps";

const REMEMBERED_FILES = 16;
const NO_ONE: Actor = { kind: "unknown" };

export interface Writer {
  /** A checkpoint that remains. */
  id: string;
  actor: Actor;
}

/** The writer of each line of a step's version, where it is known. */
interface Answer {
  step: Step;
  writers: (Writer | undefined)[];
}

/** The editor asks again after each keystroke and each checkpoint. Only the steps since the last answer are read then. */
const remembered = new WeakMap<Engine, LRUCache<string, Answer>>();

/** `version` is the file in the newest checkpoint. */
export async function writersOf(
  engine: Engine,
  path: string,
  version: Hash | null,
  activity: Activity,
): Promise<{ lines: string[]; writers: Answer["writers"] }> {
  const { head, removals, fills, purgedAt, replacedAt, droppedPacks } = engine.store.history;
  const key = [removals, fills, purgedAt, replacedAt, droppedPacks, path].join();
  const answers = remembered.get(engine) ?? new LRUCache<string, Answer>({ max: REMEMBERED_FILES });
  remembered.set(engine, answers);

  const steps = new FileSteps(engine, await engine.catalog.current(activity), activity);
  const lines = steps.lines(version);
  const lineage = steps.catalog.lineageOf(head?.id);
  const step = await steps.at({ path, lineage, beforeNumber: Number.MAX_SAFE_INTEGER });
  const writers = await new Tracer(engine, steps, answers.get(key)).followAll(lines, step);
  if (step?.after === version) answers.set(key, { step, writers });
  return { lines, writers };
}

class Tracer {
  private readonly writers = new Map<number, Writer | undefined>();
  /** The lines that are still to be followed, by the step whose version has them. */
  private readonly pending = new Map<Step, Trace>();
  /** Asked lines that turned out to be copies of another. */
  private readonly copies: [copy: number, original: number][] = [];

  constructor(
    private readonly engine: Engine,
    private readonly steps: FileSteps,
    private readonly known: Answer | undefined,
  ) {}

  /** The newest step comes first, so that lines which reach one by different ways go through it together. */
  async followAll(lines: string[], newest: Step | undefined): Promise<Answer["writers"]> {
    this.handOver(traceOfAll(lines), newest);
    while (this.pending.size > 0) {
      const [step, trace] = [...this.pending].reduce((a, b) => (numberOf(b[0]) > numberOf(a[0]) ? b : a));
      this.pending.delete(step);
      if (step.key !== this.known?.step.key) await this.follow(step, trace);
      else for (const [line, asked] of trace.open) this.writers.set(asked, this.known.writers[line]);
    }
    for (const [copy, original] of this.copies.reverse()) this.writers.set(copy, this.writers.get(original));
    return lines.map((_, line) => this.writers.get(line));
  }

  /** Leaves to a step the lines that its version has, and gives the others. */
  private handOver(trace: Trace, step: Step | undefined): Trace {
    if (!step || trace.open.size === 0) return trace;
    const lines = this.steps.lines(step.after);
    const { kept, written } =
      lines === trace.lines ? { kept: trace, written: { lines, open: new Map() } } : traceInto(trace, lines);
    for (const [line, asked] of this.pending.get(step)?.open ?? []) {
      const original = kept.open.get(line);
      if (original === undefined) kept.open.set(line, asked);
      else this.copies.push([asked, original]);
    }
    if (kept.open.size > 0) this.pending.set(step, kept);
    return written;
  }

  /** Lines that are dropped on the way stay unknown: they came in a removed version, or while the file was skipped. */
  private async follow(step: Step, trace: Trace): Promise<void> {
    const { steps } = this;
    const earlier = await steps.at(step.earlier);
    const before = step.before === undefined ? (earlier?.after ?? null) : step.before;
    const { kept, written } = traceInto(trace, steps.lines(before));
    this.handOver(kept, earlier);
    const [{ entry }] = step.changes;
    const isWrite = entry.type === "restore" && !entry.deleted;
    let own = written;
    if (own.open.size > 0)
      own = isWrite ? await this.handBack(step, own) : await this.handBackInTurn(step, earlier, own);
    const writer = own.open.size > 0 && step.before !== undefined ? this.writerOf(step) : undefined;
    for (const asked of own.open.values()) this.writers.set(asked, writer);
  }

  /** A line that a turn took out and put back, as a stash does, keeps its writer. Gives the other lines. */
  private async handBackInTurn(step: Step, earlier: Step | undefined, written: Trace): Promise<Trace> {
    const turnOf = ({ changes: [{ entry }] }: Step): string | undefined =>
      entry.turn?.role === "start" ? undefined : entry.turn?.id;
    const turn = turnOf(step);
    let atPrompt = earlier;
    while (turn && atPrompt && turnOf(atPrompt) === turn) atPrompt = await this.steps.at(atPrompt.earlier);
    return atPrompt === earlier ? written : this.handOver(written, atPrompt);
  }

  /** What a restore, a revert or a merge brought was written by someone before it. Gives the lines that were not. */
  private async handBack(write: Step, brought: Trace): Promise<Trace> {
    const { steps } = this;
    const { catalog } = steps;
    const [{ entry, path }] = write.changes;
    const sources = sourcesOf(catalog, entry).map(({ id, number }) => ({
      path,
      lineage: catalog.lineageOf(id),
      beforeNumber: number + 1,
    }));
    let own = brought;
    const trySources = async (name: string): Promise<void> => {
      const found: { step: Step | undefined; count: number }[] = [];
      for (const source of own.open.size > 0 ? sources : []) {
        const step = await steps.at({ ...source, path: name });
        found.push({ step, count: traceInto(own, steps.lines(step?.after ?? null)).kept.open.size });
      }
      // The version that has the most lines comes first, since any version may have a blank line or a brace.
      for (const { step } of found.sort((a, b) => b.count - a.count)) own = this.handOver(own, step);
    };
    await trySources(path);
    if (own.open.size === 0) return own;

    // The rest was removed at some other time, or under a name that the file had before.
    const past = new Set<Step>();
    for (const start of [write.earlier, ...sources.slice(0, 1)])
      for (let step = await steps.at(start); step && !past.has(step); step = await steps.at(step.earlier))
        past.add(step);
    for (const name of new Set([...past].map(({ earlier }) => earlier.path)))
      if (name !== path) await trySources(name);
    const countIn = (step: Step): number =>
      [...own.open.keys()].filter((line) => steps.removedBy(step).has(own.lines[line] ?? "")).length;
    const removers: { step: Step; count: number }[] = [];
    for (const step of past) {
      await steps.pauseIfDue();
      removers.push({ step, count: countIn(step) });
    }
    for (const { step } of removers.sort((a, b) => b.count - a.count))
      if (countIn(step) > 0) own = this.handOver(own, await steps.at(step.earlier));
    return own;
  }

  /** A turn's steps may have been thinned. Their lines then go to the next of its checkpoints that remains. */
  private writerOf({ changes }: Step): Writer | undefined {
    const actors = changes.map(
      ({ entry, path }) =>
        actorsIn(this.engine.store, entry).find(({ paths }) => paths.includes(path))?.actor ?? NO_ONE,
    );
    const [[{ entry }], [actor = NO_ONE]] = [changes, actors];
    if (!entry.deleted && changes.length === 1) return { id: entry.id, actor };
    if (actor.kind !== "agent" || !actors.every((each) => isSureOf(each, actor.turn))) return undefined;
    const heir = entry.deleted
      ? this.steps.catalog.find({ turn: actor.turn, afterNumber: entry.number }).at(-1)
      : entry;
    const inferred = actors.some((each) => each.kind === "agent" && each.inferred);
    return heir && { id: heir.id, actor: { ...actor, inferred } };
  }
}

function numberOf({ changes: [{ entry }] }: Step): number {
  return entry.number;
}

/** A restore or a merge brings what its source has. A revert brings what was there before that, or before its turn. */
function sourcesOf(catalog: CatalogQueries, write: CatalogEntry): CatalogEntry[] {
  const source = write.lineage.source === null ? undefined : catalog.byId(write.lineage.source);
  return [
    source,
    source && catalog.previous(source),
    source?.turn && beforeTurn(catalog, source.turn),
  ].filter((each): each is CatalogEntry => each !== undefined && each.number < write.number);
}
