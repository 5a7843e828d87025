// Adds what is whole on a remote. A checkpoint that the remote has lost a part of is named, and waits for a push to mend it.
import { threadFilter } from "../../history/thread-pattern";
import type { Activity } from "../../model/activity";
import { warning } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { ArrivedThread, DamagedCheckpoint, Pulled, RemoteSettings } from "../../model/sharing";
import { describeDamage } from "../../model/wording/sharing";
import type { Remote } from "../../remotes/remote";
import type { CatalogQueries } from "../../store/catalog/queries";
import { readRemoteHealth, type RemoteHealth } from "../../store/directory/remote-files";
import type { Engine } from "../engine";
import { knownDamage } from "../lookup/known-damage";
import { despiteCleanUps } from "./admit";
import { withRemote } from "./connection";
import { changeDamageReport, listRemote, readEntries, type Listed } from "./remote-format";
import { withDownload, type Download } from "./download";
import { bringsObjects, damagedParents, examine, relate } from "./examine";
import { damageAfter, lossOf, noteHealth, notingFailure, notThere, rememberListed } from "./remote-health";
import { receive } from "./receive";
import { findRemote } from "./remotes";
import { requireSameProject } from "./same-project";
import { ancestorsNamedBy, MAX_EARLIER, type SentCheckpoint } from "./sent-checkpoint";
import { SentList } from "./sent-list";
import { blamingSender, namingRefusals } from "./source";

export function pull(engine: Engine, input: ParsedInputOf<"pull">, activity: Activity): Promise<Pulled> {
  const settings = findRemote(engine.store, input.name);
  return notingFailure(engine.store, settings, "read", activity, () =>
    namingRefusals(`What "${settings.name}" holds`, () =>
      withRemote(engine, settings, input, activity, (remote) => pullFrom(engine, settings, remote, activity)),
    ),
  );
}

async function pullFrom(
  engine: Engine,
  settings: RemoteSettings,
  remote: Remote,
  activity: Activity,
): Promise<Pulled> {
  const { store } = engine;
  const { name } = settings;
  const [presence, listed] = [await remote.presence(), await listRemote(remote)];
  const health = readRemoteHealth(store, name);
  const loss = lossOf(settings, health, presence, listed);
  if (loss && listed.size === 0) throw loss;
  if (presence === "absent") throw notThere(settings, presence);

  const catalog = await engine.catalog.current(activity);
  const damagedHere = new Set(knownDamage(store));
  let hasMet = false;
  const ids = [...listed].flatMap(([id, revision]) => {
    const known = catalog.byId(id);
    hasMet ||= known !== undefined;
    const mayGain =
      damagedHere.has(id) || (known?.arrival?.sentAs && known.arrival.sentAs.revision !== revision);
    return !known || (!known.deleted && mayGain) ? [id] : [];
  });
  const ours = hasMet ? [] : catalog.find({});
  const warnings = await store.rereading(() =>
    requireSameProject(engine, settings, { remote, listed }, ours, activity),
  );
  if (loss) warnings.push({ code: "REMOTE_LOST", message: loss.message });

  const list = new SentList();
  const reading = { ids, isWanted: threadFilter(settings.threads), take: list.take.bind(list) };
  const unreadable = await readEntries(remote, listed, reading, activity);
  // A parent that is damaged here is read too, so that its child's changes can be listed.
  const asked = new Set(ids);
  const parents = await store.rereading(() => damagedParents(engine, list.inOrder(), activity));
  const more = [...parents].filter((id) => listed.has(id) && !asked.has(id));
  if (more.length > 0)
    unreadable.push(...(await readEntries(remote, listed, { ...reading, ids: more }, activity)));
  ids.push(...more);
  const news = list.inOrder();
  const pulled = await withDownload(store, remote, activity, (download) =>
    despiteCleanUps(engine, () => admitWhole(engine, name, news, download, activity)),
  );

  const threads = markPast(await engine.catalog.current(activity), health, pulled.threads);
  const damaged = [...unreadable, ...pulled.damaged];
  if (damaged.length > 0) warnings.push(await reportDamage(name, remote, listed, damaged));
  await noteHealth(store, settings, activity, (old) => ({
    ...rememberListed(settings, listed),
    readFailure: null,
    damage: damageAfter(old, listed, new Set(ids), damaged),
  }));
  return {
    ...pulled,
    threads,
    known: listed.size - ids.length + pulled.known,
    remote: name,
    damaged,
    warnings,
  };
}

