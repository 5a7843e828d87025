// Purges a file or an agent session from every history of a folder, and says where else it may be.
import type { Activity } from "../../model/activity";
import { CheckpointError, toCheckpointError, hasCode } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { isAtOrUnder } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { Forgotten } from "../../model/storage";
import type { Secret } from "../../model/wording/storage";
import type { Hash } from "../../model/tree";
import { readPendingPurge } from "../../store/purge/pending";
import { updateConfig } from "../record/config";
import type { Engine } from "../engine";
import { inspect } from "../verify/inspect";
import { rebuildTrees } from "../verify/rebuild-trees";
import { readRecordedHistory } from "../verify/recorded-history";
import { repair } from "../verify/repair";
import { storedComments } from "../lookup/comments";
import { refuseIfBusy } from "../lookup/folder-state";
import { warningsOfForget, type Holder } from "./forget-warnings";
import { startOfFile, versionsInFolder } from "./live-versions";
import { LogSearch } from "./log-search";
import { BLANK } from "./no-secret";
import { purge } from "./purge";
import { findPath, findSession, NO_SECRETS, withQuotes, type Secrets } from "./secrets";

export interface RelatedStore {
  engine: Engine;
  /** The path that it is registered under. */
  name: string;
  /** It is another history of this folder, and is purged too. Otherwise it is another folder's, and is only named. */
  isOwn: boolean;
  isWorkTree?: boolean;
}

export async function forget(
  engine: Engine,
  { what: typed, dryRun }: ParsedInputOf<"forget">,
  activity: Activity,
  related: readonly RelatedStore[],
): Promise<Forgotten> {
  if (typed.kind === "path" && typed.path === "")
    throw new CheckpointError(
      "INVALID_INPUT",
      "The whole folder cannot be forgotten.",
      "Name a file or a folder in it.",
    );
  refuseIfBusy(engine.store);
  // A file that no save has stored may have been stored under another name.
  const inFolder = typed.kind === "path" ? await versionsInFolder(engine, typed.path, activity) : [];
  const live = inFolder.map(({ hash }) => hash);
  const search = new LogSearch();
  for (const { path } of inFolder) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done: search.quotes.size });
    const start = search.quotes.isFull ? undefined : startOfFile(engine, path);
    if (start) search.quotes.addFile(start);
  }
  const planned = await find(engine, typed, live, search, activity);
  const what: Secret = planned?.sessions[0] ? { kind: "session", session: planned.sessions[0] } : typed;
  const known = [...(planned?.contents ?? [])];

  const holders: Holder[] = [];
  /** One store that cannot be used must not keep the secret in the others. */
  const attempt = async (holder: Holder, work: () => Promise<unknown>): Promise<void> => {
    try {
      await holder.engine.run(work, activity);
    } catch (error) {
      if (hasCode(error, "CANCELLED")) throw error;
      holder.failure = toCheckpointError(error);
    }
  };
  for (const store of related) {
    const holder: Holder = { ...store, secrets: NO_SECRETS };
    await attempt(holder, async () => {
      holder.secrets = (await find(store.engine, what, [...known, ...live], search, activity)) ?? NO_SECRETS;
    });
    if (store.isOwn) known.push(...holder.secrets.contents);
    if (holder.failure || countOf(holder.secrets) > 0 || readPendingPurge(store.engine.store))
      holders.push(holder);
  }
  const own = holders.filter(({ isOwn }) => isOwn);
  if (!planned && !holders.some(({ secrets }) => countOf(secrets) > 0)) throw unknown(what);

  let secrets = planned ?? NO_SECRETS;
  if (dryRun && known.length > secrets.contents.length)
    secrets = (await find(engine, what, [...known, ...live], search, activity)) ?? secrets;
  if (!dryRun) {
    // A file that is included by name would be stored again by the next save.
    if (secrets.paths.length > 0) await stopIncluding(engine, secrets.paths, activity);
    if (engine.store.exists)
      secrets = await purgeFrom(engine, what, known, activity, { live, search, mustBeSettled: true });
    for (const holder of own)
      await attempt(holder, () =>
        purgeFrom(holder.engine, what, known, activity, { live, search, mustBeSettled: false }),
      );
  }
  const all = [secrets, ...own.map((holder) => holder.secrets)];
  return {
    applied: !dryRun,
    objects: new Set(all.flatMap(hashesOf)).size || Number(secrets.isBlind),
    transcripts: new Set(all.flatMap(({ transcripts }) => transcripts.hashes)).size,
    checkpoints: all.reduce((sum, { checkpoints }) => sum + checkpoints, 0),
    paths: [...new Set(all.flatMap(({ paths }) => paths))].sort(),
    warnings: warningsOfForget(engine, what, secrets, holders),
  };
}

