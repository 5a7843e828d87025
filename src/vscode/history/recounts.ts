import { LRUCache } from "lru-cache";
import { countChanges, totalChanges, type ChangeCounts, type Checkpoint } from "../../model/checkpoint";
import type { FolderClient } from "../../service/client";

/** Finding renames reads files, which a row should not wait long for. */
const MAX_RECOUNTED = 50;

/** A save counts a moved and edited file as deleted and added. This counts it as the rows of its files show it. */
export class Recounts {
  private readonly known = new LRUCache<string, ChangeCounts>({ max: 1000 });

  async of(folder: FolderClient, checkpoint: Checkpoint): Promise<Checkpoint> {
    const { id, counts } = checkpoint;
    if (counts.added === 0 || counts.deleted === 0 || totalChanges(counts) > MAX_RECOUNTED) return checkpoint;
    if (!this.known.has(id)) {
      // If they cannot be read, expanding the row says why.
      const [read] = await Promise.allSettled([folder.call("show", { ref: id })]);
      if (read.status === "fulfilled") this.known.set(id, countChanges(read.value.changes));
    }
    return { ...checkpoint, counts: this.known.get(id) ?? counts };
  }
}
