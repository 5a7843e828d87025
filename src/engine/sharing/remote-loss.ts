// Tells a remote that was deleted, emptied or replaced from one that is merely new: a few of the checkpoints that it
// listed are remembered, and it is lost when it lists none of them.
import { CheckpointError } from "../../model/errors";
import type { RemoteSettings } from "../../model/sharing";
import type { Presence } from "../../remotes/remote";
import { parseRemoteUrl } from "../../remotes/remote-url";
import type { RemoteHealth } from "../../store/directory/remote-files";
import type { Listed } from "./remote-entries";
import type { Chosen } from "./selection";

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
    `To fill it again, run \`checkpoint push ${name}\` where the history is. To stop using it, run \`checkpoint remote remove ${name}\`.`,
  );
}

export function notThere({ name, url }: RemoteSettings, presence: Presence): CheckpointError {
  const { directory } = parseRemoteUrl(url);
  const state = presence === "absent" ? "does not exist" : "no longer holds a remote";
  return new CheckpointError(
    "REMOTE_LOST",
    `The remote "${name}" is not there: ${directory} ${state}. It may have been deleted or moved, or its disk is not mounted.`,
    `Check the path and the disk. To start the remote afresh there, run \`checkpoint push ${name}\` where the history is.`,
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
