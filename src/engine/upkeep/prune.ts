// A prune is a plan and then its execution. A dry run is that plan.
import type { Activity } from "../../model/activity";
import { hasCode, toCheckpointError, warning } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { Pruned } from "../../model/storage";
import type { Hash } from "../../model/tree";
import { plural } from "../../model/wording";
import type { PackUse } from "../../store/compaction/retire-pack";
import { readConfig } from "../../store/directory/config-file";
import { sizeOnDisk } from "../../store/disk/disk-use";
import { prunedEvents } from "../../store/objects/withhold";
import type { Engine } from "../engine";
import { PrivateFiles } from "../lookup/private-files";
import { presenter } from "../lookup/present";
import { forgetDamageOf } from "../lookup/known-damage";
import { refuseIfBusy } from "../lookup/folder-state";
import {
  budgetWarnings,
  FULL_SHARE,
  isCleanUpDue,
  noteCleanUp,
  noteCleanUpFailure,
  noteLimits,
  readCleanUpNote,
} from "./clean-up-note";
import { compactJournal } from "./compact-journal";
import { isLower, limitsOf } from "./lowered-limits";
import { isNearALimit, planPrune, spare, type PrunePlan } from "./prune-plan";
import { finishForgetting } from "./purge";
import { requireWholeJournal, Survey } from "./survey";
import { expireComments } from "../record/comment-list";
import { expireOutsideEdits } from "../record/outside-list";

const LEAST_WASTE_SHARE = 0.01;
/** The journal is compacted when that leaves at most this share. Halving it keeps the background's cost linear. */
const JOURNAL_SHARE = { asked: 0.9, background: 0.5 };
const EXAMPLES = 20;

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
      versions: [],
      transcripts: 0,
      freedBytes: 0,
      warnings: [],
    },
    sizeBytes: sizeOnDisk(store.fs, store.path),
  });
  if (!store.exists || (ifDue && !isCleanUpDue(store))) return nothing();
  try {
    requireWholeJournal(store);
    refuseIfBusy(store);
    if (!dryRun) await finishForgetting(engine, activity);
    const limits = limitsOf(readConfig(store));
    const mayExpire = !dryRun && !(ifDue && isLower(store, limits));
    if (!dryRun) await expireComments(engine, activity);
    const hasExpired = mayExpire && (await expireOutsideEdits(engine, activity));
    if (ifDue && !hasExpired && (await isTidy(engine, activity))) {
      noteLimits(store, limits);
      // Agents' events lengthen the journal even when no checkpoint is removed.
      await compactJournal(engine, JOURNAL_SHARE.background, activity);
      noteCleanUp(store, { leastBytes: 0 });
      return nothing();
    }
    const plan = await store.rereading(() => planPrune(engine, activity));
    if (dryRun) return describe(engine, plan);
    // Asked of both, since a limit may have been set while the plan was made.
    const isLowered = [limits, limitsOf(readConfig(store))].some((each) => isLower(store, each));
    if (
      ifDue &&
      isLowered &&
      plan.removed.size + plan.versions.length + plan.survey.pruned.transcripts.size > 0
    ) {
      noteLimits(store, "waiting");
      noteCleanUp(store, { leastBytes: plan.sizes.least });
      return nothing();
    }
    noteLimits(store, limits);
    return await carryOut(engine, plan, ifDue, activity);
  } catch (error) {
    if (!dryRun && !hasCode(error, "CANCELLED", "FOLDER_BUSY"))
      noteCleanUpFailure(store, toCheckpointError(error));
    throw error;
  }
}

/** Saves reading every tree, when no limit is near and nothing was deleted since the last time. */
async function isTidy(engine: Engine, activity: Activity): Promise<boolean> {
  const { store } = engine;
  const removals = readCleanUpNote(store)?.removals ?? 0;
  return store.history.removals === removals && !(await isNearALimit(engine, activity));
}

/** Compacts, and removes no checkpoint. Gives the bytes that it freed. */
export async function freeSpace(engine: Engine, activity: Activity): Promise<number> {
  const { store } = engine;
  requireWholeJournal(store);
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

function describe(engine: Engine, { survey, removed, versions, sizes }: PrunePlan): Pruned {
  const entries = survey.entries.filter(({ id }) => removed.has(id));
  const reasons = { age: 0, count: 0, size: 0 };
  for (const reason of removed.values()) reasons[reason]++;
  return {
    applied: false,
    removed: entries.map(({ id }) => id),
    reasons,
    examples: entries.slice(-EXAMPLES).map(presenter(engine)),
    versions: byPath(versions),
    transcripts: survey.pruned.transcripts.size,
    freedBytes: sizes.now - sizes.after,
    sizeBytes: sizes.after,
    warnings: budgetWarnings(engine.store, sizes.least),
  };
}

function byPath(versions: PrunePlan["versions"]): Pruned["versions"] {
  const files = new Map<string, Pruned["versions"][number]>();
  for (const {
    paths: [path],
    size,
  } of versions) {
    const { count, bytes } = files.get(path) ?? { count: 0, bytes: 0 };
    files.set(path, { path, count: count + 1, bytes: bytes + size });
  }
  return [...files.values()].sort((a, b) => b.bytes - a.bytes);
}

async function carryOut(
  engine: Engine,
  plan: PrunePlan,
  isBackground: boolean,
  activity: Activity,
): Promise<Pruned> {
  const { store } = engine;
  const { survey, sizes } = plan;
  const described = await engine.inTurn(activity, () =>
    store.transact(activity, async (transaction) => {
      refuseIfBusy(store);
      // A pin, a fork or a gate may have come while the plan was made.
      await spare(engine, plan, activity);
      const result = describe(engine, plan);
      if (result.removed.length + plan.versions.length > 0) await PrivateFiles.remember(engine, activity);
      transaction.remove(result.removed);
      const going = new Map<Hash, string[]>([...survey.pruned.transcripts].map((hash) => [hash, []]));
      for (const { hash, paths } of plan.versions) going.set(hash, paths);
      await survey.catchUp();
      const events = prunedEvents(transaction.objects, going, (hash) => survey.needed.isNamed(hash));
      if (events.length > 0) transaction.commit(events);
      return result;
    }),
  );
  forgetDamageOf(store, described.removed);

  const { removals } = store.history;
  const budget = readConfig(store)["retention.maxSize"] || Infinity;
  const share = isBackground && sizes.now <= budget * FULL_SHARE ? 0.2 : LEAST_WASTE_SHARE;
  const damaged = await survey.compact(({ waste, length }: PackUse) => waste > length * share);
  await compactJournal(engine, JOURNAL_SHARE[isBackground ? "background" : "asked"], activity);
  const warnings: Warning[] = [...described.warnings];
  if (damaged > 0)
    warnings.push(
      warning(
        "STORE_DAMAGED",
        `${plural(damaged, "pack")} stayed, because the disk failed a read.`,
        advise`Check the disk, and run ${{ kind: "repair" }}.`,
      ),
    );
  else if (survey.needed.hasDamage)
    warnings.push(
      warning(
        "STORE_DAMAGED",
        "Part of the history is damaged, so all that it may need was kept.",
        advise`Run ${{ kind: "repair" }}.`,
      ),
    );
  const sizeBytes = sizeOnDisk(store.fs, store.path);
  const freedBytes = Math.max(0, sizes.now - sizeBytes);
  noteCleanUp(store, {
    leastBytes: sizes.least,
    removals,
    done: {
      removed: described.removed.length,
      versions: plan.versions.length,
      transcripts: described.transcripts,
      freedBytes,
    },
  });
  return { ...described, applied: true, freedBytes, sizeBytes, warnings };
}
