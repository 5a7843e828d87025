import type { Activity } from "../../model/activity";
import { isPayloadIntact } from "../../store/packs/block";
import type { Store } from "../../store/store";

/** How many bytes of the packs are in no intact block. Reading objects misses these while another copy serves. */
export async function countDamagedBytes({ packs }: Store, activity: Activity): Promise<number> {
  let damaged = 0;
  for (const pack of packs.all) {
    damaged += pack.length;
    for (const { offset, head } of pack.blocks()) {
      if (isPayloadIntact(head, pack.storedPayload(offset, head))) damaged -= head.totalLength;
      if (activity.isDue()) await activity.pause();
    }
  }
  return Math.max(0, damaged);
}
