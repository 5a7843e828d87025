import type { Hash } from "../../model/tree";
import { BlockQueue } from "../packs/block-queue";
import { hashOf } from "../encoding/hashing";
import { ObjectReader } from "./object-reader";
import { encodePieceList, PIECE_SIZE, type StoredObject } from "../packs/block";
import { createDelta } from "../packs/delta";
import type { Copy } from "../packs/pack-set";
import type { ReadMemory } from "../packs/read-memory";
import type { Withheld } from "./withheld";

/** Larger blocks compress better, and make a scattered restore slower. */
const BLOCK = { bytes: 128 * 1024, objects: 512 };
const SPARE_BLOCK = { bytes: 16 * 1024, objects: 32 };
const MAX_DELTA_DEPTH = 32;
const MIN_DELTA_SIZE = 64;
const MAX_SPARE_BYTES = 256 * 1024;

/** Somewhere to put objects and read them back. `base` is an earlier version of the same thing. */
export interface ObjectSink {
  readonly reader: ObjectReader;
  put(bytes: Buffer, base?: Hash): Hash;
}

export function putJson(sink: ObjectSink, value: unknown, base?: Hash | null): Hash {
  return sink.put(Buffer.from(JSON.stringify(value)), base ?? undefined);
}

/** The objects that are stored already. */
export interface Stock {
  copiesOf: (hash: Hash) => Iterable<Copy>;
  withheld?: () => Withheld;
  memory?: ReadMemory;
}

function readerOver(
  unwritten: ReadonlyMap<Hash, StoredObject>,
  packs: Stock,
  onDamage: () => void,
): ObjectReader {
  return new ObjectReader(
    function* (hash): Generator<Copy> {
      const object = unwritten.get(hash);
      if (object) yield { encoding: object.encoding, position: Infinity, read: () => object.bytes };
      yield* packs.copiesOf(hash);
    },
    onDamage,
    packs.withheld,
    packs.memory,
  );
}

/** Objects that last for one operation, on top of the store's. Previews use it, so that they write nothing. */
export class ScratchObjects implements ObjectSink {
  private readonly objects = new Map<Hash, StoredObject>();
  readonly reader: ObjectReader;

  constructor(packs: Stock, onDamage: () => void) {
    this.reader = readerOver(this.objects, packs, onDamage);
  }

  put(bytes: Buffer): Hash {
    const hash = hashOf(bytes);
    if (bytes.length <= PIECE_SIZE) this.objects.set(hash, { encoding: { form: "whole" }, bytes });
    else {
      // As the store would hold it, since it may be sent.
      const list = { size: bytes.length, pieces: split(bytes).map((piece) => this.put(piece)) };
      this.objects.set(hash, { encoding: { form: "pieces" }, bytes: encodePieceList(list) });
    }
    return hash;
  }
}

function split(bytes: Buffer): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / PIECE_SIZE) }, (_, index) =>
    bytes.subarray(index * PIECE_SIZE, (index + 1) * PIECE_SIZE),
  );
}

/** Gathers new objects into blocks. It relies on a stored object only after reading it back. */
export class ObjectWriter implements ObjectSink {
  /** The next block's objects, and those together with all that are queued. */
  private pending = new Map<Hash, StoredObject>();
  private readonly unwritten = new Map<Hash, StoredObject>();
  readonly blocks: BlockQueue;
  private pendingBytes = 0;
  private readonly spares = new Map<Hash, StoredObject>();
  private readonly known = new Set<Hash>();
  readonly reader: ObjectReader;
  private bytesWritten = 0;

  constructor(packs: Stock, appendBlock: (block: Buffer) => void, onDamage: () => void) {
    this.reader = readerOver(this.unwritten, packs, onDamage);
    this.blocks = new BlockQueue((block, objects) => {
      appendBlock(block);
      this.bytesWritten += block.length;
      for (const [hash, object] of objects)
        if (this.unwritten.get(hash) === object && this.pending.get(hash) !== object)
          this.unwritten.delete(hash);
    });
  }

  put(bytes: Buffer, base?: Hash): Hash {
    const hash = hashOf(bytes);
    if (bytes.length <= PIECE_SIZE) return this.putPiece(bytes, base, hash);
    const bases = base ? this.reader.piecesOf(base) : [];
    const pieces = split(bytes).map((piece, index) => this.putPiece(piece, bases[index]));
    this.putPieceList(hash, bytes.length, pieces);
    return hash;
  }

