// Follows each line of a stored version back to the checkpoint that wrote it.
import { LRUCache } from "lru-cache";
import {
  addReplaced,
  addToTrace,
  editsAmong,
  traceInto,
  traceOfAll,
  type Trace,
} from "../../history/line-trace";
import type { Activity } from "../../model/activity";
import type { Actor } from "../../model/agents";
import type { Hash } from "../../model/tree";
import type { Engine } from "../engine";
import { lastOnPresentBranch } from "../lookup/branch-line";
import { isSureOf } from "../lookup/turn-record";
import { FileSteps, numberOf, type Step } from "./file-steps";
import { ReturnedLines } from "./returned-lines";

const REMEMBERED_FILES = 16;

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

/** `version` is the file in the newest checkpoint. The answer is about its lines, or about `live` if that is given. */
export async function writersOf(
  engine: Engine,
  { path, version, live }: { path: string; version: Hash | null; live?: string[] },
  activity: Activity,
): Promise<{ lines: string[]; writers: Answer["writers"]; unsaved: Trace["open"] }> {
  const { removals, fills, purgedAt, replacedAt, droppedPacks } = engine.store.history;
  const key = [removals, fills, purgedAt, replacedAt, droppedPacks, path].join();
  const answers = remembered.get(engine) ?? new LRUCache<string, Answer>({ max: REMEMBERED_FILES });
  remembered.set(engine, answers);

  const steps = new FileSteps(engine, await engine.catalog.current(activity), activity);
  const lines = live ?? steps.lines(version);
  const tracer = new Tracer(engine, steps, { known: answers.get(key), isLive: live !== undefined });
  const { step, unsaved } = await tracer.followAll(traceOfAll(lines), path);
  const writers = lines.map((_, line) => tracer.writers.get(line));
  if (!live && step?.after === version) answers.set(key, { step, writers });
  return { lines, writers, unsaved: live ? unsaved.open : new Map() };
}

/** The steps that made some lines what they are, newest first. Unless `isLive`, they are the newest stored version's. */
export async function stepsOfLines(
  engine: Engine,
  steps: FileSteps,
  path: string,
  lines: Trace,
  isLive: boolean,
): Promise<Step[]> {
  const changers: Step[] = [];
  await new Tracer(engine, steps, { isLive, onChange: (step) => changers.push(step) }).followAll(lines, path);
  return changers;
}

interface TracerOptions {
  known?: Answer;
  /** The lines are the folder's, and git has moved since the newest checkpoint. */
  isLive: boolean;
  /** With it, the lines that a step replaced are followed in their turn. */
  onChange?: (step: Step) => void;
}

class Tracer {
  readonly writers = new Map<number, Writer | undefined>();
  /** The lines that are still to be followed, by the step whose version has them. */
  private readonly pending = new Map<Step, Trace>();
  private readonly returned: ReturnedLines;

  constructor(
    private readonly engine: Engine,
    private readonly steps: FileSteps,
    private readonly options: TracerOptions,
  ) {
    this.returned = new ReturnedLines(engine.store, steps, (lines, step) => {
      const waiting = this.pending.get(step);
      if (waiting) for (const [line, asked] of lines.open) addToTrace(waiting, line, asked);
      else if (lines.open.size > 0) this.pending.set(step, lines);
    });
  }

  /** Gives the step that all of the lines were followed from, if that was one, and the lines that no version has. */
  async followAll(asked: Trace, path: string): Promise<{ step: Step | undefined; unsaved: Trace }> {
    const { engine, steps, returned } = this;
    const { known, isLive } = this.options;
    const lineage = steps.catalog.lineageOf(engine.store.history.head?.id);
    const now = { path, lineage, beforeNumber: Number.MAX_SAFE_INTEGER };
    const tip = isLive ? lastOnPresentBranch(engine, steps.catalog) : now.beforeNumber;
    const [newest, { step: own }] = [await steps.at(now), await steps.onBranch(now, tip)];
    const rest = returned.handOver(returned.handOver(asked, own), own === newest ? undefined : newest);
    const unsaved = isLive ? await returned.fromRecentGit(now, rest) : rest;
    // The newest step comes first, so that lines which reach one by different ways go through it together.
    while (this.pending.size > 0) {
      const [step, trace] = [...this.pending].reduce((a, b) => (numberOf(b[0]) > numberOf(a[0]) ? b : a));
      this.pending.delete(step);
      if (step.key !== known?.step.key) await this.follow(step, trace);
      else for (const [line, all] of trace.open) this.credit(all, known.writers[line]);
    }
    return { step: own === newest ? newest : undefined, unsaved };
  }

  /** Lines that are dropped on the way stay unknown: they came in a removed version, or while the file was skipped. */
  private async follow(step: Step, all: Trace): Promise<void> {
    const { steps, returned } = this;
    const earlier = await steps.at(step.earlier);
    const before = step.before === undefined ? (earlier?.after ?? null) : step.before;
    const { step: own, resumedAt } = await steps.onBranch(step.earlier, numberOf(step));
    // A switch back to a branch brings the file as that branch had it, under the name that it had there.
    const left =
      resumedAt >= step.earlier.beforeNumber
        ? await steps.onBranch({ ...step.earlier, path: step.changes[0].path }, numberOf(step))
        : undefined;
    const trace = returned.handOver(all, left?.step);
    if (trace.open.size === 0) return;

    const { kept, written, edits } = traceInto(trace, steps.lines(before));
    const added = await returned.handBack(step, written);
    if (this.options.onChange) {
      // Git's removals are those of a switch or a stash, which the lines around them have only passed through.
      const made = editsAmong(trace, added, edits).filter(
        (each) => each.afterCount > 0 || !returned.isGits(step),
      );
      if (made.length > 0) this.options.onChange(step);
      addReplaced(kept, made);
    }
    returned.handOver(left || own === earlier ? kept : returned.handOver(kept, own), earlier);
    const writer = added.open.size > 0 && step.before !== undefined ? this.writerOf(step) : undefined;
    for (const asked of added.open.values()) this.credit(asked, writer);
  }

  private credit(asked: number[], writer: Writer | undefined): void {
    for (const line of asked) this.writers.set(line, writer);
  }

  /** A turn's steps may have been thinned. Their lines then go to the next of its checkpoints that remains. */
  private writerOf(step: Step): Writer | undefined {
    const { changes } = step;
    const actors = this.returned.actorsOf(step);
    const [[{ entry }], [actor]] = [changes, actors];
    if (actor && !entry.deleted && changes.length === 1) return { id: entry.id, actor };
    if (actor?.kind !== "agent" || !actors.every((each) => isSureOf(each, actor.turn))) return undefined;
    const heir = entry.deleted
      ? this.steps.catalog.find({ turn: actor.turn, afterNumber: entry.number }).at(-1)
      : entry;
    const inferred = actors.some((each) => each.kind === "agent" && each.inferred);
    return heir && { id: heir.id, actor: { ...actor, inferred } };
  }
}
