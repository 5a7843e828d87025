// Sends objects first and lists checkpoints last. It keeps no record of what was sent: the remote is asked each time.
import type { Activity } from "../../model/activity";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import type { Pushed, RemoteSettings } from "../../model/sharing";
import type { Remote, RemoteEntry } from "../../remotes/remote";
import { parseRemoteUrl } from "../../remotes/remote-url";
import { noteKeptBack } from "../../store/kept-back";
import {
  readRemoteHealth,
  readRemotes,
  writeRemoteHealth,
  type RemoteHealth,
} from "../../store/remote-files";
import type { Engine } from "../engine";
import { withRemote } from "./connection";
import { Packer, summarize } from "./packer";
import { findRemote, statusOf } from "./remotes";
import { chooseForRemote, type Chosen } from "./selection";
import { revisionOf } from "./sent-checkpoint";
import { Upload } from "./upload";

/** Each batch has all of its trees walked, and the remote checks all of its objects. */
const CHECKPOINTS_PER_BATCH = 500;
const MAX_RESENDS = 2;

export function previewPush(
  engine: Engine,
  { name }: ParsedInputOf<"previewPush">,
  activity: Activity,
): Promise<OutputOf<"previewPush">> {
  const { store } = engine;
  const settings = findRemote(store, name);
  return store.rereading(async () => {
    const chosen = await chooseForRemote(engine, settings.threads, activity);
    return { remote: statusOf(store, settings), holds: await summarize(engine, chosen, settings, activity) };
  });
}

export async function push(
  engine: Engine,
  input: ParsedInputOf<"push">,
  activity: Activity,
): Promise<Pushed> {
  const { store } = engine;
  const settings = findRemote(store, input.name);
  const { name } = settings;
  if (!settings.approved)
    throw new CheckpointError(
      "CONFIRMATION_REQUIRED",
      `Nobody has yet agreed to what a push to "${name}" holds.`,
      `Run \`checkpoint push ${name}\`, which shows it first.`,
    );
  const note = (facts: Partial<RemoteHealth>): Promise<void> =>
    store.withLock(activity, () =>
      store.attempt("note how the push went", () => {
        if (readRemotes(store).some((each) => each.name === name && each.url === settings.url))
          writeRemoteHealth(store, name, facts);
      }),
    );
  try {
    const result: Pushed = { remote: name, pushed: [], updated: 0, objects: 0, bytes: 0 };
    const pushedUpTo = await withRemote(engine, settings, input, activity, (remote) =>
      despiteForgetting(engine, (requireNoPurge) =>
        sendAll(engine, settings, remote, result, activity, requireNoPurge),
      ),
    );
    await note({ lastPushedAt: new Date().toISOString(), failure: null, pushedUpTo });
    return result;
  } catch (error) {
    const { code, message, hint } = toCheckpointError(error);
    const since = readRemoteHealth(store, name).failure?.since ?? new Date().toISOString();
    if (code !== "CANCELLED") await note({ failure: { code, message, hint, since } });
    throw error;
  }
}

/** What is forgotten during a long push may already be in memory, so the push starts again without it. */
async function despiteForgetting<T>(
  { store }: Engine,
  work: (requireNoPurge: () => void) => Promise<T>,
): Promise<T> {
  const purged = new Error("something was forgotten meanwhile");
  for (;;) {
    const { purgedAt } = store.ledger;
    try {
      return await store.rereading(() =>
        work(() => {
          store.refresh();
          if (store.ledger.purgedAt !== purgedAt) throw purged;
        }),
      );
    } catch (error) {
      if (error !== purged) throw error;
    }
  }
}

/** Gives the number of the newest checkpoint that was considered. */
async function sendAll(
  engine: Engine,
  settings: RemoteSettings,
  remote: Remote,
  result: Pushed,
  activity: Activity,
  requireNoPurge: () => void,
): Promise<number> {
  const chosen = await chooseForRemote(engine, settings.threads, activity);
  const ids = new Set(chosen.map(({ id }) => id));
  const listed = new Map<string, string>();
  for await (const { id, revision } of remote.list()) if (ids.has(id)) listed.set(id, revision);
  const hasExpired = expiryTest(engine, settings);
  // Only the machine that took a checkpoint amends it, or two would undo each other's labels for ever.
  const due = chosen.filter((record) =>
    listed.has(record.id)
      ? !record.sentAs && listed.get(record.id) !== revisionOf(record, settings)
      : !hasExpired(record),
  );

  const upload = new Upload(remote, result, activity, requireNoPurge);
  for (let start = 0; start < due.length; start += CHECKPOINTS_PER_BATCH) {
    const batch = due.slice(start, start + CHECKPOINTS_PER_BATCH);
    const packer = new Packer(engine, settings, activity);
    const entries: RemoteEntry[] = [];
    for (const record of batch)
      entries.push({
        id: record.id,
        revision: revisionOf(record, settings),
        document: await packer.pack(record),
      });
    await noteKeptBack(engine.store, packer.withheld, activity);
    for (let resends = 0; ; resends++) {
      try {
        await remote.publish(entries, await upload.send(packer.objects.reader, [...packer.needs.values()]));
        break;
      } catch (error) {
        // An object may expire between the question and the listing.
        if (!hasCode(error, "REMOTE_INCOMPLETE") || resends === MAX_RESENDS) throw error;
      }
    }
    for (const { id } of batch) {
      if (listed.has(id)) result.updated++;
      else result.pushed.push(id);
    }
  }
  return chosen.at(-1)?.number ?? 0;
}

/** What a remote has let expire is not sent again, unless it is still the newest of a thread. */
function expiryTest({ store }: Engine, { name, url }: RemoteSettings): (record: Chosen) => boolean {
  const address = parseRemoteUrl(url);
  const expiryMs = (address.kind === "redis" && address.expiryMs) || Infinity;
  const { pushedUpTo } = readRemoteHealth(store, name);
  const heads = new Set(store.ledger.threads.map(({ head }) => head?.id));
  return ({ id, number, createdAt }) =>
    number <= pushedUpTo && !heads.has(id) && Date.now() - Date.parse(createdAt) >= expiryMs;
}