  /**
   * For small objects whose loss would cost more than one file. What is new gets a second copy, in a block of its own,
   * at the next `flushAndMeasure`.
   */
  get redundant(): ObjectSink {
    const put = (bytes: Buffer, base?: Hash): Hash => {
      const hash = hashOf(bytes);
      if (bytes.length > MAX_SPARE_BYTES || this.hasPiece(hash)) return this.put(bytes, base);
      const object = this.encode(bytes, base);
      this.add(hash, object);
      this.spares.set(hash, object);
      return hash;
    };
    return { reader: this.reader, put };
  }

  /** Gives a second copy to each of these, and of their delta bases, that is down to one. Returns how many. */
  renewSpares(hashes: Iterable<Hash>): number {
    this.flushAndMeasure();
    const wanted = new Set(hashes);
    for (const hash of wanted) {
      const [copy, spare] = this.reader.intactCopiesOf(hash);
      if (copy?.encoding.form === "delta") wanted.add(copy.encoding.base);
      if (copy && !spare && copy.read().length <= MAX_SPARE_BYTES)
        this.spares.set(hash, { encoding: copy.encoding, bytes: Buffer.from(copy.read()) });
    }
    const { size } = this.spares;
    this.flushAndMeasure();
    return size;
  }

  /** `bytes` is at most PIECE_SIZE long. */
  putPiece(bytes: Buffer, base: Hash | undefined, hash = hashOf(bytes)): Hash {
    if (!this.hasPiece(hash)) this.add(hash, this.encode(bytes, base));
    return hash;
  }

  /** Stores a copy as it is, unchecked: it rests on an object that is damaged, and may yet be healed. */
  putUnproven(hash: Hash, object: StoredObject): void {
    this.add(hash, object);
    this.known.delete(hash);
  }

  /** Names the whole of an object whose pieces have been put. */
  putPieceList(hash: Hash, size: number, pieces: Hash[]): void {
    if (this.reader.piecesOf(hash).join() === pieces.join()) return;
    this.add(hash, { encoding: { form: "pieces" }, bytes: encodePieceList({ size, pieces }) });
  }

  has(hash: Hash): boolean {
    const pieces = this.reader.piecesOf(hash);
    return (
      pieces.every((piece) => this.hasPiece(piece)) && (pieces.length === 1 || this.reader.isIntact(hash))
    );
  }

  flush(): void {
    this.blocks.mayRunAhead = false;
    this.endBlock();
    this.blocks.finish();
  }

  /** The bytes that were added to the packs since this was last asked. */
  flushAndMeasure(): number {
    this.flush();
    this.writeSpares();
    const { bytesWritten } = this;
    this.bytesWritten = 0;
    return bytesWritten;
  }

  /** Being the newer copies, they are the ones that are read, and a tree is mostly hashes, which do not compress. */
  private writeSpares(): void {
    let [block, bytes] = [new Map<Hash, StoredObject>(), 0];
    for (const [hash, object] of this.spares) {
      block.set(hash, object);
      this.spares.delete(hash);
      if (
        (bytes += object.bytes.length) < SPARE_BLOCK.bytes &&
        block.size < SPARE_BLOCK.objects &&
        this.spares.size > 0
      )
        continue;
      this.blocks.addPlain(block);
      [block, bytes] = [new Map(), 0];
    }
  }

  /** What is put next starts a new block. */
  endBlock(): void {
    const { pending } = this;
    if (pending.size === 0) return;
    this.pending = new Map();
    this.pendingBytes = 0;
    this.blocks.add(pending);
  }

  private hasPiece(hash: Hash): boolean {
    if (!this.known.has(hash) && this.reader.findPiece(hash)) this.known.add(hash);
    return this.known.has(hash);
  }

  private encode(bytes: Buffer, baseHash: Hash | undefined): StoredObject {
    const whole: StoredObject = { encoding: { form: "whole" }, bytes };
    if (!baseHash || bytes.length < MIN_DELTA_SIZE) return whole;
    let base = this.reader.findBase(baseHash);
    if (base && base.depth >= MAX_DELTA_DEPTH) {
      // Going back to the start of the chain bounds a read as a full copy would, for far fewer bytes.
      baseHash = base.root;
      base = this.reader.findBase(baseHash);
    }
    const delta = base && createDelta(base.bytes, bytes);
    return delta && delta.length <= bytes.length / 2
      ? { encoding: { form: "delta", base: baseHash }, bytes: delta }
      : whole;
  }

  private add(hash: Hash, object: StoredObject): void {
    // A large object gets a block of its own, so that reading its small neighbours stays cheap.
    if (object.bytes.length >= BLOCK.bytes) this.endBlock();
    this.pending.set(hash, object);
    this.unwritten.set(hash, object);
    this.known.add(hash);
    this.pendingBytes += object.bytes.length;
    if (this.pendingBytes >= BLOCK.bytes || this.pending.size >= BLOCK.objects) this.endBlock();
  }
}
