// Reads checkpoints back from a remote, to find what it has lost. Nothing is stored, and only metadata stays in memory.
import type { Activity } from "../../model/activity";
import type { DamagedCheckpoint } from "../../model/sharing";
import type { Hash } from "../../model/tree";
import { batchesOf } from "../../remotes/backend";
import type { Remote } from "../../remotes/remote";
import type { PieceList } from "../../store/packs/block";
import { Needs, type Fetcher, type Role } from "./needs";
import { copiesIn, isBlockOf, readEntries, type Listed } from "./remote-format";
import type { SentCheckpoint } from "./sent-checkpoint";
import { blamingSender, Source } from "./source";

/** Bounds the metadata in memory. */
const CHECKPOINTS_PER_BATCH = 500;

/** A remote within this is read back by every push that someone asks for, and by `doctor`. */
export const SMALL_REMOTE = { checkpoints: 500, objects: 5000, bytes: 16 * 1024 * 1024 };

export interface ReadBack {
  damaged: DamagedCheckpoint[];
  /** The objects that were read, and are intact. */
  intact: ReadonlySet<Hash>;
  isSmall: boolean;
}

class TooLarge extends Error {}

/** With `onlyIfSmall`, it gives `undefined` as soon as the remote proves larger than that. */
export async function readBack(
  remote: Remote,
  listed: Listed,
  { ids, onlyIfSmall }: { ids: readonly string[]; onlyIfSmall: boolean },
  activity: Activity,
): Promise<ReadBack | undefined> {
  if (onlyIfSmall && ids.length > SMALL_REMOTE.checkpoints) return undefined;
  const reader = new RemoteReader(remote, activity, onlyIfSmall ? SMALL_REMOTE : undefined);
  const damaged: DamagedCheckpoint[] = [];
  try {
    for (const batch of batchesOf(ids, CHECKPOINTS_PER_BATCH)) {
      const records: SentCheckpoint[] = [];
      const take = (sent: SentCheckpoint): void => void records.push(sent);
      damaged.push(...(await readEntries(remote, listed, { ids: batch, take }, activity)));
      const needs = new Needs(reader, activity);
      await blamingSender(async () => {
        await needs.fetchAll(records, Infinity);
        damaged.push(...(await needs.damagedAmong(records)));
      });
      reader.dropBlocks();
    }
  } catch (error) {
    if (error instanceof TooLarge) return undefined;
    throw error;
  }
  const { intact, bytes } = reader;
  const { checkpoints, objects, bytes: mostBytes } = SMALL_REMOTE;
  return {
    damaged,
    intact,
    isSmall: ids.length <= checkpoints && intact.size <= objects && bytes <= mostBytes,
  };
}

/** Reads a remote's objects into memory. */
export class RemoteReader implements Fetcher {
  readonly intact = new Set<Hash>();
  private readonly blocks = new Map<Hash, Buffer>();
  /** Intact contents that are not lists of pieces, which need not be read for a later batch. */
  private readonly finished = new Set<Hash>();
  bytes = 0;
  readonly source = new Source(
    (hash) => copiesIn(this.blocks.get(hash)),
    (hash) => this.blocks.has(hash),
  );

  constructor(
    private readonly remote: Remote,
    private readonly activity: Activity,
    private readonly limit = { objects: Infinity, bytes: Infinity },
  ) {}

  async fetch(hashes: Hash[], role: Role): Promise<Hash[]> {
    const { blocks, finished, intact, limit, activity } = this;
    const isRead = (hash: Hash): boolean => blocks.has(hash) || (role === "contents" && finished.has(hash));
    const wanted = new Set(hashes.filter((hash) => !isRead(hash)));
    if (wanted.size === 0) return [];
    if (intact.size + wanted.size > limit.objects) throw new TooLarge();
    for await (const [hash, block] of this.remote.getObjects([...wanted])) {
      if ((this.bytes += block.length) > limit.bytes) throw new TooLarge();
      if (!isBlockOf(hash, block) || !wanted.delete(hash)) continue;
      intact.add(hash);
      if (role === "metadata" || copiesIn(block)[0]?.encoding.form === "pieces") blocks.set(hash, block);
      else finished.add(hash);
      if (activity.isDue()) await activity.pause({ stage: "verifying", done: intact.size });
    }
    return [...wanted];
  }

  pieceList(hash: Hash): PieceList | undefined {
    return this.source.pieceList(hash);
  }

  dropBlocks(): void {
    this.blocks.clear();
  }
}
