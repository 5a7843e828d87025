// Takes contents out of a store, and every hash and size of them. See "Forgetting" in docs/internals/format.md.
import { listSkipped } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { CheckpointError, hasCode } from "../../model/errors";
import { unlinkIfPresent } from "../../model/file-system";
import type { Hash } from "../../model/tree";
import { readExports } from "../../store/directory/exports-note";
import { PIECE_SIZE } from "../../store/packs/block";
import { dropNotesNaming } from "../../store/purge/leftovers";
import {
  clearPendingPurge,
  EMPTY_PURGE,
  joinPurges,
  readPendingPurge,
  writePendingPurge,
  type Purge,
} from "../../store/purge/pending";
import { Redaction } from "../../store/purge/redaction";
import { redactEvent, redactHistory } from "../../store/purge/rewrite-history";
import { dropDigestsOf } from "../../store/journal/heartbeats";
import { purgedJournal } from "../../store/journal/replacements";
import type { Transaction } from "../../store/journal/transaction";
import type { Store } from "../../store/store";
import { StoredTrees } from "../../store/objects/stored-trees";
import { afterPurgeEvent } from "../../store/objects/withhold";
import { readContent } from "../../workspace/scan/content-reader";
import { captureFolder } from "../capture/capture";
import type { Engine } from "../engine";
import { dropDownload } from "../sharing/download";
import { readRecordedHistory } from "../verify/recorded-history";
import { requireWholeJournal, Survey } from "./survey";
import { changesFromTrees } from "./worked-out-changes";

/** `find` runs under the lock. Gives the number of its contents that stay, because something else has those bytes. */
export async function purge(
  engine: Engine,
  find: (transaction: Transaction) => Promise<Partial<Purge>>,
  activity: Activity,
): Promise<number> {
  const { store } = engine;
  const locked = <T>(work: (transaction: Transaction) => Promise<T> | T): Promise<T> =>
    engine.inTurn(activity, () => store.transact(activity, work));
  const { hashes } = await locked(async (transaction) =>
    rewrite(engine, transaction, await find(transaction), activity),
  );

  // Another purge may have begun meanwhile, and its note must not be cleared before its own compaction.
  for (let isDone = false; !isDone;) {
    const { purgedAt } = store.history;
    const pending = readPendingPurge(store);
    if (!pending) break;
    await compact(engine, pending, activity);
    isDone = await locked(() => {
      if (store.history.purgedAt !== purgedAt) return false;
      dropDownload(store);
      dropNotesNaming(store, [...pending.hashes, ...pending.replaced]);
      clearPendingPurge(store);
      return true;
    });
  }
  await dropIdleFingerprints(engine, activity);
  return hashes.filter((hash) => store.objects.holds(hash)).length;
}

/**
 * Carries on a purge that was cut short. It also takes out the hashes of forgotten contents, which the first release
 * left in, and which history from elsewhere can bring back.
 */
export async function finishForgetting(engine: Engine, activity: Activity): Promise<void> {
  const { store } = engine;
  if (readPendingPurge(store) || listedAsForgotten(store).length > 0)
    await purge(engine, () => Promise.resolve({}), activity);
  else await dropIdleFingerprints(engine, activity);
}

function listedAsForgotten({ objects }: Store): Hash[] {
  return [...objects.withheld().replacements.keys()].filter((hash) => objects.isForgotten(hash));
}

