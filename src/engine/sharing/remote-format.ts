// What a remote holds, whatever its backend:
// - A list of checkpoints. Each record has a checksum, so that damage cannot pass for another label or parent.
// - Objects. Each is one block, which names it and has checksums, so damage shows without decompressing.
// - A report of damaged checkpoints, under a fixed name. A pull leaves it, so that whoever has them mends them at once.
//   It is only a hint: a push believes what it reads back.
import * as z from "zod";
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { INCOMING_LIMITS, pastLimit } from "../../model/incoming";
import type { DamagedCheckpoint } from "../../model/sharing";
import { formatCount } from "../../model/wording";
import type { PackedObject, Remote } from "../../remotes/remote";
import { hashOf } from "../../store/encoding/hashing";
import { parseSent, type SentCheckpoint } from "./sent-checkpoint";
import type { Hash } from "../../model/tree";
import { headOf } from "../../store/packs/block-file";
import { BLOCK_MAGIC, decodeHead, decodePayload, isPayloadIntact } from "../../store/packs/block";
import type { Copy } from "../../store/packs/pack-set";
import { parseStored } from "../../store/encoding/stored-json";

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

export function isBlockOf(hash: Hash, block: Buffer): boolean {
  const head = headOf(block);
  const form = head?.objects.size === 1 ? head.objects.get(hash)?.encoding.form : undefined;
  return !!head && !!form && form !== "delta" && isPayloadIntact(head, block.subarray(head.payloadOffset));
}

/** Lets an `ObjectReader` read a block that is in memory. */
export function copiesIn(block: Buffer | undefined): Copy[] {
  const head = block && headOf(block);
  if (!head) return [];
  const read = (): Buffer => decodePayload(head, block.subarray(head.payloadOffset));
  return [...head.objects.values()].map(({ encoding }) => ({ encoding, position: 0, read }));
}

/** Finds the intact blocks in a pack whose table is damaged, or which is cut short. */
export function salvageBlocks(bytes: Buffer): PackedObject[] {
  const found: PackedObject[] = [];
  for (let offset = 0; (offset = bytes.indexOf(BLOCK_MAGIC, offset)) >= 0;) {
    const rest = bytes.subarray(offset);
    const head = decodeHead((start, length) => rest.subarray(start, start + length));
    const [hash] = head?.objects.keys() ?? [];
    if (head && hash && isBlockOf(hash, rest.subarray(0, head.totalLength)))
      found.push({ hash, offset, length: head.totalLength });
    offset += head?.totalLength ?? 1;
  }
  return found;
}

const REPORT = hashOf("checkpoint: report of damaged checkpoints\0");
const MAX_REPORTED = 10_000;

export async function readDamageReport(remote: Remote, listed: Listed): Promise<string[]> {
  for await (const [, bytes] of remote.getObjects([REPORT]))
    return (parseStored(bytes, z.array(z.string())) ?? []).filter((id) => listed.has(id));
  return [];
}

/** False when this user may not write there. It writes only what would change the report. */
export async function changeDamageReport(
  remote: Remote,
  listed: Listed,
  { damaged, whole }: { damaged: readonly string[]; whole: ReadonlySet<string> },
): Promise<boolean> {
  const old = await readDamageReport(remote, listed);
  const ids = [...new Set([...old.filter((id) => !whole.has(id)), ...damaged])].slice(0, MAX_REPORTED);
  if (ids.join() === old.join()) return true;
  try {
    await remote.putObjects(new Map([[REPORT, Buffer.from(JSON.stringify(ids))]]));
    return true;
  } catch (error) {
    if (hasCode(error, "REMOTE_DENIED", "REMOTE_UNAVAILABLE")) return false;
    throw error;
  }
}
