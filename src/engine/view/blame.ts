// Follows each line of a file back to the checkpoint that wrote it.
import { decodeUnlessBinary } from "../../history/file-diff";
import { traceInto, type Trace } from "../../history/line-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { Actor } from "../../model/agents";
import { MAX_DIFF_BYTES } from "../../model/diff-results";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { BlameLine } from "../../model/travel";
import { isContent } from "../../model/tree";
import { formatBytes, SKIP_WORDS, titleOf } from "../../model/wording";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { readState } from "../../store/objects/state-objects";
import { StoredTrees } from "../../store/objects/stored-trees";
import { openLiveFile } from "../../workspace/live-file";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { actorsIn } from "../lookup/own-changes";
import { beforeTurn, isSureOf, newPromptOf } from "../lookup/turn-record";
import { FileSteps, linesOf, type Place, type Step } from "./file-steps";

type Origin = Omit<BlameLine, "line" | "text">;

const UNKNOWN: Origin = {
  checkpoint: null,
  shortId: null,
  title: null,
  createdAt: null,
  actor: { kind: "unknown" },
  prompt: null,
  isNew: false,
};

export async function blame(
  engine: Engine,
  { path, text }: ParsedInputOf<"blame">,
  activity: Activity,
): Promise<BlameLine[]> {
  const lines = linesOf(text ?? liveText(engine, path));
  const { head } = engine.store.history;
  const saved = lookUp(new StoredTrees(engine.store.scratch()), head?.tree ?? undefined, path);
  if (saved?.kind === "skipped")
    throw new CheckpointError(
      "PATH_SKIPPED",
      `${path} is not captured (${SKIP_WORDS[saved.reason]}), so it has no history.`,
      "Include it to give it one.",
    );

  const steps = new FileSteps(engine, await engine.catalog.current(activity), activity);
  const blamer = new Blamer(engine, steps);
  const all = { lines, open: new Map(lines.map((_, index) => [index, index])) };
  const isStored = isContent(saved) && engine.store.objects.holds(saved.hash);
  const { kept, written } = traceInto(all, steps.lines(isStored ? saved.hash : null));
  blamer.credit(written, { ...UNKNOWN, isNew: true });
  await blamer.followAll(kept, {
    path,
    lineage: steps.catalog.lineageOf(head?.id),
    beforeNumber: Number.MAX_SAFE_INTEGER,
  });
  return lines.map((each, index) => ({
    line: index + 1,
    text: each,
    ...blamer.originOf(index),
  }));
}

class Blamer {
  private readonly origins = new Map<number, Origin>();
  /** The lines that are still to be followed, by the step whose version has them. */
  private readonly pending = new Map<Step, Trace>();
  /** Asked lines that turned out to be copies of another. */
  private readonly copies = new Map<number, number>();

  constructor(
    private readonly engine: Engine,
    private readonly steps: FileSteps,
  ) {}

  originOf(line: number): Origin {
    const original = this.copies.get(line);
    return original === undefined ? (this.origins.get(line) ?? UNKNOWN) : this.originOf(original);
  }

  credit({ open }: Trace, origin: Origin): void {
    for (const asked of open.values()) this.origins.set(asked, origin);
  }

  /** The newest step comes first, so that lines which reach one by different ways go through it together. */
  async followAll(trace: Trace, place: Place): Promise<void> {
    this.handOver(trace, await this.steps.at(place));
    while (this.pending.size > 0) {
      const [step, lines] = [...this.pending].reduce((a, b) => (numberOf(b[0]) > numberOf(a[0]) ? b : a));
      this.pending.delete(step);
      await this.follow(step, lines);
    }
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
      else this.copies.set(asked, original);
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
    const own = isWrite && written.open.size > 0 ? await this.handBack(step, written) : written;
    if (own.open.size > 0 && step.before !== undefined) this.credit(own, this.writerOf(step));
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
  private writerOf({ changes }: Step): Origin {
    const actors = changes.map(
      ({ entry, path }) =>
        actorsIn(this.engine.store, entry).find(({ paths }) => paths.includes(path))?.actor ?? UNKNOWN.actor,
    );
    const [[{ entry }], [actor = UNKNOWN.actor]] = [changes, actors];
    if (!entry.deleted && changes.length === 1) return this.describe(entry, actor);
    if (actor.kind !== "agent" || !actors.every((each) => isSureOf(each, actor.turn))) return UNKNOWN;
    const heir = entry.deleted
      ? this.steps.catalog.find({ turn: actor.turn, afterNumber: entry.number }).at(-1)
      : entry;
    const inferred = actors.some((each) => each.kind === "agent" && each.inferred);
    return heir ? this.describe(heir, { ...actor, inferred }) : UNKNOWN;
  }

  private describe(entry: CatalogEntry, actor: Actor): Origin {
    const { objects } = this.engine.store;
    const { catalog } = this.steps;
    const checkpoint = presenter(this.engine, catalog)(entry);
    let prompt =
      actor.kind === "unknown" && entry.turn === undefined && entry.parent !== null
        ? newPromptOf(this.engine.store, catalog, entry)
        : null;
    if (actor.kind === "agent") {
      // An interrupted turn's changes are saved after its session has moved on to another prompt.
      const [inTurn = entry] = catalog.find({ turn: actor.turn, limit: 1 });
      const contexts =
        inTurn.turn?.session === actor.session && inTurn.turn.id !== actor.turn
          ? []
          : readState(objects, inTurn.state).agents;
      prompt = contexts.find(({ session }) => session === actor.session)?.prompt ?? null;
    }
    const { id, shortId, createdAt } = checkpoint;
    return { checkpoint: id, shortId, title: titleOf(checkpoint), createdAt, actor, prompt, isNew: false };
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

function liveText({ fs, folder }: Engine, path: string): string {
  const file = openLiveFile(fs, folder, path);
  if (!file)
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `There is no file "${path}" in the folder.`,
      "Check the path and its letter case.",
    );
  const text = file.size > MAX_DIFF_BYTES ? undefined : decodeUnlessBinary(file.read())?.text;
  if (text !== undefined) return text;
  const why = file.size > MAX_DIFF_BYTES ? `is over ${formatBytes(MAX_DIFF_BYTES)}` : "is not text";
  throw new CheckpointError(
    "INVALID_INPUT",
    `${path} ${why}, so its lines cannot be followed.`,
    advise`${{ kind: "fileHistory", path }} lists the checkpoints that changed it.`,
  );
}
