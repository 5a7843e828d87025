// A run of blocks outside the packs: a bundle, or a pull's download. Its index is kept in memory.
import type { Activity } from "../../model/activity";
import { damaged } from "../../model/errors";
import { readAt, writeAt, type FileSystem } from "../../model/file-system";
import { INCOMING_LIMITS, pastLimit } from "../../model/incoming";
import type { Hash } from "../../model/tree";
import { formatCount } from "../../model/wording";
import { decodeHead, decodePayload, isPayloadIntact, PIECE_SIZE, type BlockHead } from "./block";
import type { Copy } from "./pack-set";
import { BlockCache } from "./read-memory";

export class BlockFile {
  private readonly offsets = new Map<Hash, number>();
  private readonly cache = new BlockCache();

  constructor(
    private readonly fs: FileSystem,
    private readonly descriptor: number,
    /** Where the next block starts. */
    public end: number,
  ) {}

  /** Takes in the blocks that are whole, up to the first that is not. `onBlock` is given the bytes of each. */
  async scan(limit: number, activity: Activity, onBlock?: (block: Buffer) => void): Promise<void> {
    while (this.end < limit) {
      const head = this.headAt(this.end);
      if (!head || this.end + head.totalLength > limit || !isWithinPieceSize(head)) break;
      const block = readAt(this.fs, this.descriptor, this.end, head.totalLength);
      if (!isPayloadIntact(head, block.subarray(head.payloadOffset))) break;
      onBlock?.(block);
      this.index(head);
      if (activity.isDue()) await activity.pause({ stage: "verifying", done: this.offsets.size });
    }
    this.cache.heads.delete(this.end);
  }

  append(block: Buffer): void {
    const head = decodeHead((offset, length) => block.subarray(offset, offset + length));
    if (!head) throw damaged("a block is malformed");
    writeAt(this.fs, this.descriptor, this.end, block);
    this.index(head);
  }

  has(hash: Hash): boolean {
    return this.offsets.has(hash);
  }

  readonly copiesOf = (hash: Hash): Copy[] => {
    const position = this.offsets.get(hash);
    const head = position === undefined ? undefined : this.headAt(position);
    const object = head?.objects.get(hash);
    if (position === undefined || !head || !object) return [];
    const read = (): Buffer => this.payloadAt(position, head).subarray(object.start, object.end);
    return [{ encoding: object.encoding, position, read }];
  };

  private index(head: BlockHead): void {
    for (const hash of head.objects.keys()) this.offsets.set(hash, this.end);
    this.end += head.totalLength;
    if (this.offsets.size > INCOMING_LIMITS.objects)
      throw pastLimit(`it has more than ${formatCount(INCOMING_LIMITS.objects)} objects`);
  }

  private headAt(position: number): BlockHead | undefined {
    const head =
      this.cache.heads.get(position) ??
      decodeHead((offset, length) => readAt(this.fs, this.descriptor, position + offset, length));
    if (head) this.cache.heads.set(position, head);
    return head;
  }

  private payloadAt(position: number, head: BlockHead): Buffer {
    let payload = this.cache.payloads.get(position);
    if (!payload) {
      const length = head.totalLength - head.payloadOffset;
      payload = decodePayload(head, readAt(this.fs, this.descriptor, position + head.payloadOffset, length));
      this.cache.payloads.set(position, payload);
    }
    return payload;
  }
}

/** `undefined` unless these bytes are exactly one block, as far as its head says. */
export function headOf(block: Buffer): BlockHead | undefined {
  const head = decodeHead((offset, length) => block.subarray(offset, offset + length));
  return head?.totalLength === block.length && isWithinPieceSize(head) ? head : undefined;
}

function isWithinPieceSize({ objects }: BlockHead): boolean {
  return [...objects.values()].every(
    ({ encoding, start, end }) => encoding.form === "pieces" || end - start <= PIECE_SIZE,
  );
}