function hashesOf({ contents, lists, transcripts }: Secrets): Hash[] {
  return [...contents, ...lists, ...transcripts.hashes];
}

function countOf(secrets: Secrets): number {
  return hashesOf(secrets).length;
}

/** `undefined` if the history has never held it. */
async function find(
  engine: Engine,
  what: Secret,
  known: readonly Hash[],
  search: LogSearch,
  activity: Activity,
): Promise<Secrets | undefined> {
  if (what.kind === "session") return findSession(engine, what.session, search, activity);
  const { store } = engine;
  const secrets = await findPath(engine, what.path, known, activity);
  const wasForgotten = store.withheld().paths.some((each) => isAtOrUnder(each, what.path));
  const isQuoted = (storedComments(store) ?? []).some(({ path }) => isAtOrUnder(path, what.path));
  const wasStored =
    countOf(secrets) > 0 || secrets.spared.length > 0 || secrets.isBlind || wasForgotten || isQuoted;
  // An agent may have read a file that no save stored. A name that nothing has had is taken for a slip.
  if (!wasStored && known.length === 0) return undefined;
  const all = await withQuotes(engine, what.path, secrets, search, activity);
  return wasStored || countOf(all) > 0 ? all : undefined;
}

async function purgeFrom(
  engine: Engine,
  what: Secret,
  known: readonly Hash[],
  activity: Activity,
  { live, search, mustBeSettled }: { live: readonly Hash[]; search: LogSearch; mustBeSettled: boolean },
): Promise<Secrets> {
  const { store } = engine;
  // A lost record may be the only one that names an object. A repair only adds.
  if ((await readRecordedHistory(store, activity)).lostRecords > 0) {
    const found = await inspect(engine, activity);
    await engine.inTurn(activity, () => repair(engine, found, activity));
  }
  let secrets = NO_SECRETS;
  const held = await purge(
    engine,
    async ({ objects, commit }) => {
      if (mustBeSettled) refuseIfBusy(store);
      secrets = (await find(engine, what, [...known, ...live], search, activity)) ?? NO_SECRETS;
      if (secrets.damaged.length > 0) {
        rebuildTrees(objects, secrets.damaged, (await engine.catalog.current(activity)).all());
        objects.flushAndMeasure();
        commit([]);
        secrets = (await find(engine, what, [...known, ...live], search, activity)) ?? NO_SECRETS;
      }
      const { paths, otherNames, sessions, transcripts, isBlind } = secrets;
      const spared = new Set(secrets.spared.map(({ hash }) => hash));
      // Damage may hide that the folder's bytes were stored, and the next save must not store them again.
      const unseen = isBlind ? live.filter((hash) => !BLANK.has(hash) && !objects.reader.holds(hash)) : [];
      return {
        hashes: [...hashesOf(secrets), ...[...known, ...unseen].filter((hash) => !spared.has(hash))],
        paths: what.kind === "path" ? [what.path, ...paths, ...otherNames] : [],
        sessions,
        barredSessions: [...transcripts.sessions, ...transcripts.unsearched],
        logRecords: transcripts.recordIds,
        isBlind,
      };
    },
    activity,
  );
  return { ...secrets, shared: secrets.shared + held };
}

async function stopIncluding(engine: Engine, paths: readonly string[], activity: Activity): Promise<void> {
  try {
    await updateConfig(engine, activity, ({ include }) => ({
      include: include.filter((path) => !paths.includes(path)),
    }));
  } catch (error) {
    // No save works either until the settings are mended, and each says so.
    if (!hasCode(error, "STORE_DAMAGED")) throw error;
    engine.options.onNotice(error.message);
  }
}

function unknown(what: Secret): CheckpointError {
  return what.kind === "path"
    ? new CheckpointError(
        "UNKNOWN_PATH",
        `The history holds nothing of "${what.path}".`,
        "Check the path and its letter case.",
      )
    : new CheckpointError(
        "UNKNOWN_REF",
        `The history has no agent session "${what.session}".`,
        advise`${{ kind: "show" }} gives a checkpoint's session.`,
      );
}