async function admitWhole(
  engine: Engine,
  name: string,
  news: SentCheckpoint[],
  download: Download,
  activity: Activity,
): Promise<Omit<Pulled, "remote" | "warnings">> {
  const { droppedPacks } = engine.store.history;
  let incoming = await relate(engine, news, { revives: false }, activity);
  const wanted = incoming.filter(bringsObjects).map(({ sent }) => sent);
  const damaged = await blamingSender(async () => (await download.fetchAll(wanted)).damagedAmong(wanted));
  if (damaged.length > 0) {
    const known = new Set(incoming.flatMap(({ sent, isKnown }) => (isKnown ? sent.id : [])));
    incoming = await relate(engine, without(damaged, news, known), { revives: false }, activity);
  }
  const examined = await examine(engine, download.source, incoming, { droppedPacks }, activity);
  return { ...(await receive(engine, examined, name, activity)), ...download.received, damaged };
}

/** The child of a damaged checkpoint follows the nearest ancestor that arrives or is `known`, as that of a pruned one does. */
function without(
  damaged: readonly DamagedCheckpoint[],
  news: SentCheckpoint[],
  known: ReadonlySet<string>,
): SentCheckpoint[] {
  const ids = new Set(damaged.map(({ id }) => id));
  const ancestorsOfDamaged = new Map<string, string[]>();
  return news.flatMap((sent) => {
    const ancestors = ancestorsNamedBy(sent)
      .flatMap((id) => ancestorsOfDamaged.get(id) ?? id)
      .slice(0, MAX_EARLIER);
    if (!ids.has(sent.id)) return [{ ...sent, parent: ancestors[0] ?? null, earlier: ancestors.slice(1) }];
    if (!known.has(sent.id)) ancestorsOfDamaged.set(sent.id, ancestors);
    return [];
  });
}

/** Merging a mended checkpoint that its line has moved on from would bring back old work, so that is not offered. */
function markPast(
  catalog: CatalogQueries,
  { damage }: RemoteHealth,
  threads: ArrivedThread[],
): ArrivedThread[] {
  const wasDamaged = new Set(damage?.checkpoints.map(({ id }) => id));
  return threads.map((thread) => {
    const mended = wasDamaged.has(thread.newest.id) ? catalog.byId(thread.newest.id) : undefined;
    const isPast =
      mended &&
      catalog
        .find({ beforeNumber: mended.number })
        .some(
          ({ arrival, createdAt }) =>
            arrival?.sentAs?.thread === mended.arrival?.sentAs?.thread && createdAt > mended.createdAt,
        );
    return isPast ? { ...thread, isPast } : thread;
  });
}

async function reportDamage(
  name: string,
  remote: Remote,
  listed: Listed,
  damaged: readonly DamagedCheckpoint[],
): Promise<Warning> {
  const report = { damaged: damaged.map(({ id }) => id), whole: new Set<string>() };
  const wayOut = (await changeDamageReport(remote, listed, report))
    ? "The next push from a folder that has them mends the remote."
    : advise`That could not be noted on the remote, so ask whoever has them to run ${{ kind: "mendRemote", remote: name, isElsewhere: true }}.`;
  return warning(
    "REMOTE_DAMAGED",
    `Not everything arrived: the remote "${name}" has ${describeDamage(damaged)}.`,
    advise`${wayOut} Then pull again.`,
  );
}