/** It changes nothing that it has already redacted, so it can be repeated. */
async function rewrite(
  engine: Engine,
  { objects, replaceJournal }: Transaction,
  found: Partial<Purge>,
  activity: Activity,
): Promise<Purge> {
  const { store } = engine;
  // The ledger may not know of a loss, and the catalog, which is about to go, is all that a repair can recover it from.
  requireWholeJournal(await readRecordedHistory(store, activity));
  const listed = listedAsForgotten(store);
  const wanted = joinPurges(joinPurges(readPendingPurge(store) ?? EMPTY_PURGE, found), { hashes: listed });
  const entries = (await engine.catalog.current(activity)).all();
  const redaction = new Redaction(objects, wanted, activity);
  await redactHistory(store, redaction, entries, changesFromTrees(store, entries), activity);
  const withheld = afterPurgeEvent(objects, wanted);
  let pending = wanted;
  const redacted = purgedJournal((event) => redactEvent(redaction, event, withheld.withheld), [withheld]);
  replaceJournal(redacted, () => {
    const pieces = wanted.hashes.flatMap((hash) => store.quietObjects.piecesOf(hash));
    pending = joinPurges(wanted, { replaced: [...redaction.replaced, ...pieces] });
    writePendingPurge(store, pending);
    store.fingerprints.add(wanted.hashes);
    dropDigestsOf(store, wanted.sessions);
    engine.catalog.dropSaved();
    for (const cache of ["statCache", "searchIndex"] as const) unlinkIfPresent(store.fs, store.pathOf(cache));
    store.damage.distrustRecentTree();
  });
  return pending;
}

async function compact(engine: Engine, pending: Purge, activity: Activity): Promise<void> {
  const look = (): Promise<Survey> =>
    engine.store.rereading(async () => {
      const taken = await Survey.take(engine, activity, pending);
      await taken.mark(taken.entries);
      await taken.markTheRest();
      return taken;
    });
  let survey = await look();
  // What the disk does not give is lost with its pack, so it gets a second chance.
  if (survey.inventory.failingPacks().length > 0) {
    engine.store.packs.rest();
    survey = await look();
  }
  // Any waste at all, since versions that no checkpoint names any more may be among it.
  const hurt = new Set(
    [...survey.needed.unreadable].flatMap((hash) => survey.inventory.copiesOf(hash).map(({ pack }) => pack)),
  );
  if ((await survey.compact(({ number, waste }) => waste > 0 || hurt.has(number))) > 0)
    throw new CheckpointError(
      "IO_ERROR",
      "Not all of it could be purged: the disk did not give back what was written to it.",
      "Check the disk, and forget it again.",
    );
}

/** Unless the contents can come back from another store, only those that the folder still has need recognising. */
async function dropIdleFingerprints(engine: Engine, activity: Activity): Promise<void> {
  const { store } = engine;
  if (store.fingerprints.isEmpty || (await hasTravelled(engine, activity))) return;
  await engine.inTurn(activity, () =>
    store.withLock(activity, async () => {
      const inFolder = readPendingPurge(store) ? undefined : await forgottenInFolder(engine, activity);
      if (inFolder) store.fingerprints.keepOnly(inFolder);
    }),
  );
}

async function hasTravelled(engine: Engine, activity: Activity): Promise<boolean> {
  const { store } = engine;
  return (
    store.history.threads.some(({ side }) => side) ||
    store.fs.lstat(store.pathOf("remotes")) !== undefined ||
    readExports(store).length > 0 ||
    (await engine.catalog.current(activity)).all().some(({ arrival }) => arrival)
  );
}

/** `undefined` when that cannot be told. */
async function forgottenInFolder(engine: Engine, activity: Activity): Promise<Hash[] | undefined> {
  const { fs, folder, store } = engine;
  const trees = new StoredTrees(store.scratch());
  let root;
  try {
    root = await captureFolder(engine, { trees, mayBeMissing: true, withIgnored: true, activity });
  } catch (error) {
    if (hasCode(error, "FOLDER_REFUSED", "RULES_UNREADABLE", "STORE_DAMAGED")) return undefined;
    throw error;
  }
  const hashes: Hash[] = [];
  for (const { path } of listSkipped(trees, root.full).filter(({ reason }) => reason === "withheld")) {
    const file = `${folder}/${path}`;
    const kind = fs.lstat(file)?.isSymbolicLink() ? "symlink" : "file";
    const reading = await readContent(fs, file, kind, {
      pieceSize: PIECE_SIZE,
      maxFileSize: Infinity,
      activity,
    });
    if (reading.kind !== "read") return undefined;
    hashes.push(reading.entry.hash);
  }
  return hashes;
}
