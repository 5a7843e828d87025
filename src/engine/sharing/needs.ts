// Follows all that checkpoints on a remote refer to, and tells which of them are whole. A pull and a read-back share it.
import * as z from "zod";
import type { Activity } from "../../model/activity";
import { INCOMING_LIMITS, pastLimit } from "../../model/incoming";
import type { DamagedCheckpoint } from "../../model/sharing";
import { isContent, type Hash } from "../../model/tree";
import { clip, formatCount } from "../../model/wording";
import { frameOfState, wordsOfState } from "../../store/objects/state-objects";
import { hashShape } from "../../store/encoding/stored-json";
import { readIncomingTree, type Source } from "./source";
import type { SentCheckpoint } from "./sent-checkpoint";

export type Wanted = Pick<SentCheckpoint, "tree" | "state" | "unsaved" | "actors" | "transcript"> & {
  withheld?: Hash | null;
};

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
  /** For each tree, what is lacking at or beneath it. */
  private readonly lackingIn = new Map<Hash, Lack>();

  constructor(
    private readonly fetcher: Fetcher,
    private readonly activity: Activity,
  ) {}

  /** A level at a time, so the round trips are as many as the folders are deep. */
  async fetchAll(checkpoints: readonly Wanted[], maxFileSize: number): Promise<void> {
    const { source } = this.fetcher;
    const { metadataBytes, transcriptBytes, treeDepth } = INCOMING_LIMITS;
    const named = (pick: (each: Wanted) => (Hash | null | undefined)[]): Hash[] =>
      [...new Set(checkpoints.flatMap(pick))].filter((hash) => typeof hash === "string");
    const isPresent = (hash: Hash): boolean => !this.lacking.has(hash);
    const fetchMetadata = (hashes: Hash[]): Promise<void> => this.fetch(hashes, "metadata", metadataBytes);

    await fetchMetadata(named(({ state, unsaved, actors, withheld }) => [state, unsaved, actors, withheld]));
    await this.fetch(
      named(({ transcript }) => [transcript?.hash]),
      "contents",
      transcriptBytes,
    );
    const states = named(({ state }) => [state]).filter(isPresent);
    await fetchMetadata(await this.gather(states, (state) => frameOfState(source, state)));
    const wordsOf = (state: Hash): Hash[] =>
      frameOfState(source, state).every(isPresent) ? this.wordsOf(state) : [];
    await fetchMetadata(await this.gather(states, wordsOf));

    const walked = new Set<Hash>();
    const contents = new Set<Hash>();
    for (
      let level = named(({ tree }) => [tree]), depth = 0;
      level.length > 0 && depth <= treeDepth;
      depth++
    ) {
      await fetchMetadata(level);
      for (const hash of level) walked.add(hash);
      const children = await this.gather(level.filter(isPresent), (hash) =>
        [...readIncomingTree(source, hash).values()].flatMap((entry) => {
          if (isContent(entry)) contents.add(entry.hash);
          requireFewObjects(contents.size);
          return entry.kind === "directory" ? [entry.hash] : [];
        }),
      );
      level = children.filter((hash) => !walked.has(hash));
    }
    await this.fetch([...contents], "contents", maxFileSize);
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

  private async lostPartOf({
    tree,
    state,
    unsaved,
    actors,
    transcript,
    withheld,
  }: Wanted): Promise<string | undefined> {
    const { lacking } = this;
    const { source } = this.fetcher;
    const isLacking = (hash: Hash | null | undefined): boolean => !!hash && lacking.has(hash);
    if ([unsaved, actors, withheld].some(isLacking)) return "one of its lists";
    if (isLacking(state) || frameOfState(source, state).some(isLacking)) return "its session state";
    const withheldBySender = new Set(withheld ? source.getJson(withheld, z.array(hashShape)) : []);
    const isLost = (hash: Hash): boolean => lacking.has(hash) && !withheldBySender.has(hash);
    if (this.wordsOf(state).some(isLost)) return "a prompt";
    if (transcript && isLost(transcript.hash)) return "its transcript";
    const { folder, files } = tree ? await this.lackIn(tree, 0) : NO_LACK;
    if (folder !== undefined) return folder ? `the folder ${folder}` : "its list of files";
    for (const [hash, path] of files) if (isLost(hash)) return `the file ${path}`;
    return undefined;
  }

  private async lackIn(hash: Hash, depth: number): Promise<Lack> {
    if (this.lacking.has(hash)) return { folder: "", files: NO_LACK.files };
    // What is deeper was not fetched, and is refused later.
    const known = depth > INCOMING_LIMITS.treeDepth ? NO_LACK : this.lackingIn.get(hash);
    if (known) return known;
    await this.pauseIfDue();
    const files = new Map<Hash, string>();
    let folder: string | undefined;
    for (const [name, entry] of readIncomingTree(this.fetcher.source, hash)) {
      if (isContent(entry) && this.lacking.has(entry.hash)) files.set(entry.hash, name);
      if (entry.kind !== "directory") continue;
      const inner = await this.lackIn(entry.hash, depth + 1);
      if (inner.folder !== undefined) folder ??= `${name}/${inner.folder}`;
      for (const [content, path] of inner.files) files.set(content, `${name}/${path}`);
    }
    const lack = folder === undefined && files.size === 0 ? NO_LACK : { folder, files };
    this.lackingIn.set(hash, lack);
    return lack;
  }

  private wordsOf(state: Hash): Hash[] {
    return wordsOfState(this.fetcher.source, state).flatMap(({ hashes }) => hashes);
  }

  /** With their pieces, unless they are over `maxSize`, for which they will be refused. */
  private async fetch(hashes: Hash[], role: Role, maxSize: number): Promise<void> {
    const { fetcher, lacking } = this;
    for (const hash of await fetcher.fetch(hashes, role)) lacking.add(hash);
    const large = new Map<Hash, Hash[]>();
    const pieces = await this.gather(hashes, (hash) => {
      const list = fetcher.pieceList(hash);
      if (list && list.size > maxSize) return [];
      this.wholes.add(hash);
      if (list) large.set(hash, list.pieces);
      return list?.pieces ?? [];
    });
    for (const hash of await fetcher.fetch(pieces, role)) lacking.add(hash);
    for (const [hash, own] of large) if (own.some((piece) => lacking.has(piece))) lacking.add(hash);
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

  private async pauseIfDue(): Promise<void> {
    if (this.activity.isDue()) await this.activity.pause();
  }
}

/** Paths are relative to the tree. */
interface Lack {
  /** A folder whose listing is lacking. It is empty for the tree itself. */
  folder?: string;
  files: ReadonlyMap<Hash, string>;
}

const NO_LACK: Lack = { files: new Map() };

export function requireFewObjects(count: number): void {
  if (count > INCOMING_LIMITS.objects)
    throw pastLimit(`it has more than ${formatCount(INCOMING_LIMITS.objects)} objects`);
}
