// A prune is a plan and then its execution. A dry run is that plan.
import { thin } from "../../history/retention";
import type { Activity } from "../../model/activity";
import { toCheckpointError, hasCode } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { Warning } from "../../model/results";
import type { Pruned, RemovalReason } from "../../model/storage";
import { plural } from "../../model/wording";
import type { CatalogEntry } from "../../store/catalog/queries";
import type { PackUse } from "../../store/compaction/retire-pack";
import { readConfig } from "../../store/config-file";
import { sizeOnDisk } from "../../store/disk-use";
import type { Transaction } from "../../store/store";
import type { Engine } from "../engine";
import { supportingSteps } from "../graph/needed-steps";
import { presenter } from "../present";
import { forgetDamageOf } from "../verify/known-damage";
import { requireSettled } from "../write/lease";
import {
  budgetWarnings,
  FULL_SHARE,
  isCleanUpDue,
  noteCleanUp,
  noteCleanUpFailure,
  readCleanUpNote,
} from "./clean-up-note";
import { alwaysKept } from "./kept";
import { requireWholeJournal, Survey } from "./survey";

/** A store that is nearly full goes down to this share of its budget, so that the next prune is some way off. */
const TARGET_SHARE = 0.8;
/** Recent history always gets this share, even when what is never removed fills the budget alone. */
const RESERVED_SHARE = 0.1;
const LEAST_WASTE_SHARE = 0.01;
const IDS_PER_COMMIT = 5000;
const EXAMPLES = 20;

export interface PrunePlan {
  survey: Survey;
  removed: Map<string, RemovalReason>;
  /** Of the whole store: now, afterwards, and with only what is never removed. */
  sizes: { now: number; after: number; least: number };
}

export async function prune(
  engine: Engine,
  { dryRun, ifDue }: ParsedInputOf<"prune">,
  activity: Activity,
): Promise<Pruned> {
  const { store } = engine;
  const nothing = (): Pruned => ({
    ...{
      applied: false,
      removed: [],
      reasons: { age: 0, count: 0, size: 0 },
      examples: [],
      freedBytes: 0,
      warnings: [],
    },
    sizeBytes: sizeOnDisk(store.fs, store.path),
  });
  if (!store.exists || (ifDue && !isCleanUpDue(store))) return nothing();
  try {
    requireWholeJournal(engine);
    requireSettled(store.ledger);
    if (ifDue && (await isTidy(engine, activity))) {
      noteCleanUp(store, { leastBytes: 0 });
      return nothing();
    }
    const plan = await store.rereading(() => planPrune(engine, activity));
    return dryRun ? describe(engine, plan) : await carryOut(engine, plan, ifDue, activity);
  } catch (error) {
    if (!dryRun && !hasCode(error, "CANCELLED", "FOLDER_BUSY"))
      noteCleanUpFailure(store, toCheckpointError(error));
    throw error;
  }
}

/** Saves reading every tree, when no limit is near and nothing was deleted since the last time. */
async function isTidy(engine: Engine, activity: Activity): Promise<boolean> {
  const { store } = engine;
  const budget = readConfig(store)["retention.maxSize"];
  if (budget > 0 && sizeOnDisk(store.fs, store.path) > budget * FULL_SHARE) return false;
  if (store.ledger.removals !== (readCleanUpNote(store)?.removals ?? 0)) return false;
  return (
    (await thinning(engine, (await engine.catalog.current(activity)).find({}).reverse(), activity)).removed
      .size === 0
  );
}

async function thinning(
  engine: Engine,
  living: CatalogEntry[],
  activity: Activity,
): Promise<{ removed: Map<string, RemovalReason>; expendable: CatalogEntry[] }> {
  const kept = alwaysKept(engine.store.ledger, await engine.catalog.current(activity));
  const aging = living.map((entry) => ({ ...entry, since: Date.parse(entry.arrivedAt ?? entry.createdAt) }));
  return thin(aging, kept, readConfig(engine.store), Date.now());
}

