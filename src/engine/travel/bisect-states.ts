// The states that a bisect may try: those of the work that led to the bad one.
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { RepositoryState } from "../../model/git-state";
import type { ParsedInputOf } from "../../model/operations";
import type { BisectState } from "../../model/travel";
import type { Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { readStoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import { captureFolder } from "../capture/capture";
import type { Engine } from "../engine";
import { branchLine, isOnLine, currentLine } from "../lookup/branch-line";
import { presenter, shortIdOf } from "../lookup/present";
import { resolveRef } from "../lookup/refs";

export async function bisectStates(
  engine: Engine,
  input: ParsedInputOf<"bisectStates">,
  activity: Activity,
): Promise<BisectState[]> {
  const trees = new StoredTrees(engine.store.scratch());
  const live =
    input.bad === undefined
      ? await engine.inTurn(activity, () => captureFolder(engine, { trees, activity }))
      : undefined;
  const catalog = await engine.catalog.current(activity);
  const good = resolveRef(engine, catalog, input.good);
  const bad = resolveRef(engine, catalog, input.bad ?? "latest");
  const present = presenter(engine, catalog);
  const states: BisectState[] = [];
  // What is only skipped, such as a build's output, makes no new state.
  const add = (tree: Hash, entry: CatalogEntry | null): boolean => {
    const last = states.at(-1)?.key;
    const isNew = last === undefined || diffTrees(trees, last, tree).edits.length > 0;
    if (isNew) states.push({ key: tree, checkpoint: entry && present(entry) });
    return isNew;
  };
  const interludes = new Interludes(engine, states);
  for (const entry of workBetween(engine, catalog, good, bad, live !== undefined)) {
    if (activity.isDue()) await activity.pause({ stage: "indexing", done: states.length });
    if (entry.tree && (!entry.lineage.isPartial || entry.id === good.id || entry.id === bad.id))
      interludes.note(entry, add(entry.tree, entry));
  }
  if (live) add(live.hash, null);
  if (states.length > 1) return states;
  throw new CheckpointError(
    "NOTHING_TO_DO",
    "The good and the bad state have the same files.",
    "Name an older checkpoint as the good one.",
  );
}

/** Oldest first, with both ends. If the good one is another branch's, it is all that this branch has and that one lacks. */
function workBetween(
  engine: Engine,
  catalog: CatalogQueries,
  good: CatalogEntry,
  bad: CatalogEntry,
  isFolderBad: boolean,
): CatalogEntry[] {
  const lineage = catalog.lineageOf(bad.id);
  if (good.number > (lineage.get(good.thread) ?? 0)) {
    throw new CheckpointError(
      "INVALID_INPUT",
      `${shortIdOf(engine, good.id, catalog)} does not come before ${shortIdOf(engine, bad.id, catalog)} on one line of history.`,
      "The good checkpoint must be the older one.",
    );
  }
  const line = isFolderBad ? currentLine(engine, catalog) : branchLine(catalog, lineage);
  const isOwn = isOnLine(line, good);
  const goods = isOwn ? [] : branchLine(catalog, lineage, good.number);
  const later = catalog.find({ lineage, afterNumber: isOwn ? good.number : 0 }).reverse();
  return [good, ...later.filter((entry) => isOnLine(line, entry) && !isOnLine(goods, entry))];
}

/** Marks the states between a stash and its pop, and those in which git had stopped half way. */
class Interludes {
  private git: { hash: Hash; state: RepositoryState | null | undefined } | undefined;
  private stashes: string[] | undefined;
  /** For each stash that took work out of the folder, the first state without that work. */
  private readonly stashedAt = new Map<string, number>();

  constructor(
    private readonly engine: Engine,
    private readonly states: BisectState[],
  ) {}

  /** `isNew` if the checkpoint has just been added as the last state. */
  note({ gitState: hash }: CatalogEntry, isNew: boolean): void {
    if (!hash) return;
    const { objects } = this.engine.store;
    if (hash !== this.git?.hash)
      this.git = { hash, state: unlessDamaged(() => readStoredGitState(objects, hash).repository) };
    if (!this.git.state) return;
    const { busy, stashes } = this.git.state;
    const [before, now, last] = [this.stashes, stashes.map(({ id }) => id), this.states.length - 1];
    this.stashes = now;
    if (!isNew || !before) return;
    const pushed = now.filter((id) => !before.includes(id));
    for (const id of pushed) this.stashedAt.set(id, last);
    const popped = before.flatMap((id) => (now.includes(id) ? [] : (this.stashedAt.get(id) ?? [])));
    const end = busy || pushed.length > 0 ? last + 1 : last;
    for (const state of this.states.slice(Math.min(last, ...popped), end)) state.isInterlude = true;
  }
}
