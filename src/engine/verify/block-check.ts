// Checks the packs' blocks against their checksums. Reading objects misses a damaged block while another copy serves.
import type { Activity } from "../../model/activity";
import { isPayloadIntact } from "../../store/packs/block";
import type { Store } from "../../store/store";

export interface PackPosition {
  pack: number;
  offset: number;
}

/** One block, or the bytes where blocks should be and none can be found. */
interface Stretch extends PackPosition {
  length: number;
  isIntact: boolean;
}

/** Names a damaged stretch. It stays in its pack after its objects are stored again, until a compaction. */
export function spotOf({ pack, offset }: PackPosition): string {
  return `${pack}:${offset}`;
}

/** All that the journal says the packs hold, from the start or from the end of an intact block. */
export function* checkBlocks(
  { packs, history }: Store,
  from: PackPosition = { pack: 0, offset: 0 },
): Generator<Stretch> {
  const numbers = new Set([
    ...packs.all.map(({ number }) => number),
    ...Object.keys(history.packs).map(Number),
  ]);
  for (const number of [...numbers].filter((each) => each >= from.pack).sort((a, b) => a - b)) {
    const pack = packs.all.find((each) => each.number === number);
    const end = Math.max(pack?.length ?? 0, history.packs[number] ?? 0);
    let at = number === from.pack ? from.offset : 0;
    for (const { offset, head } of pack?.blocks(at) ?? []) {
      if (offset > at) yield { pack: number, offset: at, length: offset - at, isIntact: false };
      const isIntact = pack !== undefined && isPayloadIntact(head, pack.storedPayload(offset, head));
      yield { pack: number, offset, length: head.totalLength, isIntact };
      at = offset + head.totalLength;
    }
    if (at < end) yield { pack: number, offset: at, length: end - at, isIntact: false };
  }
}

/** `bytes` is how much of the pack files is in no intact block. */
export async function findDamagedBlocks(
  store: Store,
  activity: Activity,
): Promise<{ bytes: number; spots: string[] }> {
  const spots: string[] = [];
  let bytes = store.packs.all.reduce((sum, { length }) => sum + length, 0);
  for (const stretch of checkBlocks(store)) {
    if (stretch.isIntact) bytes -= stretch.length;
    else spots.push(spotOf(stretch));
    if (activity.isDue()) await activity.pause();
  }
  return { bytes: Math.max(0, bytes), spots };
}
