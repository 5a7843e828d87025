import { createHash } from "node:crypto";
import { damaged, hasCode, type CheckpointError } from "../model/errors";
import type { Hash } from "../model/tree";
import { hashOf } from "./hashing";
import { decodePieceList, PIECE_SIZE, type PieceList } from "./packs/block";
import { applyDelta } from "./packs/delta";
import type { Copy } from "./packs/pack-set";

/** Writers keep chains far shorter. This only stops a cycle, or a maze of damaged copies. */
const MAX_STEPS = 512;

export interface Piece {
  bytes: Buffer;
  /** How many deltas were applied to get it. */
  depth: number;
  /** The whole copy at the start of the chain. */
  root: Hash;
}

/** Reads objects, and returns no bytes that it has not checked against their hash. */
export class ObjectReader {
  constructor(
    private readonly copiesOf: (hash: Hash) => Iterable<Copy>,
    private readonly onDamage: () => void = () => {},
  ) {}

  get(hash: Hash): Buffer {
    const pieces = [...this.stream(hash)];
    return pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces);
  }

  getJson<T>(hash: Hash): T {
    return JSON.parse(this.get(hash).toString()) as T;
  }

  /** An empty list is recorded as no object at all. */
  getList<T>(hash: Hash | null): T[] {
    return hash === null ? [] : this.getJson<T[]>(hash);
  }

  /** The object in pieces of bounded size. */
  *stream(hash: Hash): Generator<Buffer> {
    const list = this.pieceList(hash);
    if (!list) return yield this.requirePiece(hash);
    const whole = createHash("sha256");
    for (const piece of list.pieces) {
      const bytes = this.requirePiece(piece);
      whole.update(bytes);
      yield bytes;
    }
    if (whole.digest("hex") !== hash) throw this.lost(hash);
  }

  range(hash: Hash, offset: number, length: number): Buffer {
    const first = Math.floor(offset / PIECE_SIZE);
    const pieces = this.piecesOf(hash).slice(first, Math.ceil((offset + length) / PIECE_SIZE));
    const start = offset - first * PIECE_SIZE;
    return Buffer.concat(pieces.map((piece) => this.requirePiece(piece))).subarray(start, start + length);
  }

  /** Reads all of it, to find out. */
  isIntact(hash: Hash): boolean {
    const pieces = this.stream(hash);
    return (
      unlessDamaged(() => {
        while (!pieces.next().done);
        return true;
      }) ?? false
    );
  }

  /** A small object is its own only piece. */
  piecesOf(hash: Hash): Hash[] {
    return this.pieceList(hash)?.pieces ?? [hash];
  }

  /** `undefined` when there is no intact copy. */
  findPiece(hash: Hash, budget = { steps: MAX_STEPS }): Piece | undefined {
    for (const copy of this.copiesOf(hash)) {
      if (budget.steps-- <= 0) break;
      const piece = unlessDamaged(() => this.decode(hash, copy, budget));
      if (piece && hashOf(piece.bytes) === hash) return piece;
    }
    return undefined;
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

  private decode(hash: Hash, copy: Copy, budget: { steps: number }): Piece | undefined {
    const { encoding } = copy;
    if (encoding.form === "whole") return { bytes: copy.read(), depth: 0, root: hash };
    const base = encoding.form === "delta" ? this.findPiece(encoding.base, budget) : undefined;
    return base && { bytes: applyDelta(base.bytes, copy.read()), depth: base.depth + 1, root: base.root };
  }

  private pieceList(hash: Hash): PieceList | undefined {
    for (const copy of this.copiesOf(hash)) {
      const list = copy.encoding.form === "pieces" && unlessDamaged(() => decodePieceList(copy.read()));
      if (list) return list;
    }
    return undefined;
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

/** For callers that have another way to go on. Errors other than damage, such as a failed read, still throw. */
export function unlessDamaged<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (hasCode(error, "STORE_DAMAGED")) return undefined;
    throw error;
  }
}
