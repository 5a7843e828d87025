// A remote's list of checkpoints. Each document has a checksum, so that damage cannot pass for another label or parent.
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { INCOMING_LIMITS, pastLimit } from "../../model/incoming";
import type { DamagedCheckpoint } from "../../model/sharing";
import { formatCount } from "../../model/wording";
import type { Remote } from "../../remotes/remote";
import { hashOf } from "../../store/encoding/hashing";
import { parseSent, type SentCheckpoint } from "./sent-checkpoint";

const CHECKSUM = /,"checksum":"([\da-f]{16})"\}$/;

/** The revision of each checkpoint, by id. */
export type Listed = ReadonlyMap<string, string>;

export async function listRemote(remote: Remote): Promise<Listed> {
  const listed = new Map<string, string>();
  for await (const { id, revision } of remote.list()) {
    if (listed.set(id, revision).size > INCOMING_LIMITS.listed)
      throw pastLimit(`it lists more than ${formatCount(INCOMING_LIMITS.listed)} checkpoints`);
  }
  return listed;
}

/** Adds a last field, which covers the text before it. */
export function withChecksum(document: string): string {
  const text = document.slice(0, -1);
  return `${text},"checksum":"${checksumOf(text)}"}`;
}

function checksumOf(text: string): string {
  return hashOf(text).slice(0, 16);
}

interface Reading {
  ids: readonly string[];
  isWanted?: (thread: string) => boolean;
  /** Called for each sound record of a wanted thread. */
  take: (sent: SentCheckpoint) => void;
}

/** Gives those whose record is damaged. One that is intact and not acceptable is refused. */
export async function readEntries(
  remote: Remote,
  listed: Listed,
  { ids, isWanted = () => true, take }: Reading,
  activity: Activity,
): Promise<DamagedCheckpoint[]> {
  const unread = new Set(ids);
  let done = 0;
  for await (const { id, document } of remote.getEntries(ids)) {
    if (activity.isDue()) await activity.pause({ stage: "receiving", done, total: ids.length });
    done++;
    const sent = parseUnlessDamaged(document, isWanted);
    if (sent === "damaged") continue;
    if (sent?.id === id) take(sent);
    // Under another id it is damage, until a push has listed it under its own and left this as a stray copy.
    else if (sent && !listed.has(sent.id)) continue;
    unread.delete(id);
  }
  // What has expired or been removed since it was listed is not damaged.
  const stillListed = unread.size > 0 ? await listRemote(remote) : listed;
  return [...unread]
    .filter((id) => stillListed.has(id))
    .map((id) => ({ id, label: null, lost: "its record" }));
}

function parseUnlessDamaged(
  document: string,
  isWanted: (thread: string) => boolean,
): SentCheckpoint | "damaged" | undefined {
  const checksum = CHECKSUM.exec(document);
  if (checksum && checksum[1] !== checksumOf(document.slice(0, checksum.index))) return "damaged";
  try {
    return parseSent(document, isWanted);
  } catch (error) {
    // The first release wrote no checksum, so there a fault cannot be told from damage.
    if (!checksum && hasCode(error, "INCOMING_REFUSED")) return "damaged";
    throw error;
  }
}
