// What the limits would remove: whole checkpoints, and transcripts and costly old versions from checkpoints that stay.
import { thin, type Thinning } from "../../history/retention";
import type { Activity } from "../../model/activity";
import type { RemovalReason } from "../../model/storage";
import type { CatalogEntry } from "../../store/catalog/queries";
import { readConfig } from "../../store/directory/config-file";
import { sizeOnDisk } from "../../store/disk/disk-use";
import type { Engine } from "../engine";
import { findBulk, type BulkyVersion } from "./bulk";
import { FULL_SHARE } from "./clean-up-note";
import { alwaysKept } from "../lookup/kept";
import { Survey } from "./survey";
import { turnHolders } from "./turn-holders";

/** A store that is nearly full goes down to this share of its budget, so that the next prune is some way off. */
const TARGET_SHARE = 0.8;
/** Recent history always gets this share, even when what is never removed fills the budget alone. */
const RESERVED_SHARE = 0.1;

export interface PrunePlan {
  survey: Survey;
  removed: Map<string, RemovalReason>;
  /** They go from checkpoints that stay. */
  versions: BulkyVersion[];
  /** Of the whole store: now, afterwards, and with only what is never removed. */
  sizes: { now: number; after: number; least: number };
}

/** It reads no tree, so it may say yes when nothing would go. */
export async function isNearALimit(engine: Engine, activity: Activity): Promise<boolean> {
  const { store } = engine;
  const budget = readConfig(store)["retention.maxSize"];
  if (budget > 0 && sizeOnDisk(store.fs, store.path) > budget * FULL_SHARE) return true;
  const entries = (await engine.catalog.current(activity)).all();
  return (await thinning(engine, entries, activity)).removed.size > 0;
}

async function thinning(
  engine: Engine,
  entries: CatalogEntry[],
  activity: Activity,
): Promise<Thinning<CatalogEntry>> {
  const kept = alwaysKept(engine.store, await engine.catalog.current(activity));
  const holders = turnHolders(engine.store, entries);
  const aging = entries.map((entry) => ({
    ...entry,
    since: Date.parse(entry.arrival?.at ?? entry.createdAt),
    hasFiles: entry.tree !== null,
    deletesFiles: entry.stats.counts.deleted > 0,
    holdsTurn: holders.has(entry.id),
  }));
  return thin(aging, kept, readConfig(engine.store), Date.now());
}

export async function planPrune(engine: Engine, activity: Activity): Promise<PrunePlan> {
  const { store } = engine;
  const survey = await Survey.take(engine, activity);
  const { needed, entries, expiring } = survey;
  const now = sizeOnDisk(store.fs, store.path);
  const overhead = now - store.packs.all.reduce((sum, { length }) => sum + length, 0);
  const { removed, expendable } = await thinning(engine, entries, activity);

  for (const id of [...removed.keys(), ...expendable.map(({ id }) => id)]) expiring.add(id);
  // The rest is planned as if there were no transcripts, which then get the room that is left.
  for (const hash of survey.transcriptsOf(entries)) survey.pruned.transcripts.add(hash);
  await survey.mark(entries);
  await survey.markTheRest();
  const least = overhead + needed.bytes;
  const budget = readConfig(store)["retention.maxSize"] || Infinity;
  const limitAt = (share: number): number =>
    Math.max(budget * share, least + budget * RESERVED_SHARE) - overhead;
  const plan: PrunePlan = { survey, removed, versions: [], sizes: { now, after: now, least } };
  // Nothing goes for size while everything fits under the mark at which a store counts as nearly full.
  if (await needed.allWithin(expendable, limitAt(FULL_SHARE)))
    for (const { id } of expendable) expiring.delete(id);
  else {
    const bulk = await findBulk(engine, expendable, needed, activity);
    await fill(plan, expendable, bulk, limitAt(TARGET_SHARE));
  }
  await spare(engine, plan, activity);
  const isShort = plan.versions.length > 0 || [...removed.values()].includes("size");
  await fitTranscripts(survey, (share) => (isShort ? 0 : budget * share - overhead), activity);
  const waste = survey.packs().reduce((sum, pack) => sum + pack.waste, 0);
  plan.sizes.after = Math.round(Math.min(now, Math.max(now - waste, overhead + needed.bytes)));
  return plan;
}

/** Gives the room to what matters most, and plans to remove the rest. */
async function fill(
  plan: PrunePlan,
  expendable: readonly CatalogEntry[],
  bulk: BulkyVersion[],
  limit: number,
): Promise<void> {
  const { needed, expiring, pruned } = plan.survey;
  for (const { hash } of bulk) pruned.versions.add(hash);
  const onlyCopies = bulk.filter(({ isSpare }) => !isSpare);
  // What a file held before its last change, or its deletion, is what is most often asked for.
  const halfway = (needed.bytes + limit) / 2;
  for (const { hash, rank } of onlyCopies) if (rank === 1) needed.contentsWithin([hash], halfway);
  for (const entry of expendable) {
    pruned.from.add(entry.id);
    if (await needed.allWithin([entry], limit, pruned.versions)) expiring.delete(entry.id);
    else plan.removed.set(entry.id, "size");
  }
  for (const { hash } of onlyCopies) if (needed.lacked.has(hash)) needed.contentsWithin([hash], limit);
  plan.versions = bulk;
}

/** Keeps all if the store is then not nearly full, and otherwise the newest that fit. */
async function fitTranscripts(
  survey: Survey,
  limitAt: (share: number) => number,
  activity: Activity,
): Promise<void> {
  const { needed, entries, expiring, pruned } = survey;
  const wanted = survey.transcriptsOf(entries.filter(({ id }) => !expiring.has(id)));
  pruned.transcripts.clear();
  if (needed.contentsWithin(wanted, limitAt(FULL_SHARE))) return;
  for (const [done, hash] of wanted.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: wanted.length });
    if (!needed.contentsWithin([hash], limitAt(TARGET_SHARE))) pruned.transcripts.add(hash);
  }
}

/** Takes out of the plan what must stay, and what the steps of a graph that stay are rebuilt from. */
export async function spare(engine: Engine, plan: PrunePlan, activity: Activity): Promise<void> {
  const { survey, removed } = plan;
  const { expiring, pruned } = survey;
  const catalog = await engine.catalog.current(activity);
  for (const id of alwaysKept(engine.store, catalog, removed.keys()))
    for (const going of [removed, expiring, pruned.from]) going.delete(id);
  await survey.mark(survey.entries);
  await survey.markTheRest();
  const { lacked, copies } = survey.needed;
  plan.versions = plan.versions.filter(({ hash }) => lacked.has(hash) && !copies.has(hash));
  pruned.versions = new Set(plan.versions.map(({ hash }) => hash));
}
