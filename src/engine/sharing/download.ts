// Fetches what checkpoints need into a file beside the packs. It stays there if the pull is cut short, and is not fetched again.
import { join } from "node:path";
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { unlinkIfPresent, withFile } from "../../model/file-system";
import type { Hash } from "../../model/tree";
import type { Remote } from "../../remotes/remote";
import { BlockFile } from "../../store/packs/block-file";
import { readConfig } from "../../store/directory/config-file";
import { readExposedHashes } from "../../store/directory/exposed-hashes";
import { Lock } from "../../store/disk/lock";
import type { PieceList } from "../../store/packs/block";
import type { Store } from "../../store/store";
import { makeDirectories } from "../../store/disk/whole-files";
import { Needs, requireFewObjects, type Fetcher } from "./needs";
import { isBlockOf } from "./remote-format";
import type { SentCheckpoint } from "./sent-checkpoint";
import { Source } from "./source";

/** One runs at a time. It has a lock of its own, because the store's never covers the network. */
export async function withDownload<T>(
  store: Store,
  remote: Remote,
  activity: Activity,
  use: (download: Download) => Promise<T>,
): Promise<T> {
  const { fs } = store;
  const [path, locks] = [downloadPath(store), join(store.pathOf("incoming"), "locks")];
  makeDirectories(fs, locks);
  const lock = await Lock.acquire(fs, locks, activity);
  let isKept = false;
  try {
    if (!fs.lstat(path)) withFile(fs, path, "create", () => undefined);
    const descriptor = fs.open(path, "update");
    try {
      const blocks = new BlockFile(fs, descriptor, 0);
      await blocks.scan(fs.fstat(descriptor).size, activity);
      fs.truncate(descriptor, blocks.end);
      return await use(new Download(store, remote, blocks, activity));
    } finally {
      fs.close(descriptor);
    }
  } catch (error) {
    isKept = hasCode(error, "REMOTE_UNAVAILABLE", "CANCELLED");
    throw error;
  } finally {
    if (!isKept) store.attempt("remove a download", () => dropDownload(store));
    store.attempt("release the download's lock", () => lock.release());
  }
}

export function dropDownload(store: Store): void {
  unlinkIfPresent(store.fs, downloadPath(store));
}

function downloadPath(store: Store): string {
  return join(store.pathOf("incoming"), "objects");
}

export class Download implements Fetcher {
  readonly received = { objects: 0, bytes: 0 };
  readonly source: Source;
  private needs?: Needs;
  /** Those that both the store and the remote hold. */
  private readonly shared = new Set<Hash>();
  private readonly asked = new Set<Hash>();
  private readonly exposed: ReadonlySet<Hash>;

  constructor(
    private readonly store: Store,
    private readonly remote: Remote,
    private readonly blocks: BlockFile,
    private readonly activity: Activity,
  ) {
    this.exposed = readExposedHashes(store);
    this.source = new Source(
      (hash) => (blocks.has(hash) ? blocks : store.packs).copiesOf(hash),
      (hash) => (blocks.has(hash) || this.shared.has(hash)) && !this.needs?.lacking.has(hash),
    );
  }

  /** Those that were asked for and have been fetched, now or by an earlier pull. Pieces count only as their whole. */
  get fetched(): Hash[] {
    return [...(this.needs?.wholes ?? [])].filter((hash) => this.blocks.has(hash) && this.source.has(hash));
  }

  /** Gives what the remote turned out to lack. */
  async fetchAll(checkpoints: readonly SentCheckpoint[]): Promise<Needs> {
    // The store may have changed since an earlier attempt.
    for (const known of [this.asked, this.shared]) known.clear();
    this.needs = new Needs(this, this.activity);
    await this.needs.fetchAll(checkpoints, readConfig(this.store).maxFileSize);
    return this.needs;
  }

  async fetch(hashes: Hash[]): Promise<Hash[]> {
    await this.fetchEach(hashes);
    return hashes.filter((hash) => !this.blocks.has(hash) && !this.shared.has(hash));
  }

  pieceList(hash: Hash): PieceList | undefined {
    if (!this.blocks.has(hash)) return undefined;
    return this.source.pieceList(hash);
  }

  private async fetchEach(hashes: Hash[]): Promise<void> {
    const { remote, blocks, asked, received } = this;
    const { objects } = this.store;
    const { isSuspect } = this.store.damage;
    const [held, wanted] = [new Set<Hash>(), new Set<Hash>()];
    for (const hash of hashes) {
      if (blocks.has(hash) || asked.has(hash)) continue;
      requireFewObjects(asked.add(hash).size);
      const isHeld = !this.exposed.has(hash) && objects.holds(hash) && (!isSuspect || objects.isIntact(hash));
      (isHeld ? held : wanted).add(hash);
      await this.pauseIfDue();
    }
    for (const hash of held.size > 0 ? await remote.missing([...held]) : []) held.delete(hash);
    for (const hash of held) this.shared.add(hash);
    if (wanted.size === 0) return;
    const total = received.objects + wanted.size;
    for await (const [hash, block] of remote.getObjects([...wanted])) {
      if (!wanted.delete(hash) || !isBlockOf(hash, block)) continue;
      blocks.append(block);
      received.objects++;
      received.bytes += block.length;
      await this.pauseIfDue(total);
    }
  }

  private async pauseIfDue(total?: number): Promise<void> {
    if (this.activity.isDue())
      await this.activity.pause({ stage: "receiving", done: this.received.objects, total });
  }
}