export async function planPrune(engine: Engine, activity: Activity): Promise<PrunePlan> {
  const { store } = engine;
  const survey = await Survey.take(engine, activity);
  const { needed, entries, leftOut } = survey;
  const now = sizeOnDisk(store.fs, store.path);
  const overhead = now - store.packs.all.reduce((sum, { length }) => sum + length, 0);
  const { removed, expendable } = await thinning(
    engine,
    entries.filter(({ deleted }) => !deleted),
    activity,
  );

  for (const id of [...removed.keys(), ...expendable.map(({ id }) => id)]) leftOut.add(id);
  await survey.mark(entries);
  await survey.markTheRest();
  const least = overhead + needed.bytes;
  const budget = readConfig(store)["retention.maxSize"] || Infinity;
  const limitAt = (share: number): number =>
    Math.max(budget * share, least + budget * RESERVED_SHARE) - overhead;
  // Nothing goes for size while everything fits under the mark at which a store counts as nearly full.
  const fits = await needed.allWithin(expendable, limitAt(FULL_SHARE));
  for (const entry of expendable) {
    if (fits || (await needed.allWithin([entry], limitAt(TARGET_SHARE)))) leftOut.delete(entry.id);
    else removed.set(entry.id, "size");
  }
  await spare(engine, survey, removed, activity);
  const waste = survey.packs().reduce((sum, pack) => sum + pack.waste, 0);
  return {
    survey,
    removed,
    sizes: { now, after: Math.round(Math.min(now, Math.max(now - waste, overhead + needed.bytes))), least },
  };
}

/** Takes out of the plan what must stay, and what the steps of a graph that stay are rebuilt from. */
async function spare(
  engine: Engine,
  survey: Survey,
  removed: PrunePlan["removed"],
  activity: Activity,
): Promise<void> {
  const catalog = await engine.catalog.current(activity);
  const keep = (ids: Set<string>): void => {
    for (const id of ids) [removed, survey.leftOut].forEach((going) => going.delete(id));
  };
  keep(alwaysKept(engine.store.ledger, catalog));
  keep(supportingSteps(catalog.graph.steps(), (id) => removed.has(id)));
  await survey.mark(survey.entries);
  await survey.markTheRest();
}

export function commitRemoval({ commit }: Transaction, ids: readonly string[]): void {
  for (let start = 0; start < ids.length; start += IDS_PER_COMMIT)
    commit([{ kind: "remove", ids: ids.slice(start, start + IDS_PER_COMMIT) }]);
}

/** Compacts, and removes no checkpoint. Gives the bytes that it freed. */
export async function freeSpace(engine: Engine, activity: Activity): Promise<number> {
  const { store } = engine;
  requireWholeJournal(engine);
  const survey = await store.rereading(async () => {
    const taken = await Survey.take(engine, activity);
    await taken.mark(taken.entries);
    await taken.markTheRest();
    return taken;
  });
  const before = sizeOnDisk(store.fs, store.path);
  await survey.compact(({ waste, length }) => waste > length * LEAST_WASTE_SHARE);
  return Math.max(0, before - sizeOnDisk(store.fs, store.path));
}

function describe(engine: Engine, { survey, removed, sizes }: PrunePlan): Pruned {
  const entries = survey.entries.filter(({ id }) => removed.has(id));
  const reasons = { age: 0, count: 0, size: 0 };
  for (const reason of removed.values()) reasons[reason]++;
  return {
    applied: false,
    removed: entries.map(({ id }) => id),
    reasons,
    examples: entries.slice(-EXAMPLES).map(presenter(engine)),
    freedBytes: sizes.now - sizes.after,
    sizeBytes: sizes.after,
    warnings: budgetWarnings(engine.store, sizes.least),
  };
}

async function carryOut(
  engine: Engine,
  plan: PrunePlan,
  isBackground: boolean,
  activity: Activity,
): Promise<Pruned> {
  const { store } = engine;
  const { survey, removed, sizes } = plan;
  const described = await engine.inTurn(activity, () =>
    store.transact(activity, async (transaction) => {
      requireSettled(store.ledger);
      // A pin, a fork or a gate may have come while the plan was made.
      await spare(engine, survey, removed, activity);
      const result = describe(engine, plan);
      commitRemoval(transaction, result.removed);
      return result;
    }),
  );
  forgetDamageOf(store, described.removed);

  const { removals } = store.ledger;
  const budget = readConfig(store)["retention.maxSize"] || Infinity;
  const share = isBackground && sizes.now <= budget * FULL_SHARE ? 0.2 : LEAST_WASTE_SHARE;
  const damaged = await survey.compact(({ waste, length }: PackUse) => waste > length * share);
  const warnings: Warning[] = [...described.warnings];
  if (damaged > 0)
    warnings.push({
      code: "STORE_DAMAGED",
      message: `${plural(damaged, "pack")} stayed, because of damage. Run \`checkpoint verify --repair\`.`,
    });
  const sizeBytes = sizeOnDisk(store.fs, store.path);
  const freedBytes = Math.max(0, sizes.now - sizeBytes);
  noteCleanUp(store, {
    leastBytes: sizes.least,
    removals,
    done: { removed: described.removed.length, freedBytes },
  });
  return { ...described, applied: true, freedBytes, sizeBytes, warnings };
}
