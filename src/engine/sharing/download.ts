// Fetches what checkpoints need into a file beside the packs. It stays there if the pull is cut short, and is not fetched again.
import { join } from "node:path";
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { unlinkIfPresent, withFile } from "../../model/file-system";
import { INCOMING_LIMITS, pastLimit, refused } from "../../model/incoming";
import { isContent, type Hash } from "../../model/tree";
import { formatCount } from "../../model/wording";
import type { Remote } from "../../remotes/remote";
import { BlockFile, headOf } from "../../store/block-file";
import { readConfig } from "../../store/config-file";
import { readKeptBack } from "../../store/kept-back";
import { Lock } from "../../store/lock";
import { isPayloadIntact } from "../../store/packs/block";
import { frameOfState, wordsOfState } from "../../store/state-objects";
import type { Store } from "../../store/store";
import { makeDirectories } from "../../store/whole-files";
import { readIncomingTree } from "./incoming-trees";
import type { SentCheckpoint } from "./sent-checkpoint";
import { Source } from "./source";

export type Wanted = Pick<SentCheckpoint, "tree" | "state" | "unsaved" | "actors" | "transcript"> & {
  withheld?: Hash | null;
};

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

export class Download {
  readonly received = { objects: 0, bytes: 0 };
  readonly source: Source;
  /** Those that were asked for and have been fetched, now or by an earlier pull. Pieces count only as their whole. */
  readonly fetched = new Set<Hash>();
  /** Those that both the store and the remote hold. */
  private readonly shared = new Set<Hash>();
  private readonly asked = new Set<Hash>();
  private readonly keptBack: ReadonlySet<Hash>;

  constructor(
    private readonly store: Store,
    private readonly remote: Remote,
    private readonly blocks: BlockFile,
    private readonly activity: Activity,
  ) {
    this.keptBack = readKeptBack(store);
    this.source = new Source(
      (hash) => (blocks.has(hash) ? blocks : store.packs).copiesOf(hash),
      (hash) => blocks.has(hash) || this.shared.has(hash),
    );
  }

  /** A level at a time, so the round trips are as many as the folders are deep. What is absent is found out later. */
  async fetchAll(checkpoints: readonly Wanted[]): Promise<void> {
    const { source } = this;
    // The store may have changed since an earlier attempt.
    for (const known of [this.asked, this.shared]) known.clear();
    const { maxFileSize } = readConfig(this.store);
    const { metadataBytes, transcriptBytes, treeDepth } = INCOMING_LIMITS;
    const named = (pick: (each: Wanted) => (Hash | null | undefined)[]): Hash[] =>
      [...new Set(checkpoints.flatMap(pick))].filter((hash) => typeof hash === "string");
    const present = (hashes: Iterable<Hash>): Hash[] => [...hashes].filter((hash) => source.has(hash));

    await this.fetch(
      named(({ state, unsaved, actors, withheld }) => [state, unsaved, actors, withheld]),
      metadataBytes,
    );
    await this.fetch(
      named(({ transcript }) => [transcript?.hash]),
      transcriptBytes,
    );
    const states = present(named(({ state }) => [state]));
    await this.fetch(await this.gather(states, (state) => frameOfState(source, state)), metadataBytes);
    const wordsOf = (state: Hash): Hash[] =>
      frameOfState(source, state).every(source.has)
        ? wordsOfState(source, state).flatMap(({ hashes }) => hashes)
        : [];
    await this.fetch(await this.gather(states, wordsOf), metadataBytes);

    const walked = new Set<Hash>();
    const contents = new Set<Hash>();
    for (
      let level = named(({ tree }) => [tree]), depth = 0;
      level.length > 0 && depth <= treeDepth;
      depth++
    ) {
      await this.fetch(level, metadataBytes);
      for (const hash of level) walked.add(hash);
      const children = await this.gather(present(level), (hash) =>
        [...readIncomingTree(source, hash).values()].flatMap((entry) => {
          if (isContent(entry)) contents.add(entry.hash);
          requireFewObjects(contents.size);
          return entry.kind === "directory" ? [entry.hash] : [];
        }),
      );
      level = children.filter((hash) => !walked.has(hash));
    }
    await this.fetch([...contents], maxFileSize);
  }

  private async gather(hashes: Hash[], partsOf: (hash: Hash) => Hash[]): Promise<Hash[]> {
    const parts = new Set<Hash>();
    for (const hash of hashes) {
      for (const part of partsOf(hash)) parts.add(part);
      requireFewObjects(parts.size);
      await this.pauseIfDue();
    }
    return [...parts];
  }

  /** With their pieces, unless they are over `maxSize`, for which they will be refused. */
  private async fetch(hashes: Hash[], maxSize: number): Promise<void> {
    const { source, blocks } = this;
    await this.fetchEach(hashes);
    const piecesOf = (hash: Hash): Hash[] => {
      const list = blocks.has(hash) ? source.pieceList(hash) : undefined;
      if (list && list.size > maxSize) return [];
      if (blocks.has(hash)) this.fetched.add(hash);
      return list?.pieces ?? [];
    };
    await this.fetchEach(await this.gather(hashes, piecesOf));
  }

  private async fetchEach(hashes: Hash[]): Promise<void> {
    const { remote, blocks, asked, received } = this;
    const { objects, isSuspect } = this.store;
    const [held, wanted] = [new Set<Hash>(), new Set<Hash>()];
    for (const hash of hashes) {
      if (blocks.has(hash) || asked.has(hash)) continue;
      requireFewObjects(asked.add(hash).size);
      const isHeld =
        !this.keptBack.has(hash) && objects.holds(hash) && (!isSuspect || objects.isIntact(hash));
      (isHeld ? held : wanted).add(hash);
      await this.pauseIfDue();
    }
    for (const hash of held.size > 0 ? await remote.missing([...held]) : []) held.delete(hash);
    for (const hash of held) this.shared.add(hash);
    if (wanted.size === 0) return;
    const total = received.objects + wanted.size;
    for await (const [hash, block] of remote.getObjects([...wanted])) {
      if (!wanted.delete(hash)) continue;
      if (!isBlockOf(hash, block)) throw refused(`the object ${hash.slice(0, 12)} is damaged there`);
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

function isBlockOf(hash: Hash, block: Buffer): boolean {
  const head = headOf(block);
  const form = head?.objects.size === 1 ? head.objects.get(hash)?.encoding.form : undefined;
  return !!head && !!form && form !== "delta" && isPayloadIntact(head, block.subarray(head.payloadOffset));
}

function requireFewObjects(count: number): void {
  if (count > INCOMING_LIMITS.objects)
    throw pastLimit(`it has more than ${formatCount(INCOMING_LIMITS.objects)} objects`);
}
