// On a remote each object is one block, which names it and has checksums. So damage shows without decompressing.
import type { Hash } from "../../model/tree";
import type { PackedObject } from "../../remotes/remote";
import { headOf } from "../../store/packs/block-file";
import { BLOCK_MAGIC, decodeHead, decodePayload, isPayloadIntact } from "../../store/packs/block";
import type { Copy } from "../../store/packs/pack-set";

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
