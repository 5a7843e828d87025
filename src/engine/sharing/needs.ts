// Follows all that checkpoints on a remote refer to, and tells which of them are whole. A pull and a read-back share it.
import * as z from "zod";
import type { Activity } from "../../model/activity";
import { INCOMING_LIMITS, pastLimit } from "../../model/incoming";
import type { DamagedCheckpoint } from "../../model/sharing";
import type { Hash } from "../../model/tree";
import { clip, formatCount } from "../../model/wording";
import { readIncomingTree, type Source } from "./source";
import { hashShape, referencesOf, type Reference } from "../../store/encoding/references";
import { childrenOf, OBJECT_KINDS, referencesOfTree, walk, type Damage } from "../../store/objects/walk";
import { sentShape, type SentCheckpoint, mayArriveAbsent } from "./sent-checkpoint";

/** Metadata is read here, to find what it refers to. Contents are not. */
export type Role = "metadata" | "contents";

export interface Fetcher {
  /** Reads what has been fetched. */
  readonly source: Source;
  /** Gives those that the remote does not have intact. */
  fetch(hashes: Hash[], role: Role): Promise<Hash[]>;
  /** The size and pieces of a large object that has been fetched. */
  pieceList(hash: Hash): { size: number; pieces: Hash[] } | undefined;
}

export class Needs {
  /** What the remote does not have intact, and each large object with such a piece. Some may be withheld on purpose. */
  readonly lacking = new Set<Hash>();
  /** All that was asked for, but for pieces and what is too large to be taken. */
  readonly wholes = new Set<Hash>();
  private readonly seen = new Map<string, Damage[]>();

  constructor(
    private readonly fetcher: Fetcher,
    private readonly activity: Activity,
  ) {}

  /** A level at a time, so the round trips are as many as the folders are deep. */
  async fetchAll(checkpoints: readonly SentCheckpoint[], maxFileSize: number): Promise<void> {
    const { source } = this.fetcher;
    const { metadataBytes, transcriptBytes, treeDepth } = INCOMING_LIMITS;
    const [files, otherContents, met] = [new Set<Hash>(), new Set<Hash>(), new Set<string>()];
    const next: Reference[] = [];
    const add = (references: Reference[]): void => {
      for (const { kind, hash } of references) {
        if (kind !== "tree" && !OBJECT_KINDS[kind].shape) (kind === "file" ? files : otherContents).add(hash);
        else if (met.size < met.add(`${kind} ${hash}`).size) next.push({ kind, hash });
      }
      requireFewObjects(Math.max(files.size, next.length));
    };
    for (const sent of checkpoints) add(referencesOf(sentShape, sent));
    for (let depth = 0; next.length > 0 && depth <= treeDepth; depth++) {
      const level = next.splice(0);
      await this.fetch([...new Set(level.map(({ hash }) => hash))], "metadata", metadataBytes);
      for (const reference of level) {
        const { kind, hash } = reference;
        if (this.lacking.has(hash)) continue;
        add(
          kind === "tree" ? referencesOfTree(readIncomingTree(source, hash)) : childrenOf(source, reference),
        );
        await this.pauseIfDue();
      }
    }
    await this.fetch([...otherContents], "contents", transcriptBytes);
    await this.fetch([...files], "contents", maxFileSize);
  }

  /** Call it once they have been fetched. */
  async damagedAmong(checkpoints: readonly SentCheckpoint[]): Promise<DamagedCheckpoint[]> {
    const damaged: DamagedCheckpoint[] = [];
    for (const sent of this.lacking.size > 0 ? checkpoints : []) {
      const lost = await this.lostPartOf(sent);
      if (lost) damaged.push({ id: sent.id, label: sent.label, lost: clip(lost, 200) });
      await this.pauseIfDue();
    }
    return damaged;
  }

  private async lostPartOf(sent: SentCheckpoint): Promise<string | undefined> {
    const { lacking } = this;
    const { source } = this.fetcher;
    const damage = await walk(source, referencesOf(sentShape, sent), {
      seen: this.seen,
      visit: ({ kind, hash }, directory) => {
        if (lacking.has(hash)) return "damaged";
        // What is too deep or too large was not fetched, and is refused later.
        const isTooDeep = kind === "tree" && directory.split("/").length > INCOMING_LIMITS.treeDepth;
        return this.wholes.has(hash) && !isTooDeep ? "follow" : "skip";
      },
      // Every object is remembered, since another checkpoint may have withheld other ones.
      trim: (all) => [...new Map(all.map((each) => [`${each.kind} ${each.hash}`, each])).values()],
      pauseIfDue: () => this.pauseIfDue(),
    });
    const list =
      sent.withheld && !lacking.has(sent.withheld) && source.getJson(sent.withheld, z.array(hashShape));
    const withheld = new Set(list || []);
    const lost = damage.filter(({ kind, hash }) => !(mayArriveAbsent(kind) && withheld.has(hash)));
    const worst = lost.find(({ kind }) => kind !== "file") ?? lost[0];
    if (!worst?.path) return worst && OBJECT_KINDS[worst.kind].title;
    return worst.kind === "tree" ? `the folder ${worst.path}/` : `the file ${worst.path}`;
  }

  /** With their pieces, unless they are over `maxSize`, for which they will be refused. */
  private async fetch(hashes: Hash[], role: Role, maxSize: number): Promise<void> {
    const { fetcher, lacking } = this;
    for (const hash of await fetcher.fetch(hashes, role)) lacking.add(hash);
    const large = new Map<Hash, Hash[]>();
    const pieces = new Set<Hash>();
    for (const hash of hashes) {
      await this.pauseIfDue();
      const list = fetcher.pieceList(hash);
      if (list && list.size > maxSize) continue;
      this.wholes.add(hash);
      if (list) large.set(hash, list.pieces);
      for (const piece of list?.pieces ?? []) pieces.add(piece);
      requireFewObjects(pieces.size);
    }
    for (const hash of await fetcher.fetch([...pieces], role)) lacking.add(hash);
    for (const [hash, own] of large) if (own.some((piece) => lacking.has(piece))) lacking.add(hash);
  }

  private async pauseIfDue(): Promise<void> {
    if (this.activity.isDue()) await this.activity.pause();
  }
}

export function requireFewObjects(count: number): void {
  if (count > INCOMING_LIMITS.objects)
    throw pastLimit(`it has more than ${formatCount(INCOMING_LIMITS.objects)} objects`);
}
