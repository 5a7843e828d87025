// What is known of each remote's health: the failures and damage that a push, pull or probe found, and whether it has
// lost its history. A few of the checkpoints that it listed are remembered, and it is lost when it lists none of them.
import { isDeepStrictEqual } from "node:util";
import type { Activity } from "../../model/activity";
import { adviceOf, CheckpointError, hinting, toCheckpointError, warning } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import {
  isFaultOfRemote,
  type DamagedCheckpoint,
  type RemoteFailure,
  type RemoteSettings,
} from "../../model/sharing";
import { describeDamage } from "../../model/wording/sharing";
import {
  readAllHealth,
  readRemoteHealth,
  readRemotes,
  writeRemoteHealth,
  type RemoteHealth,
} from "../../store/directory/remote-files";
import type { Store } from "../../store/store";
import type { Listed } from "./remote-format";
import type { Presence } from "../../remotes/remote";
import { parseRemoteUrl } from "../../remotes/remote-url";
import type { Chosen } from "./selection";

const MAX_DAMAGED_NOTED = 10_000;

export async function noteHealth(
  store: Store,
  { name, url }: RemoteSettings,
  activity: Activity,
  change: (old: RemoteHealth) => Partial<RemoteHealth>,
): Promise<void> {
  const known = readRemoteHealth(store, name);
  if (isDeepStrictEqual({ ...known, ...change(known) }, known)) return;
  await store.withLock(activity, () =>
    store.attempt("note the health of a remote", () => {
      if (readRemotes(store).some((each) => each.name === name && each.url === url))
        writeRemoteHealth(store, name, change(readRemoteHealth(store, name)));
    }),
  );
}

export interface PushProgress {
  /** It has got past all that a pull would have met too. */
  isWriting: boolean;
}

/** A failure to send stays until a push works. A failure to reach or read the remote stays until any call does. */
export async function notingFailure<T>(
  store: Store,
  settings: RemoteSettings,
  call: PushProgress | "read",
  activity: Activity,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { code, message, advice, data } = toCheckpointError(error);
    // A push that asks before it starts a lost remote afresh has found that loss.
    const found = {
      code: data?.cause === "REMOTE_LOST" ? data.cause : code,
      message,
      ...hinting(advice),
    } as const;
    const isOfRemote = isFaultOfRemote(error) || found.code === "REMOTE_LOST";
    const field = call === "read" || (isOfRemote && !call.isWriting) ? "readFailure" : "failure";
    if (call === "read" ? isOfRemote : code !== "CANCELLED")
      await noteHealth(store, settings, activity, (old) => ({
        ...(call !== "read" && { failure: null }),
        [field]: { ...found, since: (old[field] ?? old.failure)?.since ?? new Date().toISOString() },
      }));
    throw error;
  }
}

/** `examined` were looked at just now, and `found` are those of them that are damaged. */
export function damageAfter(
  { damage }: RemoteHealth,
  listed: Listed,
  examined: ReadonlySet<string>,
  found: readonly DamagedCheckpoint[],
): RemoteHealth["damage"] {
  const earlier = (damage?.checkpoints ?? []).filter(({ id }) => listed.has(id) && !examined.has(id));
  const checkpoints = [...found, ...earlier]
    .slice(0, MAX_DAMAGED_NOTED)
    .map(({ id, lost }) => ({ id, lost }));
  return checkpoints.length > 0 ? { checkpoints, since: damage?.since ?? new Date().toISOString() } : null;
}

export function failureOf({ name, failure, readFailure, damage }: RemoteHealth): RemoteFailure | null {
  return (
    failure ??
    readFailure ??
    (damage ? { ...damageError(name, damage.checkpoints), since: damage.since } : null)
  );
}

export function damageError(
  name: string,
  damaged: Parameters<typeof describeDamage>[0],
): Omit<RemoteFailure, "since"> {
  return {
    code: "REMOTE_DAMAGED",
    message: `The remote "${name}" has ${describeDamage(damaged)}.`,
    ...hinting(advise`To mend it, run ${{ kind: "mendRemote", remote: name }} in a folder that has them.`),
  };
}

/** A server that is down is no news, but a remote that has lost history is. */
export function remoteWarnings(store: Store): Warning[] {
  return readAllHealth(store).flatMap((health) => {
    const failure = failureOf(health);
    if (!failure) return [];
    const { code, message } = failure;
    const isNews = code === "REMOTE_LOST" || code === "REMOTE_DAMAGED" || code === "REMOTE_UNRELATED";
    return isNews ? [warning(code, message, adviceOf(failure))] : [];
  });
}

const REMEMBERED = 20;

export function expiryOf({ url }: RemoteSettings): number | undefined {
  const address = parseRemoteUrl(url);
  return address.kind === "redis" ? address.expiryMs : undefined;
}

/** `pushed` were listed by a push that began at `startedAt`. Where checkpoints expire, only their lifetime is known. */
export function rememberListed(
  settings: RemoteSettings,
  listed: Listed,
  { pushed, startedAt }: { pushed: readonly string[]; startedAt: number } = { pushed: [], startedAt: 0 },
): Pick<RemoteHealth, "seen"> {
  const expiryMs = expiryOf(settings);
  const ids = [...pushed, ...(expiryMs ? [] : listed.keys())].sort().slice(0, REMEMBERED);
  if (!expiryMs) return { seen: { ids } };
  return ids.length > 0 ? { seen: { ids, until: startedAt + expiryMs } } : {};
}

/** `undefined` unless it has lost all that it held when this folder last used it. */
export function lossOf(
  settings: RemoteSettings,
  { seen, pushedUpTo }: RemoteHealth,
  presence: Presence,
  listed: Listed,
): CheckpointError | undefined {
  const isLost = seen
    ? seen.ids.length > 0 && !seen.ids.some((id) => listed.has(id)) && Date.now() < (seen.until ?? Infinity)
    : pushedUpTo > 0 && listed.size === 0 && !expiryOf(settings);
  if (!isLost) return undefined;
  if (presence !== "present") return notThere(settings, presence);
  const { name, url } = settings;
  const how =
    listed.size > 0 ? "replaced" : url.startsWith("redis") ? "emptied, or all of it expired" : "emptied";
  return new CheckpointError(
    "REMOTE_LOST",
    `The remote "${name}" lists none of the checkpoints that it held when it was last used: it was ${how}.`,
    advise`To fill it again, run ${{ kind: "push", remote: name }} where the history is. To stop using it, run ${{ kind: "removeRemote", remote: name }}.`,
  );
}

export function notThere({ name, url }: RemoteSettings, presence: Presence): CheckpointError {
  const { directory } = parseRemoteUrl(url);
  const state = presence === "absent" ? "does not exist" : "no longer holds a remote";
  return new CheckpointError(
    "REMOTE_LOST",
    `The remote "${name}" is not there: ${directory} ${state}. It may have been deleted or moved, or its disk is not mounted.`,
    advise`Check the path and the disk. To start the remote afresh there, run ${{ kind: "push", remote: name }} where the history is.`,
  );
}

/** Those that were pushed, and that it no longer lists. */
export function unlistedAmong(
  settings: RemoteSettings,
  { pushedUpTo }: RemoteHealth,
  chosen: readonly Chosen[],
  listed: Listed,
): Chosen[] {
  return expiryOf(settings) ? [] : chosen.filter(({ id, number }) => number <= pushedUpTo && !listed.has(id));
}
