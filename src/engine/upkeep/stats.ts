import type { Activity } from "../../model/activity";
import type { Stats } from "../../model/storage";
import { isContent, type Hash, type Trees } from "../../model/tree";
import { Reachable } from "../../store/compaction/reachable";
import { readConfig } from "../../store/directory/config-file";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Engine } from "../engine";
import { remotes } from "../sharing/remotes";
import { budgetWarnings, cleanUpWarnings, readCleanUpNote } from "./clean-up-note";
import { planPrune } from "./prune-plan";
import { readTimings, summarizeTimings, timingWarnings } from "../record/timings";

const FILES_LISTED = 20;

export function stats(engine: Engine, _input: unknown, activity: Activity): Promise<Stats> {
  return engine.store.rereading(() => measure(engine, activity));
}

async function measure(engine: Engine, activity: Activity): Promise<Stats> {
  const { store } = engine;
  const { survey, sizes } = await planPrune(engine, activity);
  const isCurrent = ({ thread }: { thread: string }): number =>
    Number(thread === store.history.currentThread);
  const living = survey.entries
    .filter(({ deleted }) => !deleted)
    .sort((a, b) => isCurrent(b) - isCurrent(a) || b.number - a.number);

  const files = new Map<string, Stats["files"][number]>();
  const threads = new Map<string, Stats["threads"][number]>();
  const transcripts = survey.transcriptsOf(living);
  const counted = new Reachable(store, survey.inventory, activity, new Set(transcripts));
  counted.onContent = (path, hash, bytes) => {
    // Contents that were pruned, or that a sender left out, are still named by their trees.
    if (!store.objects.holds(hash)) return;
    const file = files.get(path) ?? { path, bytes: 0, versions: 0 };
    files.set(path, { path, bytes: file.bytes + bytes, versions: file.versions + 1 });
  };
  const sizeOfTree = treeSizer(new StoredTrees(store.scratch()));
  let logicalBytes = 0;
  for (const entry of living) {
    const { bytes } = counted;
    await counted.checkpoint(entry);
    const thread = threads.get(entry.thread) ?? { name: entry.thread, bytes: 0, checkpoints: 0 };
    threads.set(entry.thread, {
      name: thread.name,
      bytes: thread.bytes + counted.bytes - bytes,
      checkpoints: thread.checkpoints + 1,
    });
    logicalBytes += entry.tree ? sizeOfTree(entry.fullTree ?? entry.tree) : 0;
  }

  const largestFirst = <T extends { bytes: number }>(items: Iterable<T>): T[] =>
    [...items].sort((a, b) => b.bytes - a.bytes).map((item) => ({ ...item, bytes: Math.round(item.bytes) }));
  const recent = readTimings(store);
  const storedBytes = Math.round(counted.bytes);
  counted.objects(transcripts);
  return {
    store: store.path,
    sizeBytes: sizes.now,
    budgetBytes: readConfig(store)["retention.maxSize"],
    neededBytes: sizes.after,
    checkpoints: living.length,
    deduplication: { logicalBytes, storedBytes, ratio: storedBytes > 0 ? logicalBytes / storedBytes : 1 },
    files: largestFirst(files.values()).slice(0, FILES_LISTED),
    threads: largestFirst(threads.values()),
    transcripts: { bytes: Math.round(counted.bytes) - storedBytes, copies: transcripts.length },
    saves: summarizeTimings(recent.filter(({ kind }) => kind === "save")),
    restores: summarizeTimings(recent.filter(({ kind }) => kind === "restore")),
    errorRate: recent.filter(({ ok }) => !ok).length / Math.max(1, recent.length),
    recent,
    lastCleanUp: readCleanUpNote(store)?.last ?? null,
    remotes: remotes(engine),
    warnings: [
      ...budgetWarnings(store, sizes.least),
      ...cleanUpWarnings(store).filter(({ code }) => code !== "OVER_BUDGET"),
      ...timingWarnings(recent),
    ],
  };
}

function treeSizer(trees: Trees): (hash: Hash) => number {
  const sizes = new Map<Hash, number>();
  return function sizeOf(hash: Hash): number {
    let size = sizes.get(hash);
    if (size !== undefined) return size;
    size = 0;
    for (const entry of unlessDamaged(() => trees.read(hash))?.values() ?? [])
      size += entry.kind === "directory" ? sizeOf(entry.hash) : isContent(entry) ? entry.size : 0;
    sizes.set(hash, size);
    return size;
  };
}
