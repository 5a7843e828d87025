import { createHash, type Hash as Digest } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { ZodType } from "zod";
import { damaged, hasCode, type CheckpointError } from "../../model/errors";
import type { Hash } from "../../model/tree";
import { hashOf } from "../encoding/hashing";
import { decodePieceList, PIECE_SIZE, type PieceList } from "../packs/block";
import { applyDelta } from "../packs/delta";
import type { Copy } from "../packs/pack-set";
import type { Piece, ReadMemory } from "../packs/read-memory";
import { parseStored } from "../encoding/stored-json";
import { NOTHING_WITHHELD, type Withheld } from "./withheld";
import { ERASED } from "../encoding/references";

/** Writers keep chains far shorter. This only stops a cycle, or a maze of damaged copies. */
const MAX_STEPS = 512;
/** No tree or JSON object is larger, since a string cannot be. */
const MAX_METADATA_BYTES = 512 * 1024 * 1024;

/** The runs of pieces that one check has read from the starts of objects, each with the hash so far. */
export type StartsRead = Map<string, Digest>;

/** Reads objects, and returns no bytes that it has not checked against their hash. */
export class ObjectReader {
  /** Lists of pieces that were found to add up to their object's hash. */
  private readonly proven = new LRUCache<Hash, Hash[]>({ max: 16 });

  constructor(
    private readonly copiesOf: (hash: Hash) => Iterable<Copy>,
    private readonly onDamage: () => void = () => {},
    readonly withheld: () => Withheld = () => NOTHING_WITHHELD,
    readonly memory?: ReadMemory,
  ) {}

  /** It is absent on purpose. */
  isWithheld(hash: Hash): boolean {
    const { replacements, pruned } = this.withheld();
    return hash === ERASED || ((replacements.has(hash) || pruned.has(hash)) && !this.holds(hash));
  }

  /** Why a file whose contents are absent on purpose reads as skipped. */
  whyAbsent(hash: Hash): "withheld" | "pruned" | undefined {
    if (!this.isWithheld(hash)) return undefined;
    return this.withheld().pruned.has(hash) && !this.isForgotten(hash) ? "pruned" : "withheld";
  }

  /** It was purged here, as opposed to never sent or removed for room. */
  isForgotten(hash: Hash): boolean {
    const { replacements, bySender } = this.withheld();
    return replacements.has(hash) && !bySender.has(hash) && !this.holds(hash);
  }

  /** Here and below, `maxSize` keeps a false list of pieces from costing more than the true one would. */
  get(hash: Hash, maxSize = MAX_METADATA_BYTES): Buffer {
    return this.range(hash, 0, maxSize, maxSize);
  }

  getJson<T>(hash: Hash, shape: ZodType<T>): T {
    const value = parseStored(this.get(hash), shape);
    if (value === undefined) throw this.lost(hash);
    return value;
  }

  /** An empty list is recorded as no object at all. */
  getList<T>(hash: Hash | null, shape: ZodType<T[]>): T[] {
    if (hash !== null && hash !== ERASED && this.isWithheld(hash))
      hash = this.withheld().replacements.get(hash) ?? null;
    return hash === null ? [] : this.getJson(hash, shape);
  }

  /**
   * The object in pieces of bounded size. They are the right ones only if it ends without an error. With `starts` it
   * leaves out the pieces that an earlier object began with too, so checking every copy of a log reads the log once.
   */
  *stream(hash: Hash, maxSize = Infinity, starts?: StartsRead): Generator<Buffer> {
    const small = this.findPiece(hash);
    if (small) yield small.bytes;
    else yield* this.streamPieces(hash, this.requirePieceList(hash, maxSize), starts);
  }

  range(hash: Hash, offset: number, length: number, maxSize = Infinity): Buffer {
    const small = this.findPiece(hash);
    if (small) return small.bytes.subarray(offset, offset + length);
    const first = Math.floor(offset / PIECE_SIZE);
    const pieces = this.provenPieces(hash, maxSize).slice(first, Math.ceil((offset + length) / PIECE_SIZE));
    const start = offset - first * PIECE_SIZE;
    return Buffer.concat(pieces.map((piece) => this.requirePiece(piece))).subarray(start, start + length);
  }

  /** Whether there is a copy, intact or not. Content that only removed checkpoints had may be gone, and that is no damage. */
  holds(hash: Hash, budget = { steps: MAX_STEPS }): boolean {
    for (const { encoding } of this.copiesOf(hash)) {
      if (budget.steps-- <= 0) break;
      // A compaction may have dropped what an unneeded delta or list rests on.
      if (encoding.form === "whole") return true;
      if (
        encoding.form === "delta"
          ? this.holds(encoding.base, budget)
          : this.pieceList(hash)?.pieces.every((piece) => piece !== hash && this.holdsPiece(piece))
      )
        return true;
    }
    return false;
  }

  private holdsPiece(hash: Hash): boolean {
    return !this.pieceList(hash) && this.holds(hash);
  }

  /** Reads all of it, to find out. */
  isIntact(hash: Hash, maxSize = Infinity, starts?: StartsRead): boolean {
    return unlessDamaged(() => drain(this.stream(hash, maxSize, starts))) ?? false;
  }

