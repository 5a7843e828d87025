// Reads the objects and trees of a bundle or of a pull. Nothing in them is trusted.
import type { ZodType } from "zod";
import { hasCode } from "../../model/errors";
import { INCOMING_LIMITS, pastLimit, refused } from "../../model/incoming";
import { treeOf, type Hash, type Tree } from "../../model/tree";
import { formatBytes } from "../../model/wording";
import { ObjectReader, unlessDamaged } from "../../store/objects/object-reader";
import type { Copy } from "../../store/packs/pack-set";
import { parseStored } from "../../store/encoding/stored-json";
import { NOTHING_WITHHELD } from "../../store/objects/withheld";
import { pairUp } from "../../history/tree-walk";
import { decodeTree, encodeTree } from "../../store/encoding/tree-codec";

const [QUOTE, BACKSLASH] = [0x22, 0x5c];

/** It reads nothing whole that is past the limits. */
export class Source extends ObjectReader {
  /** What the sender said may be absent, and is. */
  readonly absent: Map<Hash, null>;

  constructor(
    copiesOf: (hash: Hash) => Iterable<Copy>,
    /** Whether the sender has it. Our own copy may be read in its place, but does not count as sent. */
    readonly has: (hash: Hash) => boolean,
  ) {
    const absent = new Map<Hash, null>();
    super(copiesOf, undefined, () => ({ ...NOTHING_WITHHELD, replacements: absent }));
    this.absent = absent;
  }

  override isWithheld(hash: Hash): boolean {
    return this.absent.has(hash);
  }

  override get(hash: Hash): Buffer {
    const { metadataBytes } = INCOMING_LIMITS;
    if (!this.has(hash)) throw refused(`it lacks the object ${hash.slice(0, 12)}`);
    if ((this.pieceList(hash)?.size ?? 0) > metadataBytes)
      throw pastLimit(`it has a tree or a list of more than ${formatBytes(metadataBytes)}`);
    return super.get(hash, metadataBytes);
  }

  override getJson<T>(hash: Hash, shape: ZodType<T>): T {
    const bytes = this.get(hash);
    if (nestsDeeperThan(bytes, INCOMING_LIMITS.jsonDepth))
      throw refused(`it has JSON that nests more than ${INCOMING_LIMITS.jsonDepth} deep`);
    const value = parseStored(bytes, shape);
    if (value === undefined) throw refused(`the object ${hash.slice(0, 12)} is not what its place calls for`);
    return value;
  }
}

/** Readers report a bad object as damage to the store, and here it is the sender's. */
export async function blamingSender<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const hash = hasCode(error, "STORE_DAMAGED") ? error.data?.hash : undefined;
    if (typeof hash !== "string") throw error;
    throw refused(`the object ${hash.slice(0, 12)} does not match its hash`);
  }
}

/** Gives a refusal its subject, such as "The bundle x". */
export async function namingRefusals<T>(subject: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // A backend's own refusal is a whole sentence already.
    if (!hasCode(error, "INCOMING_REFUSED") || error.message.endsWith(".")) throw error;
    throw refused(`${subject} was refused, and nothing was added: ${error.message}.`, error.advice);
  }
}

function nestsDeeperThan(json: Buffer, limit: number): boolean {
  let isInString = false;
  for (let at = 0, depth = 0; at < json.length; at++) {
    // Each square bracket differs from its curly one by this bit.
    const [byte, bracket] = [json[at], (json[at] ?? 0) | 0x20];
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) isInString = !isInString;
    else if (!isInString && bracket === 0x7d) depth--;
    else if (!isInString && bracket === 0x7b && ++depth > limit) return true;
  }
  return false;
}

/** About what a change takes in a list, besides its path. */
const BYTES_PER_CHANGE = 250;

export function readIncomingTree(source: Source, hash: Hash): Tree {
  const bytes = source.get(hash);
  const tree = unlessDamaged(() => decodeTree(bytes));
  const isOdd = (name: string): boolean =>
    /^\.{0,2}$|\0/.test(name) || Buffer.byteLength(name) > INCOMING_LIMITS.nameBytes;
  if (tree && ![...tree.keys()].some(isOdd) && encodeTree(tree).equals(bytes)) return tree;
  throw refused(
    `the tree ${hash.slice(0, 12)} is malformed, or has a name that leads out of its folder or into .git`,
    "Do not trust where it came from.",
  );
}

/** A few small trees can name each other so often that they stand for billions of paths. */
export class ChangeScales {
  private readonly known = new Map<string, { paths: number; bytes: number }>();

  constructor(private readonly read: (hash: Hash | undefined) => Tree) {}

  /** About the size of the list of changes from one tree to another. It stops counting past `limit`. */
  weigh(from: Hash | undefined, to: Hash | undefined, limit: number): number {
    return this.measure(from, to, limit).bytes;
  }

  private measure(
    from: Hash | undefined,
    to: Hash | undefined,
    limit: number,
  ): { paths: number; bytes: number } {
    const key = `${from} ${to}`;
    const total = this.known.get(key) ?? { paths: 0, bytes: 0 };
    if (from === to || this.known.has(key)) return total;
    for (const [name, old, now] of pairUp(this.read(from), this.read(to))) {
      const isSame =
        old?.kind === "skipped" ? now?.kind === "skipped" : treeOf(old) && treeOf(old) === treeOf(now);
      if (isSame || total.bytes > limit) continue;
      const inner = this.measure(treeOf(old), treeOf(now), limit);
      total.paths += inner.paths + 1;
      total.bytes += inner.bytes + BYTES_PER_CHANGE + (inner.paths + 1) * (name.length + 1);
    }
    this.known.set(key, total);
    return total;
  }
}
