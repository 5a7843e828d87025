import type { Hash } from "../../model/tree";
import type { ObjectReader } from "./object-reader";
import type { ObjectWriter } from "./object-writer";

export interface ObjectToCopy {
  hash: Hash;
  /** The most that it may be. */
  size?: number;
  /** An earlier version, which the destination may hold. */
  base?: Hash;
}

/** Decodes, hashes and encodes it again, a piece at a time, so nothing of how it was stored comes along. */
export async function copyObject(
  from: ObjectReader,
  to: ObjectWriter,
  { hash, size, base }: ObjectToCopy,
  betweenPieces: () => Promise<void>,
): Promise<void> {
  const bases = base ? to.reader.piecesOf(base) : [];
  const pieces: Hash[] = [];
  let length = 0;
  for (const piece of from.stream(hash, size)) {
    pieces.push(to.putPiece(piece, bases[pieces.length]));
    length += piece.length;
    await betweenPieces();
  }
  if (pieces.length > 1) to.putPieceList(hash, length, pieces);
}