  /** A small object is its own only piece. */
  piecesOf(hash: Hash): Hash[] {
    return this.pieceList(hash)?.pieces ?? [hash];
  }

  /** `undefined` when there is no intact copy. */
  findPiece(hash: Hash, budget = { steps: MAX_STEPS }): Piece | undefined {
    const known = this.memory?.pieces.get(hash);
    if (known) return known;
    for (const copy of this.copiesOf(hash)) {
      if (budget.steps-- <= 0) break;
      const piece = this.pieceFrom(hash, copy, budget);
      if (piece) return piece;
    }
    return undefined;
  }

  /** The same, for an object that is about to get a delta, and so is likely to be asked for again. */
  findBase(hash: Hash, budget = { steps: MAX_STEPS }): Piece | undefined {
    const piece = this.findPiece(hash, budget);
    // Copied, or it would keep its whole block in memory.
    if (piece?.isStored && this.memory?.pieces.has(hash) === false)
      this.memory.pieces.set(hash, { ...piece, bytes: Buffer.from(piece.bytes) });
    return piece;
  }

  intactCopiesOf(hash: Hash): Copy[] {
    return [...this.copiesOf(hash)].filter((copy) => this.pieceFrom(hash, copy, { steps: MAX_STEPS }));
  }

  /** Sorts things so that reading their objects visits each block once. */
  inStoredOrder<T>(items: readonly T[], hashOfItem: (item: T) => Hash | undefined): T[] {
    const positioned = items.map((item) => {
      const hash = hashOfItem(item);
      const [copy] = hash === undefined ? [] : this.copiesOf(hash);
      return { item, position: copy?.position ?? 0 };
    });
    return positioned.sort((a, b) => a.position - b.position).map(({ item }) => item);
  }

  private pieceFrom(hash: Hash, copy: Copy, budget: { steps: number }): Piece | undefined {
    const piece = unlessDamaged(() => this.decode(hash, copy, budget));
    return piece && hashOf(piece.bytes) === hash ? piece : undefined;
  }

  private decode(hash: Hash, copy: Copy, budget: { steps: number }): Piece | undefined {
    const { encoding } = copy;
    const isStored = Number.isFinite(copy.position);
    if (encoding.form === "whole") return { bytes: copy.read(), depth: 0, root: hash, isStored };
    if (encoding.form !== "delta") return undefined;
    const base = this.memory?.keepsChains
      ? this.findBase(encoding.base, budget)
      : this.findPiece(encoding.base, budget);
    return (
      base && {
        bytes: applyDelta(base.bytes, copy.read()),
        depth: base.depth + 1,
        root: base.root,
        isStored: isStored && base.isStored,
      }
    );
  }

  pieceList(hash: Hash): PieceList | undefined {
    for (const copy of this.copiesOf(hash)) {
      const list = copy.encoding.form === "pieces" && unlessDamaged(() => decodePieceList(copy.read()));
      if (list) return list;
    }
    return undefined;
  }

  private requirePieceList(hash: Hash, maxSize: number): Hash[] {
    const pieces = this.pieceList(hash)?.pieces;
    if (!pieces || pieces.length > Math.ceil(maxSize / PIECE_SIZE)) throw this.lost(hash);
    return pieces;
  }

  private *streamPieces(hash: Hash, pieces: Hash[], starts?: StartsRead): Generator<Buffer> {
    let whole = createHash("sha256");
    let run = "";
    for (const [index, piece] of pieces.entries()) {
      if (starts) run = hashOf(run + piece);
      const known = starts?.get(run);
      if (known) {
        whole = known.copy();
        continue;
      }
      const bytes = this.requirePiece(piece);
      if (bytes.length > PIECE_SIZE || (bytes.length < PIECE_SIZE && index < pieces.length - 1))
        throw this.lost(hash);
      whole.update(bytes);
      if (bytes.length === PIECE_SIZE) starts?.set(run, whole.copy());
      yield bytes;
    }
    if (whole.digest("hex") !== hash) throw this.lost(hash);
    this.proven.set(hash, pieces);
  }

  /** Only the hash of the whole vouches for a list, so it is checked before any piece is kept or given out. */
  private provenPieces(hash: Hash, maxSize: number): Hash[] {
    const known = this.proven.get(hash);
    if (known) return known;
    const pieces = this.requirePieceList(hash, maxSize);
    drain(this.streamPieces(hash, pieces));
    return pieces;
  }

  private requirePiece(hash: Hash): Buffer {
    const piece = this.findPiece(hash);
    if (!piece) throw this.lost(hash);
    return piece.bytes;
  }

  private lost(hash: Hash): CheckpointError {
    this.onDamage();
    return damaged(`the object ${hash.slice(0, 12)} is missing or corrupt`, { hash });
  }
}

function drain(pieces: Iterator<Buffer>): true {
  while (!pieces.next().done);
  return true;
}

/** For callers that have another way to go on. Errors other than damage, such as a failed read, still throw. */
export function unlessDamaged<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (hasCode(error, "STORE_DAMAGED")) return undefined;
    throw error;
  }
}
